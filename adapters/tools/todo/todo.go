// Package todo is the tool with which the model keeps a list of its work. The
// list is the newest call's result, so it lives in the log and outlasts compaction.
package todo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const maxItems = 100

type input struct {
	Todos []struct {
		Content string `json:"content"`
		Status  string `json:"status" enum:"pending,in_progress,completed"`
		// ActiveForm is accepted because models send it. It is not part of the list.
		ActiveForm string `json:"activeForm" unlisted:"true"`
	} `json:"todos"`
}

// Tool returns TodoWrite.
func Tool() tool.Tool {
	return tool.New(api.ToolSpec{
		Name:        "TodoWrite",
		Description: "Replaces your todo list, which the user sees. Use it for long work, and update it in the same reply as your next calls.",
	}, prepare)
}

func prepare(_ *tool.Env, in input) (tool.Call, error) {
	if len(in.Todos) > maxItems {
		return tool.Call{}, fmt.Errorf("a list may have at most %d items", maxItems)
	}
	list := "Your todo list:"
	for i, item := range in.Todos {
		knownStatus := slices.Contains([]string{"pending", "in_progress", "completed"}, item.Status)
		if strings.TrimSpace(item.Content) == "" || !knownStatus {
			return tool.Call{}, fmt.Errorf("item %d needs content, and a status of pending, in_progress or completed", i+1)
		}
		list += fmt.Sprintf("\n- [%s] %s", item.Status, item.Content)
	}
	if len(in.Todos) == 0 {
		list = "Your todo list is empty."
	}
	return tool.Call{Run: func(context.Context, io.Writer) (tool.Result, error) {
		return tool.Result{Text: list, Pin: "todos"}, nil
	}}, nil
}
