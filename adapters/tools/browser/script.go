package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

//go:embed page.js
var pageScript string

// entry checks the origin in the same task that does the work, and before the
// arguments reach any other code. No page can forge location.
const entry = `function (origin, method, args) {
	if (origin && location.origin !== origin) throw "the page is no longer at " + origin;
	return (globalThis[Symbol.for("luc")] ??= (%s)())[method](...(args ?? []));
}`

// scriptError is what page.js threw.
type scriptError string

func (e scriptError) Error() string { return string(e) }

func isScriptError(err error) bool {
	_, thrown := errors.AsType[scriptError](err)
	return thrown
}

// anyOrigin lets a script run wherever the tab is.
const anyOrigin = ""

// script calls a function of page.js, provided that the page is at origin.
func script[R any](ctx context.Context, t *tab, origin, method string, args ...any) (result R, err error) {
	world, err := cdp.Call(ctx, t.target, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: t.frame, WorldName: "luc"})
	if err != nil {
		return result, err
	}
	call := runtime.CallFunctionOnParams{
		FunctionDeclaration: fmt.Sprintf(entry, pageScript), ExecutionContextID: world.ExecutionContextID, ReturnByValue: new(true), AwaitPromise: new(true),
	}
	for _, arg := range []any{origin, method, args} {
		encoded, _ := json.Marshal(arg) // they are strings, numbers and lists
		call.Arguments = append(call.Arguments, &runtime.CallArgument{Value: encoded})
	}
	reply, err := cdp.Call(ctx, t.target, runtime.CallFunctionOn, call)
	switch {
	case err != nil:
		return result, err
	case reply.ExceptionDetails != nil:
		var message string
		if json.Unmarshal(reply.Result.Value, &message) != nil {
			message = "the page cannot be read: " + reply.Result.Description
		}
		return result, scriptError(message)
	case len(reply.Result.Value) > 0:
		err = json.Unmarshal(reply.Result.Value, &result)
	}
	return result, err
}

// read is script for a function that changes nothing. It tries again if the page is left under it.
func read[R any](ctx context.Context, t *tab, method string, args ...any) (result R, err error) {
	for range 3 {
		if result, err = script[R](ctx, t, anyOrigin, method, args...); err == nil || isScriptError(err) || t.settle(ctx, calm) != nil {
			break
		}
	}
	return result, err
}
