package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/engine/hook"
)

const (
	// A form that has been sent maxAttempts times within attemptSpan, and is back, has failed.
	maxAttempts = 3
	attemptSpan = 10 * time.Minute
	// lingering is how long a form may stay on an idle page after a login that worked.
	lingering = time.Second
)

// loginHandler fills in the forms that the model meets. The browser's mu guards it.
type loginHandler struct {
	*browser
	// histories are by login and values, so a change of either starts afresh.
	histories map[string]*history
}

type history struct {
	sent []time.Time
	// reported says that a failure was, and ends the attempts.
	reported bool
}

func (h *loginHandler) history(of ...any) *history {
	key := fmt.Sprintf("%q", of)
	if h.histories == nil {
		h.histories = map[string]*history{}
	}
	if h.histories[key] == nil {
		h.histories[key] = &history{}
	}
	return h.histories[key]
}

func (h *loginHandler) due(hook.Event) bool { return len(h.matching(h.tab.Load())) > 0 }

func (h *loginHandler) matching(t *tab) []Login {
	if t == nil || t.life.Err() != nil {
		return nil
	}
	address := t.now().url
	return slices.DeleteFunc(slices.Clone(h.Logins()), func(l Login) bool {
		p, err := parsePattern(l.URL)
		return err != nil || !p.matches(address)
	})
}

// run goes on while one form leads to another, as where the password has a page of its own.
func (h *loginHandler) run(ctx context.Context, _ hook.Event) (o hook.Outcome, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.tab.Load()
	for range maxAttempts {
		logins := h.matching(t)
		if len(logins) == 0 || !t.answers(ctx) {
			break
		}
		var sent bool
		var past *history
		err := h.perform(ctx, t, nil, func(ctx context.Context) (err error) {
			sent, past, err = h.attempt(ctx, t, logins)
			return err
		})
		if ctx.Err() != nil {
			return hook.Outcome{}, context.Cause(ctx)
		}
		if past = cmp.Or(past, h.history(logins)); err != nil && !past.reported {
			past.reported = true
			o.Notice = fmt.Sprintf("luc could not log in at %s: %s.", originPart(logins[0].URL), h.secrets.show(err.Error(), 500))
			o.Context = o.Notice + " It will not send these values again. Do not guess them; tell the user, who can check browser.logins."
		}
		if err != nil || !sent {
			break
		}
		o.Context = fmt.Sprintf("The browser met the login page of %s, and luc filled in and submitted the form with the user's values. "+
			"Take a BrowserSnapshot, and repeat what the login interrupted if it has not happened.", originPart(logins[0].URL))
	}
	return o, nil
}

// attempt sends the first of the logins whose form is on the page. An error belongs to past.
func (h *loginHandler) attempt(ctx context.Context, t *tab, logins []Login) (sent bool, past *history, err error) {
	var absent error
	for _, login := range logins {
		missing, err := login.missing(ctx, t)
		if err != nil {
			return false, nil, err
		}
		if len(missing) > 0 {
			absent = cmp.Or(absent, fmt.Errorf("the page shows no %s", strings.Join(missing, " and no ")))
			continue
		}
		values, err := h.values(ctx, login)
		if err != nil {
			return false, h.history(login, err.Error()), err
		}
		if past = h.history(login, values); past.reported {
			return false, past, nil
		}
		h.history(logins).reported = true // from now on, a page without the form is one behind it
		past.sent = slices.DeleteFunc(past.sent, func(at time.Time) bool { return time.Since(at) > attemptSpan })
		if len(past.sent) == maxAttempts {
			return false, past, fmt.Errorf("the form is back after it was sent %d times", maxAttempts)
		}
		past.sent = append(past.sent, time.Now())
		return true, past, login.submit(ctx, t, values)
	}
	return false, nil, absent
}

// values makes them secrets before they go anywhere.
func (h *loginHandler) values(ctx context.Context, login Login) (values []string, err error) {
	for _, field := range login.Fields {
		value, err := h.Value(ctx, field)
		if err != nil {
			return nil, err
		}
		if value == "" {
			return nil, fmt.Errorf("%s is empty", cmp.Or(field.Env, field.Secret))
		}
		if len(value) > maxSecretBytes {
			return nil, fmt.Errorf("%s is over the limit of 1 KiB", cmp.Or(field.Env, field.Secret))
		}
		h.secrets.add(value)
		values = append(values, value)
	}
	return values, nil
}

// missing returns the login's selectors that match nothing visible.
func (l Login) missing(ctx context.Context, t *tab) ([]string, error) {
	var selectors []string
	for _, field := range l.Fields {
		selectors = append(selectors, field.Selector)
	}
	return read[[]string](ctx, t, "missing", selectors)
}

func (l Login) submit(ctx context.Context, t *tab, values []string) error {
	p, err := parsePattern(l.URL)
	if err != nil {
		return err
	}
	for i, field := range l.Fields {
		if err := t.fill(ctx, p.origin, field.Selector, values[i]); err != nil {
			return err
		}
	}
	if err := t.digest(ctx); err != nil { // a script may enable the button only now
		return err
	}
	if l.Submit == "" {
		err = t.pressEnter(ctx)
	} else {
		err = t.click(ctx, p.origin, l.Submit)
	}
	if err != nil {
		return err
	}
	if err = l.outcome(ctx, t); errors.Is(err, errFormStays) && t.settle(ctx, lingering) == nil {
		err = l.outcome(ctx, t)
	}
	return err
}

var errFormStays = errors.New("the form is still there after it was sent, so the site has probably refused the values")

func (l Login) outcome(ctx context.Context, t *tab) error {
	missing, err := l.missing(ctx, t)
	switch status := t.now().status; {
	case err != nil:
		return err
	case len(missing) == 0:
		return errFormStays
	case status >= 400:
		return fmt.Errorf("the site answered with the status %d", status)
	}
	return nil
}
