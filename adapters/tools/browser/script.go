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

// scriptWrapper loads page.js once for each document, and calls one of its functions. It
// checks the origin in the same task that does the work, and before the arguments reach
// any other code. No page can forge location.
const scriptWrapper = `function (origin, method, args) {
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

// callScript calls a function of page.js, provided that the page is at origin.
func callScript[R any](ctx context.Context, t *tab, origin, method string, args ...any) (R, error) {
	var result R
	world, err := cdp.Call(ctx, t.target, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: t.frame, WorldName: "luc"})
	if err != nil {
		return result, err
	}
	call := runtime.CallFunctionOnParams{
		FunctionDeclaration: fmt.Sprintf(scriptWrapper, pageScript),
		ExecutionContextID:  world.ExecutionContextID,
		ReturnByValue:       new(true),
		AwaitPromise:        new(true),
	}
	for _, arg := range []any{origin, method, args} {
		encoded, _ := json.Marshal(arg) // Strings, numbers and lists always encode.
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

// readPage calls a function of page.js that changes nothing. If the page is left during
// the call, readPage tries again on the next page.
func readPage[R any](ctx context.Context, t *tab, method string, args ...any) (result R, err error) {
	for range 3 {
		result, err = callScript[R](ctx, t, anyOrigin, method, args...)
		if err == nil || isScriptError(err) {
			break
		}
		if t.settle(ctx, settleIdle) != nil {
			break
		}
	}
	return result, err
}
