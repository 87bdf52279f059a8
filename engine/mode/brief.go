package mode

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Brief returns the tool that shows the user a message during a turn.
func Brief(t *session.Turn) tool.Tool {
	type input struct {
		Message string `json:"message,omitempty"`
		Text    string `json:"text" unlisted:"true"`
	}
	brief := tool.New(api.ToolSpec{
		Name:        "Brief",
		Description: "Shows the user a short progress message, in Markdown. Your turn goes on.",
	}, func(_ *tool.Env, in input) (tool.Call, error) {
		text := strings.TrimSpace(cmp.Or(in.Message, in.Text))
		if text == "" || len(text) > 8<<10 {
			return tool.Call{}, errors.New("message must hold some text, and at most 8 KiB")
		}
		return tool.Call{Effects: tool.Effects{Ordered: true}, Run: func(context.Context, io.Writer) (tool.Result, error) {
			t.Record(api.Note{Text: text, Render: "markdown"})
			return tool.Result{Text: "The user has been told."}, nil
		}}, nil
	})
	brief.Deferred = true
	return brief
}
