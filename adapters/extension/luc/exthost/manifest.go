// Package exthost runs extension hosts: programs that live as long as a session,
// observe it, step in at its seams and serve tools.
package exthost

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	schema          = "luc.extension/v1"
	protocolVersion = 1
	maxID           = 200 // as part of a file name
)

// definition is a host's manifest.
type definition struct {
	path string

	Schema       string   `yaml:"schema"`
	ID           string   `yaml:"id"`
	Description  string   `yaml:"description"`
	Protocol     int      `yaml:"protocol_version"`
	Capabilities []string `yaml:"capabilities"`
	Requires     []string `yaml:"requires_host_capabilities"`
	Runtime      struct {
		Kind    string            `yaml:"kind"`
		Command string            `yaml:"command"`
		Args    []string          `yaml:"args"`
		Env     map[string]string `yaml:"env"`
	} `yaml:"runtime"`
	Subscriptions []subscription `yaml:"subscriptions"`
}

type subscription struct {
	Event       string  `yaml:"event"`
	Mode        string  `yaml:"mode"`
	TimeoutMS   float64 `yaml:"timeout_ms"`
	FailureMode string  `yaml:"failure_mode"`
}

func (s subscription) closed() bool { return s.FailureMode == "closed" }

// Parse returns the host that a manifest describes. A broken manifest gives a
// diagnostic, and if it seems to be a guard's, also an asset that blocks.
func Parse(path string, data []byte) asset.Found {
	d := &definition{path: path}
	root, err := configfile.Read(path, data, d)
	if d.normalize(); err == nil {
		err = d.check(root)
	}
	guards := err != nil && mentionsClosed(data)
	if err == nil {
		if err = protocol.Require(d.Requires); err != nil {
			err = configfile.Errorf(path, configfile.Line(root, "requires_host_capabilities"), "%v", err)
			guards = slices.ContainsFunc(d.Subscriptions, subscription.closed)
		}
	}
	if err == nil {
		return asset.Found{Assets: []asset.Asset{{
			Asset:   api.Asset{Kind: api.KindHost, Name: d.ID, Description: d.Description, Source: path, Runs: d.runs()},
			Content: asset.Content{Extension: func(s hook.Session) hook.Instance { return start(d, s, defaultLimits()) }},
			Digest:  tool.Digest(data),
		}}}
	}
	found := configfile.Fault(api.KindHost, path, err)
	if guards {
		found.Assets = []asset.Asset{brokenGuard(d.ID, path, data, found.Diagnostics[0])}
	}
	return found
}

func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func (d *definition) normalize() {
	d.ID, d.Runtime.Command = strings.TrimSpace(d.ID), strings.TrimSpace(d.Runtime.Command)
	for i, name := range d.Capabilities {
		d.Capabilities[i] = keyword(name)
	}
	for i := range d.Subscriptions {
		s := &d.Subscriptions[i]
		s.Event, s.Mode, s.FailureMode = keyword(s.Event), cmp.Or(keyword(s.Mode), "observe"), cmp.Or(keyword(s.FailureMode), "open")
	}
}

func (d *definition) check(root *yaml.Node) error {
	fault := func(message string, keys ...string) error {
		return configfile.Errorf(d.path, configfile.Line(root, keys...), "%s", message)
	}
	switch {
	case keyword(d.Schema) != schema:
		return fault("schema must be "+schema, "schema")
	case d.ID == "":
		return fault("id is missing; give the host a name", "id")
	case len(url.PathEscape(d.ID)) > maxID:
		return fault(fmt.Sprintf("id is too long; keep it to %d plain characters", maxID), "id")
	case d.Protocol != protocolVersion:
		return fault("protocol_version must be 1", "protocol_version")
	case keyword(d.Runtime.Kind) != "exec":
		return fault("runtime.kind must be exec", "runtime", "kind")
	case d.Runtime.Command == "":
		return fault("runtime.command is missing; name the program to run", "runtime", "command")
	case len(d.Subscriptions) == 0:
		return fault("subscriptions needs at least one entry, such as {event: session.start}", "subscriptions")
	}
	for i, s := range d.Subscriptions {
		if err := s.check(); err != nil {
			return configfile.Errorf(d.path, subscriptionLine(root, i), "%v", err)
		}
	}
	return nil
}

func subscriptionLine(root *yaml.Node, i int) int {
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value == "subscriptions" && i < len(pair[1].Content) {
			return pair[1].Content[i].Line
		}
	}
	return configfile.Line(root, "subscriptions")
}

func (s subscription) check() error {
	seam, isSeam := seams()[s.Event]
	switch {
	case !isSeam && !slices.Contains(observable(), s.Event):
		known := append(slices.Sorted(maps.Keys(seams())), observable()...)
		return fmt.Errorf("there is no event %.80q; the events are %s", s.Event, strings.Join(known, ", "))
	case isSeam && s.Mode != "sync":
		return fmt.Errorf("%s needs mode: sync", s.Event)
	case !isSeam && s.Mode != "observe":
		return fmt.Errorf("%s needs mode: observe", s.Event)
	case s.FailureMode != "open" && !s.closed():
		return fmt.Errorf("failure_mode must be open or closed, not %.80q", s.FailureMode)
	case s.closed() && !seam.blocks:
		return fmt.Errorf("%s cannot have failure_mode: closed; only input.transform and tool.preflight can", s.Event)
	}
	return nil
}

// runs is the command line, with the names of the variables that it is given.
func (d *definition) runs() string {
	words := append([]string{d.Runtime.Command}, d.Runtime.Args...)
	for i, word := range words {
		if quoted := strconv.Quote(word); word == "" || strings.Contains(word, " ") || quoted != `"`+word+`"` {
			words[i] = quoted
		}
	}
	if len(d.Runtime.Env) > 0 {
		words = append(words, "(env: "+strings.Join(slices.Sorted(maps.Keys(d.Runtime.Env)), ", ")+")")
	}
	return strings.Join(words, " ")
}

func (d *definition) declares(capability string) bool {
	return slices.Contains(d.Capabilities, capability)
}

// require fails for a message whose capability is not declared.
func (d *definition) require(capability, message string) error {
	if !d.declares(capability) {
		return fmt.Errorf("it sent %s; add %s to the capabilities in its manifest", message, capability)
	}
	return nil
}
