package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const selectorSchema = `"selector":{"type":"string","description":"From a snapshot, such as #save or @12, or any CSS selector"}`

type arguments struct {
	URL      string `json:"url"`
	Selector string `json:"selector"`
	Text     string `json:"text"`
	Part     int    `json:"part"`
}

func (b *browser) tools() []tool.Tool {
	define := func(name, description, schema string, prepare func(*tool.Env, arguments) (tool.Call, error)) tool.Tool {
		t := tool.New(api.ToolSpec{Name: name, Description: description, InputSchema: json.RawMessage(schema)}, prepare)
		t.Deferred = true
		return t
	}
	return []tool.Tool{
		define("BrowserNavigate", "Open an http or https URL in this session's browser, and get a snapshot. luc itself logs in to the sites that the user has configured.",
			`{"type":"object","required":["url"],"properties":{"url":{"type":"string"}}}`, b.navigate),
		define("BrowserSnapshot", `Read the browser's page as text. What you can act on is shown as [kind selector "name"].`,
			`{"type":"object","properties":{"part":{"type":"integer","description":"Of a long page, from 1"}}}`, b.snapshot),
		define("BrowserClick", "Click an element of the browser's page, and get a new snapshot.",
			`{"type":"object","required":["selector"],"properties":{`+selectorSchema+`}}`, b.click),
		define("BrowserType", "Replace the text of a field of the browser's page, or choose an option of a select. A newline at the end presses Enter.",
			`{"type":"object","required":["selector","text"],"properties":{`+selectorSchema+`,"text":{"type":"string"}}}`, b.typeText),
		define("BrowserScreenshot", "Get a picture of the browser's window.", `{"type":"object","properties":{}}`, b.screenshot),
	}
}

// looking are the effects of a call that changes nothing on a site.
func looking() tool.Effects { return tool.Effects{Ordered: true} }

// acting are those of one that may change anything there.
func acting() tool.Effects {
	effects := looking()
	effects.Foreign = "the site that the browser shows"
	return effects
}

func (b *browser) navigate(env *tool.Env, in arguments) (tool.Call, error) {
	address, host, err := parseAddress(in.URL)
	effects := looking()
	effects.Hosts, effects.Private = []string{host}, netpolicy.PlainlyPrivate(host)
	return b.call(env, effects, func(ctx context.Context, t *tab) (tool.Result, error) {
		b.gate.allow(host, effects.Private)
		return b.show(ctx, t, t.navigate(ctx, address))
	}), err
}

func (b *browser) snapshot(env *tool.Env, in arguments) (tool.Call, error) {
	return b.call(env, looking(), func(ctx context.Context, t *tab) (tool.Result, error) {
		text, err := b.describe(ctx, t, cmp.Or(in.Part, 1))
		return tool.Result{Text: text}, err
	}), nil
}

func (b *browser) click(env *tool.Env, in arguments) (tool.Call, error) {
	selector, err := in.selector()
	return b.call(env, acting(), func(ctx context.Context, t *tab) (tool.Result, error) {
		return b.show(ctx, t, t.click(ctx, anyOrigin, selector))
	}), err
}

func (b *browser) typeText(env *tool.Env, in arguments) (tool.Call, error) {
	selector, err := in.selector()
	text, enter := strings.CutSuffix(in.Text, "\n")
	return b.call(env, acting(), func(ctx context.Context, t *tab) (tool.Result, error) {
		before := t.now().url
		if err := t.fill(ctx, anyOrigin, selector, text); err != nil {
			return tool.Result{}, err
		}
		if enter {
			return b.show(ctx, t, t.pressEnter(ctx))
		}
		if err := t.input(ctx); err != nil || t.now().url != before {
			return b.show(ctx, t, err)
		}
		return tool.Result{Text: "Typed into " + selector + "."}, nil
	}), err
}

func (b *browser) screenshot(env *tool.Env, _ arguments) (tool.Call, error) {
	return b.call(env, looking(), func(ctx context.Context, t *tab) (tool.Result, error) {
		image, err := t.screenshot(ctx, b.secrets)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: "URL: " + b.secrets.show(t.now().url, 500), Images: []tool.Image{image}}, nil
	}), nil
}

func (in arguments) selector() (string, error) {
	if selector := strings.TrimSpace(in.Selector); selector != "" {
		return selector, nil
	}
	return "", errors.New("the selector is empty; take one from a snapshot")
}

// show returns the page after an action, unless that failed.
func (b *browser) show(ctx context.Context, t *tab, err error) (result tool.Result, _ error) {
	if err == nil {
		result.Text, err = b.describe(ctx, t, 1)
	}
	return result, err
}

// call hands the open tab to a tool. Only one that was itself judged may ask for more hosts.
func (b *browser) call(env *tool.Env, effects tool.Effects, use func(context.Context, *tab) (tool.Result, error)) tool.Call {
	return tool.Call{Effects: effects, Run: func(ctx context.Context, _ io.Writer) (result tool.Result, err error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		var authorize func(context.Context, tool.Effects) error
		if !effects.Harmless() {
			authorize = env.Session.Authorize
		}
		t, err := b.open(ctx, env)
		if err == nil {
			err = b.perform(ctx, t, authorize, func(ctx context.Context) (err error) {
				result, err = use(ctx, t)
				return err
			})
		}
		result.Text = b.notes.take(b.secrets) + result.Text
		if err != nil {
			err = errors.New(b.secrets.redact(err.Error()))
		}
		return result, err
	}}
}
