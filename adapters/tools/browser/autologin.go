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
	// A login has failed if its form is back after it was sent maxAttempts times within attemptSpan.
	maxAttempts = 3
	attemptSpan = 10 * time.Minute
	// formLinger is how long a form may stay on an idle page after a login that worked.
	formLinger = time.Second
)

// loginHandler fills in the login forms that the model meets. The browser's mu guards it.
type loginHandler struct {
	*browser
	// histories is keyed by a login and its values, so a change of either starts afresh.
	histories map[string]*loginHistory
}

// loginHistory is what has happened to one login.
type loginHistory struct {
	sent []time.Time
	// reported says that a failure has been reported. No further attempt or report is made.
	reported bool
}

// history returns the history under a key that is made of the given values.
func (h *loginHandler) history(keyParts ...any) *loginHistory {
	key := fmt.Sprintf("%q", keyParts)
	if h.histories[key] == nil {
		h.histories[key] = &loginHistory{}
	}
	return h.histories[key]
}

func (h *loginHandler) atLoginPage(hook.Event) bool { return len(h.loginsFor(h.tab.Load())) > 0 }

// loginsFor returns the configured logins whose URL matches the tab's page.
func (h *loginHandler) loginsFor(t *tab) []Login {
	if t == nil || t.alive.Err() != nil {
		return nil
	}
	address := t.current().url
	return slices.DeleteFunc(slices.Clone(h.Logins()), func(l Login) bool {
		p, err := parsePattern(l.URL)
		return err != nil || !p.matches(address)
	})
}

// run logs in. It goes on while one form leads to another, as where the password has a page of its own.
func (h *loginHandler) run(ctx context.Context, _ hook.Event) (hook.Outcome, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.tab.Load()
	var outcome hook.Outcome
	for range maxAttempts {
		logins := h.loginsFor(t)
		if len(logins) == 0 || !t.isResponsive(ctx) {
			break
		}
		var sent bool
		var history *loginHistory
		err := h.perform(ctx, t, nil, func(ctx context.Context) error {
			var err error
			sent, history, err = h.attempt(ctx, t, logins)
			return err
		})
		if ctx.Err() != nil {
			return hook.Outcome{}, context.Cause(ctx)
		}
		site := originPart(logins[0].URL)
		if err != nil && !history.reported {
			history.reported = true
			outcome.Notice = fmt.Sprintf("luc could not log in at %s: %s.", site, h.secrets.oneLine(err.Error(), 500))
			outcome.Context = outcome.Notice + " It will not send these values again. " +
				"Do not guess them; tell the user, who can check browser.logins."
		}
		if err != nil || !sent {
			break
		}
		outcome.Context = fmt.Sprintf("The browser met the login page of %s, and luc filled in and submitted the form with the user's values. "+
			"Take a BrowserSnapshot, and repeat what the login interrupted if it has not happened.", site)
	}
	return outcome, nil
}

// attempt sends the first of the logins whose form is on the page. It also returns the
// history under which an error is to be reported, so that each error is reported once.
func (h *loginHandler) attempt(ctx context.Context, t *tab, logins []Login) (sent bool, history *loginHistory, err error) {
	pageHistory := h.history(logins) // This history is for the errors that belong to no single login.
	var noForm error
	for _, login := range logins {
		missing, err := login.missingFields(ctx, t)
		if err != nil {
			return false, pageHistory, err
		}
		if len(missing) > 0 {
			if noForm == nil {
				noForm = fmt.Errorf("the page shows no %s", strings.Join(missing, " and no "))
			}
			continue
		}
		values, err := h.values(ctx, login)
		if err != nil {
			return false, h.history(login, err.Error()), err
		}
		history := h.history(login, values)
		if history.reported {
			return false, history, nil
		}
		// From now on, a matching page without the form is a page behind the login, and no error.
		pageHistory.reported = true
		history.sent = slices.DeleteFunc(history.sent, func(at time.Time) bool { return time.Since(at) > attemptSpan })
		if len(history.sent) == maxAttempts {
			return false, history, fmt.Errorf("the form is back after it was sent %d times", maxAttempts)
		}
		history.sent = append(history.sent, time.Now())
		return true, history, login.submit(ctx, t, values)
	}
	return false, pageHistory, noForm
}

// values returns what to type into each field. Each value becomes a secret before it goes anywhere.
func (h *loginHandler) values(ctx context.Context, login Login) ([]string, error) {
	var values []string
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

// missingFields returns the login's selectors that match nothing visible.
func (l Login) missingFields(ctx context.Context, t *tab) ([]string, error) {
	var selectors []string
	for _, field := range l.Fields {
		selectors = append(selectors, field.Selector)
	}
	return readPage[[]string](ctx, t, "missing", selectors)
}

// submit fills in the form, sends it, and checks that the site has accepted it.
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
	if err := t.waitForReaction(ctx); err != nil { // A script may enable the button only now.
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
	err = l.checkAccepted(ctx, t)
	if errors.Is(err, errFormStays) && t.settle(ctx, formLinger) == nil {
		return l.checkAccepted(ctx, t)
	}
	return err
}

var errFormStays = errors.New("the form is still there after it was sent, so the site has probably refused the values")

// checkAccepted returns an error unless the form has made way for a page that is not an error page.
func (l Login) checkAccepted(ctx context.Context, t *tab) error {
	missing, err := l.missingFields(ctx, t)
	status := t.current().status
	switch {
	case err != nil:
		return err
	case len(missing) == 0:
		return errFormStays
	case status >= 400:
		return fmt.Errorf("the site answered with the status %d", status)
	}
	return nil
}
