package tool

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
)

// Set is the tools of a turn. It does not change.
type Set struct {
	specs  []api.ToolSpec
	byName map[string]*Tool // shared between sets
}

// NewSet returns a set that lists the tools in the order given.
func NewSet(tools ...Tool) (*Set, error) {
	tools = slices.Clone(tools)
	for i, t := range tools {
		err := json.Unmarshal(t.Spec.InputSchema, new(schema))
		if err == nil { // compact, as the log will hold it
			tools[i].Spec.InputSchema, err = api.Encode(t.Spec.InputSchema)
		}
		if err != nil {
			return nil, fmt.Errorf("the input schema of %s: %w", t.Spec.Name, err)
		}
	}
	return new(Set).With(tools...), nil
}

// With returns a set with more tools, each in the place of any of its name. The
// input of one whose schema luc cannot follow is its own to check.
func (s *Set) With(tools ...Tool) *Set {
	more := &Set{slices.Clone(s.specs), make(map[string]*Tool, len(s.byName)+len(tools))}
	maps.Copy(more.byName, s.byName)
	for _, t := range tools {
		i := -1
		if _, known := more.byName[t.Spec.Name]; known {
			i = slices.IndexFunc(more.specs, func(spec api.ToolSpec) bool { return spec.Name == t.Spec.Name })
		}
		more.byName[t.Spec.Name] = &t
		if i >= 0 {
			more.specs[i] = t.Spec
		} else {
			more.specs = append(more.specs, t.Spec)
		}
	}
	return more
}

// Only returns a set without the other tools.
func (s *Set) Only(kept func(name string) bool) *Set {
	fewer := &Set{s.Hiding(func(name string) bool { return !kept(name) }).specs, maps.Clone(s.byName)}
	maps.DeleteFunc(fewer.byName, func(name string, _ *Tool) bool { return !kept(name) })
	return fewer
}

// Get returns a tool, also one that is hidden.
func (s *Set) Get(name string) (Tool, bool) {
	if t := s.byName[name]; t != nil {
		return *t, true
	}
	return Tool{}, false
}

// Hiding returns a set that does not list some tools. They can still be called,
// so that such a call is denied like any other.
func (s *Set) Hiding(hidden func(name string) bool) *Set {
	return &Set{slices.DeleteFunc(slices.Clone(s.specs), func(spec api.ToolSpec) bool { return hidden(spec.Name) }), s.byName}
}

// Specs returns the tools that are listed. The slice is shared.
func (s *Set) Specs() []api.ToolSpec { return s.specs }

// Upfront returns those that a request carries: all, if there is no way to search
// for the deferred ones.
func (s *Set) Upfront() []api.ToolSpec {
	if !s.lists(SearchName) {
		return s.specs
	}
	var upfront []api.ToolSpec
	for _, spec := range s.specs {
		if !s.byName[spec.Name].Deferred {
			upfront = append(upfront, spec)
		}
	}
	return upfront
}

func (s *Set) lists(name string) bool {
	return slices.ContainsFunc(s.specs, func(spec api.ToolSpec) bool { return spec.Name == name })
}

// Knows reports whether a name, however it is spelt, is that of a tool.
func (s *Set) Knows(name string) bool { return s.byName[s.meantName(name)] != nil }

// Resolve returns the call that one stands for, with the tool and its fields under their
// own names. A tool that is hidden redirects nothing.
func (s *Set) Resolve(call api.ToolCall) api.ToolCall {
	for {
		call.Tool = s.meantName(call.Tool)
		t := s.byName[call.Tool]
		if t == nil || call.Malformed != "" {
			return call
		}
		call.Input = t.fields.respell(call.Input)
		if t.Redirect == nil || !s.lists(call.Tool) {
			return call
		}
		name, input, ok := t.Redirect(call.Input)
		if !ok {
			return call
		}
		call.Tool = name
		call.Input = input
	}
}

// Names returns the tools' names.
func (s *Set) Names() []string {
	names := []string{}
	for _, spec := range s.specs {
		names = append(names, spec.Name)
	}
	return names
}

// Prepare checks a call and returns it ready to run, with the input that it will
// really run on. The error is written for the model.
func (s *Set) Prepare(env *Env, call api.ToolCall) (Call, json.RawMessage, error) {
	t, found := s.byName[call.Tool]
	if !found {
		return Call{}, nil, s.unknownTool(call.Tool)
	}
	if call.Malformed != "" {
		return Call{}, nil, fmt.Errorf(
			"the call was not run: its input is not a complete JSON object, perhaps because the reply was cut off. "+
				"Send it again, in smaller parts if it is long. It began: %.200s", call.Malformed)
	}
	var shape schema
	if json.Unmarshal(t.Spec.InputSchema, &shape) != nil {
		shape = schema{}
	}
	input, err := shape.checkInput(t.fields.respell(call.Input), t.fields)
	if err != nil {
		if t.Deferred { // the model may never have seen its schema
			err = fmt.Errorf("%w. Its input schema is %.4000s", err, t.Spec.InputSchema)
		}
		return Call{}, nil, fmt.Errorf("invalid input for %s: %w", call.Tool, err)
	}
	prepared, err := t.Prepare(env, input)
	return prepared, input, err
}
