package luc

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

const defaultHookTimeout = 10 * time.Second

type hookManifest struct {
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

// asyncHook is a program that is run for each event of some kinds. No turn waits for it.
type asyncHook struct {
	id      string
	source  string
	events  []string
	program program
}

func parseHook(f *manifestFile) (asset.Found, error) {
	var m hookManifest
	if err := f.decode(&m); err != nil {
		return asset.Found{}, err
	}
	if err := m.check(f); err != nil {
		return asset.Found{}, err
	}
	command := strings.TrimSpace(m.Runtime.Command)
	mayAct := slices.Contains(keywords(m.Runtime.Capabilities), "client_actions")
	p, err := newProgram(f, "runtime.command", command, secondsOr(m.Delivery.Timeout, defaultHookTimeout), mayAct)
	if err != nil {
		return asset.Found{}, err
	}
	h := asyncHook{id: strings.TrimSpace(m.ID), source: f.path, events: keywords(m.Events), program: p}
	runs := "on " + strings.Join(h.events, ", ") + ": " + command
	found := f.asset(api.KindHook, h.id, m.Description, runs, asset.Content{Extension: h.start})

	// An unknown event is reported, but the hook still runs for the others.
	known := protocol.Kinds()
	for _, event := range h.events {
		if !slices.Contains(known, event) {
			return found, f.errorf("events", "there is no event %q; use one of: %s", event, strings.Join(known, ", "))
		}
	}
	return found, nil
}

func (m *hookManifest) check(f *manifestFile) error {
	if err := f.checkSchema(m.Schema, "luc.hook/v1"); err != nil {
		return err
	}
	if err := protocol.Require(m.Requires); err != nil {
		return f.errorf("requires_host_capabilities", "%v", err)
	}
	switch {
	case isBlank(m.ID):
		return f.errorf("id", "a hook needs an id")
	case len(keywords(m.Events)) == 0:
		return f.errorf("events", "a hook needs events, such as [message.assistant.final]")
	case cmp.Or(keyword(m.Runtime.Kind), "exec") != "exec":
		return f.errorf("runtime.kind", "the kind is %q; use exec", m.Runtime.Kind)
	case isBlank(m.Runtime.Command):
		return f.errorf("runtime", "a hook needs runtime.command")
	case cmp.Or(keyword(m.Delivery.Mode), "async") != "async":
		return f.errorf("delivery.mode", "the mode is %q; use async, or write an extension host to step in", m.Delivery.Mode)
	}
	return nil
}
