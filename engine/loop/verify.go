package loop

import (
	"context"
	"fmt"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/session"
)

// Verify returns the conclusion that holds a turn to a command of the user's, which
// it runs as a call of Bash. The turn fails once the command has failed so often.
func Verify(p Pipeline, command string, attempts int) Intervention {
	return func(ctx context.Context, t *session.Turn) error {
		result, err := p.Preapproved(session.ByVerify).Shell(ctx, t, session.ByVerify, command)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return err
		case result.Status == api.ToolOK && result.ExitCode == 0:
			return nil
		case result.Status == api.ToolDenied || t.Journal.VerifyFailures() == 0: // it never started
			return failure(api.ReasonVerify, "the command of --verify could not be run: %s", result.Content)
		case t.Journal.VerifyFailures() >= attempts:
			return failure(api.ReasonVerify, "the command of --verify has failed %d times, the last with:\n%s",
				t.Journal.VerifyFailures(), render.Shorten(result.Content, 2<<10))
		}
		news := fmt.Sprintf("The task is not done: the user's check `%s` fails. "+
			"Find the cause and mend it, without weakening the check.\n\n%s", command, result.Content)
		if result.Status == api.ToolInterrupted {
			news = fmt.Sprintf("The user's check `%s` was cut off, so its outcome is not known. "+
				"It runs again when you next say that you are done.", command)
		}
		t.Record(api.UserMessage{Origin: api.FromHarness, Text: news})
		return ErrAgain
	}
}
