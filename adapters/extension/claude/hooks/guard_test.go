package hooks

import (
	"context"
	"net/url"
	"testing"

	"github.com/luc-harness/luc/engine/hook"
)

func TestAClosedGuardBlocks(t *testing.T) {
	w := newWorld(t)
	for event, e := range map[string]hook.Event{
		preToolUse:        bashCall(),
		permissionRequest: call(hook.Approval, "Bash", "{}"),
		promptSubmit:      {Point: hook.Input, Prompt: "go"},
	} {
		for _, why := range []hook.Closing{hook.Reloading, hook.Ending} {
			instance := w.start(event, "", with(sh("exit 0"), "onFailure", "continue"))
			instance.Close(why)
			same(t, w.fire(instance, e).Block, true)
		}
	}
}

func TestAPanicInAGuardBlocksOnlyItsCall(t *testing.T) {
	w := newWorld(t)
	w.session.Consult = func(context.Context, string, string, string) (string, error) { panic("a bug") }
	outcome := w.fire(w.start(preToolUse, "", fields{"type": "prompt", "prompt": "Is it safe?"}), bashCall())
	same(t, outcome.Block, true)
	has(t, outcome.Reason, "a bug")
}

func TestAPromptHookEndsTheTurnIfItMayNotContinue(t *testing.T) {
	w := newWorld(t)
	w.session.Consult = func(context.Context, string, string, string) (string, error) { return `{"ok":false}`, nil }
	for _, continues := range []bool{true, false} {
		outcome := w.fire(w.start(preToolUse, "", fields{"type": "prompt", "prompt": "Is it safe?", "continueOnBlock": continues}), bashCall())
		same(t, [2]bool{outcome.Block, outcome.Halt}, [2]bool{true, !continues})
	}
}

func TestAllowedURLs(t *testing.T) {
	limits := Limits{URLs: []string{"https://*.example.com/hooks/*", "http://localhost:*", "https://one.example"}}
	for address, want := range map[string]bool{
		"https://a.example.com/hooks/x?k=v":          true,
		"http://localhost:8080/x":                    true,
		"https://one.example":                        true,
		"https://one.example/more":                   false,
		"https://a.example.com/hooks/../admin":       false,
		"https://other.example/.example.com/hooks/x": false,
		"http://localhost:1@other.example/":          false,
	} {
		if got := limits.allowsURL(must(url.Parse(address))); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}
