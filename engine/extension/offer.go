package extension

import (
	"context"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// maxUpfrontServerBytes is how much of each request the tools of MCP servers may fill.
// Past that, the model has to search for them.
const maxUpfrontServerBytes = 16 << 10

// Offer is the tools that each extension has at one moment.
type Offer struct {
	instances *Instances
	from      []instance
	tools     [][]tool.Tool
}

// Offer asks the extensions for their tools. It may wait for an extension's first start.
func (in *Instances) Offer(ctx context.Context) Offer {
	offer := Offer{instances: in, from: in.all()}
	for _, i := range offer.from {
		var tools []tool.Tool
		if i.Tools != nil {
			tools = i.Tools(ctx)
		}
		offer.tools = append(offer.tools, tools)
	}
	return offer
}

// Same reports whether no extension has joined, been replaced or changed its tools
// between two offers.
func (o Offer) Same(other Offer) bool {
	sameSlice := func(a, b []tool.Tool) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
	return o.instances == other.instances && slices.EqualFunc(o.tools, other.tools, sameSlice)
}

// AddTo returns the built-in tools with those that are offered. Only a manifest may
// replace a built-in tool.
func (o Offer) AddTo(builtIn *tool.Set) *tool.Set {
	var declared, dynamic []tool.Tool
	for i, tools := range o.tools {
		if o.from[i].Kind != api.KindTool {
			continue
		}
		for _, t := range tools {
			if original, replaces := builtIn.Get(t.Spec.Name); replaces {
				t = o.instances.adapters.ReplaceTool(original, t)
			}
			declared = append(declared, t)
		}
	}
	isTaken := func(name string) bool {
		hasName := func(t tool.Tool) bool { return t.Spec.Name == name }
		_, isBuiltIn := builtIn.Get(name)
		return isBuiltIn || isServerTool(name) || slices.ContainsFunc(declared, hasName) || slices.ContainsFunc(dynamic, hasName)
	}
	for i, tools := range o.tools {
		from := o.from[i]
		for _, t := range tools {
			switch {
			case from.Kind == api.KindTool:
			case from.Kind != api.KindServer && isTaken(t.Spec.Name):
				message := "its tool " + t.Spec.Name + " is left out, since another has that name; rename it"
				o.instances.Session.Report(api.Diagnostic{Kind: from.Kind, Source: from.Source, Message: message})
			default:
				dynamic = append(dynamic, t)
			}
		}
	}
	deferLargeServerTools(dynamic)
	return builtIn.With(append(declared, dynamic...)...)
}

func isServerTool(name string) bool { return strings.HasPrefix(name, "mcp__") }

func deferLargeServerTools(tools []tool.Tool) {
	size := 0
	for _, t := range tools {
		if isServerTool(t.Spec.Name) {
			size += len(t.Spec.Name) + len(t.Spec.Description) + len(t.Spec.InputSchema)
		}
	}
	for i, t := range tools {
		if size > maxUpfrontServerBytes && isServerTool(t.Spec.Name) {
			tools[i].Deferred = true
		}
	}
}
