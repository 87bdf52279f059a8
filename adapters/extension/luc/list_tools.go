package luc

import (
	"context"
	"io"
	"strings"

	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// ListTools returns the tool list_tools, which lists the tools by the names that manifests use.
func ListTools(specs func() []api.ToolSpec) tool.Tool {
	call := tool.Call{Run: func(context.Context, io.Writer) (tool.Result, error) {
		var lines []string
		all := specs()
		for _, spec := range toolnames.For(all).ExportSpecs(all) {
			lines = append(lines, "- "+spec.Name+": "+strings.Join(strings.Fields(spec.Description), " "))
		}
		return tool.Result{Text: strings.Join(lines, "\n")}, nil
	}}
	spec := api.ToolSpec{Name: "list_tools", Description: "Lists the tools that can be called."}
	t := tool.New(spec, func(*tool.Env, struct{}) (tool.Call, error) { return call, nil })
	t.Unlisted = true
	return t
}
