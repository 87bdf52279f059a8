package browser

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type navigateInput struct {
	URL string `json:"url"`
}

type snapshotInput struct {
	Part int `json:"part,omitempty" jsonschema:"Of a long page, from 1"`
}

type clickInput struct {
	Selector string `json:"selector" jsonschema:"From a snapshot, such as #save or @12, or any CSS selector"`
}

type typeInput struct {
	Selector string `json:"selector" jsonschema:"From a snapshot, such as #save or @12, or any CSS selector"`
	Text     string `json:"text"`
}

var errNoSelector = errors.New("the selector is empty; take one from a snapshot")

func (b *browser) tools() []tool.Tool {
	all := []tool.Tool{
		tool.New(api.ToolSpec{
			Name: "BrowserNavigate",
			Description: "Open an http or https URL in this session's browser, and get a snapshot. " +
				"luc itself logs in to the sites that the user has configured.",
		}, b.navigate),
		tool.New(api.ToolSpec{
			Name:        "BrowserSnapshot",
			Description: `Read the browser's page as text. What you can act on is shown as [kind selector "name"].`,
		}, b.snapshot),
		tool.New(api.ToolSpec{
			Name:        "BrowserClick",
			Description: "Click an element of the browser's page, and get a new snapshot.",
		}, b.click),
		tool.New(api.ToolSpec{
			Name:        "BrowserType",
			Description: "Replace the text of a field of the browser's page, or choose an option of a select. A newline at the end presses Enter.",
		}, b.typeText),
		tool.New(api.ToolSpec{
			Name:        "BrowserScreenshot",
			Description: "Get a picture of the browser's window.",
		}, b.screenshot),
	}
	for i := range all {
		all[i].Deferred = true
	}
	return all
}

// readEffects returns the effects of a call that changes nothing on a site.
func readEffects() tool.Effects { return tool.Effects{Ordered: true} }

// changeEffects returns the effects of a call that may change anything on a site.
func changeEffects() tool.Effects {
	return tool.Effects{Ordered: true, ServedBy: "the site that the browser shows"}
}

func (b *browser) navigate(env *tool.Env, in navigateInput) (tool.Call, error) {
	address, host, err := parseAddress(in.URL)
	if err != nil {
		return tool.Call{}, err
	}
	effects := readEffects()
	effects.Hosts = []string{host}
	effects.Private = netpolicy.PrivateWithoutLookup(host)
	return b.newCall(env, effects, func(ctx context.Context, t *tab) (tool.Result, error) {
		b.policy.allow(host, effects.Private)
		if err := t.navigate(ctx, address); err != nil {
			return tool.Result{}, err
		}
		return b.snapshotResult(ctx, t, 1)
	}), nil
}

func (b *browser) snapshot(env *tool.Env, in snapshotInput) (tool.Call, error) {
	return b.newCall(env, readEffects(), func(ctx context.Context, t *tab) (tool.Result, error) {
		return b.snapshotResult(ctx, t, cmp.Or(in.Part, 1))
	}), nil
}

func (b *browser) click(env *tool.Env, in clickInput) (tool.Call, error) {
	selector := strings.TrimSpace(in.Selector)
	if selector == "" {
		return tool.Call{}, errNoSelector
	}
	return b.newCall(env, changeEffects(), func(ctx context.Context, t *tab) (tool.Result, error) {
		if err := t.click(ctx, anyOrigin, selector); err != nil {
			return tool.Result{}, err
		}
		return b.snapshotResult(ctx, t, 1)
	}), nil
}

func (b *browser) typeText(env *tool.Env, in typeInput) (tool.Call, error) {
	selector := strings.TrimSpace(in.Selector)
	if selector == "" {
		return tool.Call{}, errNoSelector
	}
	text, enter := strings.CutSuffix(in.Text, "\n")
	return b.newCall(env, changeEffects(), func(ctx context.Context, t *tab) (tool.Result, error) {
		before := t.current().url
		err := t.fill(ctx, anyOrigin, selector, text)
		if err != nil {
			return tool.Result{}, err
		}
		if enter {
			err = t.pressEnter(ctx)
		} else {
			err = t.finishAction(ctx)
		}
		if err != nil {
			return tool.Result{}, err
		}
		if enter || t.current().url != before {
			return b.snapshotResult(ctx, t, 1)
		}
		return tool.Result{Text: "Typed into " + selector + "."}, nil
	}), nil
}

func (b *browser) screenshot(env *tool.Env, _ struct{}) (tool.Call, error) {
	return b.newCall(env, readEffects(), func(ctx context.Context, t *tab) (tool.Result, error) {
		image, err := takeScreenshot(ctx, t, b.secrets)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: "URL: " + b.secrets.oneLine(t.current().url, 500), Images: []tool.Image{image}}, nil
	}), nil
}

func (b *browser) snapshotResult(ctx context.Context, t *tab, part int) (tool.Result, error) {
	text, err := b.describePage(ctx, t, part)
	return tool.Result{Text: text}, err
}

// newCall returns a call that runs an action on the open tab. The result starts with the
// pending notes and problems, and an error has the secrets taken out. The page may ask for
// more hosts only during a call that itself needed permission.
func (b *browser) newCall(env *tool.Env, effects tool.Effects, action func(context.Context, *tab) (tool.Result, error)) tool.Call {
	run := func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		var authorize authorizer
		if !effects.Harmless() {
			authorize = env.Session.Authorize
		}
		var result tool.Result
		t, err := b.open(ctx, env)
		if err == nil {
			err = b.perform(ctx, t, authorize, func(ctx context.Context) error {
				var err error
				result, err = action(ctx, t)
				return err
			})
		}
		result.Text = b.notes.take(b.secrets) + b.problems.take(b.secrets, err != nil) + result.Text
		if err != nil {
			return result, errors.New(b.secrets.redact(err.Error()))
		}
		return result, nil
	}
	return tool.Call{Effects: effects, Run: run}
}
