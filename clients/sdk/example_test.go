package sdk_test

import (
	"context"
	"fmt"
	"log"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// This runs a turn, prints its text as it streams, and allows the command that
// the model asks for. A real program passes sdk.Options{}; scratchOptions points
// to a scripted model and a home of its own.
func Example() {
	options, cleanUp := scratchOptions()
	defer cleanUp()

	ctx := context.Background()
	client, err := sdk.Dial(ctx, options) // starts the daemon if need be
	check(err)
	defer client.Close()

	session, err := sdk.Call(ctx, client, api.SessionCreate, api.CreateParams{})
	check(err)
	stream, err := client.Attach(ctx, session.ID, 0)
	check(err)
	defer stream.Close()
	_, err = sdk.Call(ctx, client, api.TurnStart, api.StartParams{SessionRef: api.SessionRef{SessionID: session.ID}, Prompt: "What is 6 times 7?"})
	check(err)

	for event, err := range stream.Events(ctx) { // goes on across a restart of the daemon
		check(err)
		payload, err := event.Payload()
		check(err)
		switch p := payload.(type) {
		case api.ApprovalRequested:
			fmt.Printf("allowing %s %s\n", p.Tool, p.Input)
			_, err := sdk.Call(ctx, client, api.ApprovalAnswer, api.ApprovalAnswerParams{ApprovalID: p.ApprovalID, Decision: api.Allow})
			check(err)
		case api.ToolFinished:
			fmt.Print("result: ", p.Content)
		case api.MessageDelta:
			fmt.Print(p.Text)
		case api.TurnEnded:
			fmt.Println("\nturn", p.Status)
			return
		}
	}
	// Output:
	// allowing Bash {"command":"echo 42 | tee answer"}
	// result: 42
	// It is 42.
	// turn completed
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
