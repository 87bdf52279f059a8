package sdk_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// This gives the model a tool that runs in this program, and guards every call with a hook.
func ExampleClient_Host() {
	options, cleanUp := scratchOptionsCalling("Double", `{"n":21}`)
	defer cleanUp()

	ctx := context.Background()
	client, err := sdk.Dial(ctx, options)
	check(err)
	defer client.Close()
	session, err := sdk.Call(ctx, client, api.SessionCreate, api.CreateParams{})
	check(err)
	ref := api.SessionRef{SessionID: session.ID}

	double := sdk.Tool{Run: func(_ context.Context, request api.HostRequest) (api.HostAnswer, error) {
		var input struct{ N int }
		err := json.Unmarshal(request.Input, &input)
		fmt.Println("doubling", input.N)
		return api.HostAnswer{Text: fmt.Sprint(2 * input.N)}, err
	}}
	double.Name = "Double"
	double.Description = "Doubles a number."
	double.InputSchema = json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`)

	guard := sdk.Hook{Run: func(_ context.Context, request api.HostRequest) (api.HostAnswer, error) {
		var input struct {
			Tool string `json:"tool_name"`
		}
		err := json.Unmarshal(request.Input, &input)
		fmt.Println("checking", input.Tool)
		if input.Tool == "Bash" {
			return api.HostAnswer{Output: json.RawMessage(`{"decision":"block","reason":"No commands here."}`)}, err
		}
		return api.HostAnswer{}, err
	}}
	guard.ID = "guard"
	guard.Event = "PreToolUse"

	check(client.Host(ctx, session.ID, sdk.Host{Name: "example", Tools: []sdk.Tool{double}, Hooks: []sdk.Hook{guard}}))
	defer func() { check(client.Unhost(ctx, session.ID, "example")) }()

	start := api.StartParams{SessionRef: ref, Prompt: "What is twice 21?"}
	start.AllowedTools = []string{"Double"}
	turn, err := sdk.Call(ctx, client, api.TurnStart, start)
	check(err)
	ended, err := sdk.Call(ctx, client, api.TurnWait, api.WaitParams{SessionRef: ref, TurnID: turn.TurnID})
	check(err)
	fmt.Println(ended.Text)
	// Output:
	// checking Double
	// doubling 21
	// It is 42.
}
