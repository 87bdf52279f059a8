package luc

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

const hookTimeout = 10 * time.Second

// asyncHook is a program that is run for each event of some kinds.
type asyncHook struct {
	id, source string
	kinds      []string
	program
}

func parseHook(f *file) (none asset.Found, err error) {
	var m struct {
		Schema      string   `yaml:"schema"`
		ID          string   `yaml:"id"`
		Description string   `yaml:"description"`
		Requires    []string `yaml:"requires_host_capabilities"`
		Events      []string `yaml:"events"`
		Runtime     struct {
			Kind         string   `yaml:"kind"`
			Command      string   `yaml:"command"`
			Capabilities []string `yaml:"capabilities"`
		} `yaml:"runtime"`
		Delivery struct {
			Mode    string  `yaml:"mode"`
			Timeout float64 `yaml:"timeout_seconds"`
		} `yaml:"delivery"`
	}
	if err := f.decode(&m); err != nil {
		return none, err
	}
	if err := f.checkSchema(m.Schema, "luc.hook/v1"); err != nil {
		return none, err
	}
	if err := protocol.Require(m.Requires); err != nil {
		return none, f.errorf("requires_host_capabilities", "%v", err)
	}
	h, command := asyncHook{id: strings.TrimSpace(m.ID), source: f.path, kinds: words(m.Events)}, strings.TrimSpace(m.Runtime.Command)
	switch {
	case h.id == "":
		return none, f.errorf("id", "a hook needs an id")
	case h.kinds == nil:
		return none, f.errorf("events", "a hook needs events, such as [message.assistant.final]")
	case cmp.Or(word(m.Runtime.Kind), "exec") != "exec":
		return none, f.errorf("runtime.kind", "the kind is %q; use exec", m.Runtime.Kind)
	case command == "":
		return none, f.errorf("runtime", "a hook needs runtime.command")
	case cmp.Or(word(m.Delivery.Mode), "async") != "async":
		return none, f.errorf("delivery.mode", "the mode is %q; use async, or write an extension host to step in", m.Delivery.Mode)
	}
	acts := slices.Contains(words(m.Runtime.Capabilities), "client_actions")
	if h.program, err = newProgram(f, "runtime.command", command, seconds(m.Delivery.Timeout, hookTimeout), acts); err != nil {
		return none, err
	}
	found := f.asset(api.KindHook, h.id, m.Description, "on "+strings.Join(h.kinds, ", ")+": "+command, asset.Content{Extension: h.start})
	if i := slices.IndexFunc(h.kinds, func(kind string) bool { return !slices.Contains(protocol.Kinds(), kind) }); i >= 0 {
		unknown := f.errorf("events", "there is no event %q; use one of: %s", h.kinds[i], strings.Join(protocol.Kinds(), ", "))
		found.Diagnostics = []api.Diagnostic{configfile.Diagnose(api.KindHook, f.path, unknown)}
	}
	return found, nil
}
