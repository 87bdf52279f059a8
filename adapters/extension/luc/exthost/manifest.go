// Package exthost runs extension hosts. A host is a program that lives as long as a
// session. It observes the session's events, answers its hooks and serves tools.
//
// A manifest (manifest.go) gives each session a host (host.go), which starts a process
// (process.go) and starts another if that one fails.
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
	manifestSchema  = "luc.extension/v1"
	protocolVersion = 1
	// maxID keeps the escaped id short enough to be part of a file name.
	maxID = 200
)

// manifest is the file that describes a host.
type manifest struct {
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

// failsClosed reports whether a host that does not answer blocks the event.
func (s subscription) failsClosed() bool { return s.FailureMode == "closed" }

// Parse returns the host that a manifest describes. A broken manifest gives a diagnostic.
// If it seems to describe a guard, it also gives an asset that blocks.
func Parse(path string, data []byte) asset.Found {
	m := &manifest{path: path}
	broken := func(err error, isGuard bool) asset.Found {
		found := configfile.Fault(api.KindHost, path, err)
		if isGuard {
			found.Assets = []asset.Asset{brokenGuard(m.ID, path, data, found.Diagnostics[0])}
		}
		return found
	}
	root, err := configfile.Read(path, data, m)
	m.normalize()
	if err != nil {
		return broken(err, mentionsClosed(data))
	}
	if err := m.check(root); err != nil {
		return broken(err, mentionsClosed(data))
	}
	if err := protocol.Require(m.Requires); err != nil {
		located := configfile.Errorf(path, configfile.Line(root, "requires_host_capabilities"), "%v", err)
		return broken(located, slices.ContainsFunc(m.Subscriptions, subscription.failsClosed))
	}
	return asset.Found{Assets: []asset.Asset{{
		Asset:   api.Asset{Kind: api.KindHost, Name: m.ID, Description: m.Description, Source: path, Runs: m.describeCommand()},
		Content: asset.Content{Extension: func(s hook.Session) hook.Instance { return start(m, s, defaultLimits()) }},
		Digest:  tool.Digest(data),
	}}}
}

// keyword returns a keyword or an id in the form in which it is compared.
func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// normalize trims the manifest's values, and fills in the defaults.
func (m *manifest) normalize() {
	m.ID = strings.TrimSpace(m.ID)
	m.Runtime.Command = strings.TrimSpace(m.Runtime.Command)
	for i, name := range m.Capabilities {
		m.Capabilities[i] = keyword(name)
	}
	for i := range m.Subscriptions {
		s := &m.Subscriptions[i]
		s.Event = keyword(s.Event)
		s.Mode = cmp.Or(keyword(s.Mode), "observe")
		s.FailureMode = cmp.Or(keyword(s.FailureMode), "open")
	}
}

func (m *manifest) check(root *yaml.Node) error {
	errorAt := func(message string, keys ...string) error {
		return configfile.Errorf(m.path, configfile.Line(root, keys...), "%s", message)
	}
	switch {
	case keyword(m.Schema) != manifestSchema:
		return errorAt("schema must be "+manifestSchema, "schema")
	case m.ID == "":
		return errorAt("id is missing; give the host a name", "id")
	case len(url.PathEscape(m.ID)) > maxID:
		return errorAt(fmt.Sprintf("id is too long; keep it to %d plain characters", maxID), "id")
	case m.Protocol != protocolVersion:
		return errorAt("protocol_version must be 1", "protocol_version")
	case keyword(m.Runtime.Kind) != "exec":
		return errorAt("runtime.kind must be exec", "runtime", "kind")
	case m.Runtime.Command == "":
		return errorAt("runtime.command is missing; name the program to run", "runtime", "command")
	case len(m.Subscriptions) == 0:
		return errorAt("subscriptions needs at least one entry, such as {event: session.start}", "subscriptions")
	}
	for i, s := range m.Subscriptions {
		if err := s.check(); err != nil {
			return configfile.Errorf(m.path, subscriptionLine(root, i), "%v", err)
		}
	}
	return nil
}

// subscriptionLine returns the line of the ith subscription.
func subscriptionLine(root *yaml.Node, i int) int {
	for pair := range slices.Chunk(root.Content, 2) {
		key, list := pair[0], pair[1]
		if key.Value == "subscriptions" && i < len(list.Content) {
			return list.Content[i].Line
		}
	}
	return configfile.Line(root, "subscriptions")
}

func (s subscription) check() error {
	event, isSync := syncEvents()[s.Event]
	switch {
	case !isSync && !slices.Contains(observedEvents(), s.Event):
		known := append(slices.Sorted(maps.Keys(syncEvents())), observedEvents()...)
		return fmt.Errorf("there is no event %.80q; the events are %s", s.Event, strings.Join(known, ", "))
	case isSync && s.Mode != "sync":
		return fmt.Errorf("%s needs mode: sync", s.Event)
	case !isSync && s.Mode != "observe":
		return fmt.Errorf("%s needs mode: observe", s.Event)
	case s.FailureMode != "open" && !s.failsClosed():
		return fmt.Errorf("failure_mode must be open or closed, not %.80q", s.FailureMode)
	case s.failsClosed() && !event.canBlock:
		return fmt.Errorf("%s cannot have failure_mode: closed; only input.transform and tool.preflight can", s.Event)
	}
	return nil
}

// describeCommand returns the command line for people to read, with the names of the
// variables that the manifest sets.
func (m *manifest) describeCommand() string {
	words := append([]string{m.Runtime.Command}, m.Runtime.Args...)
	for i, word := range words {
		quoted := strconv.Quote(word)
		hasEscapes := quoted != `"`+word+`"`
		if word == "" || strings.Contains(word, " ") || hasEscapes {
			words[i] = quoted
		}
	}
	if len(m.Runtime.Env) > 0 {
		words = append(words, "(env: "+strings.Join(slices.Sorted(maps.Keys(m.Runtime.Env)), ", ")+")")
	}
	return strings.Join(words, " ")
}

func (m *manifest) declares(capability string) bool {
	return slices.Contains(m.Capabilities, capability)
}

// require fails if the program sent a message whose capability the manifest does not declare.
func (m *manifest) require(capability, message string) error {
	if !m.declares(capability) {
		return fmt.Errorf("it sent %s; add %s to the capabilities in its manifest", message, capability)
	}
	return nil
}

// redact removes the values of the manifest's env from a message, because they may be keys.
func (m *manifest) redact(message string) string {
	return tool.NewSecrets(slices.Collect(maps.Values(m.Runtime.Env))...).Redact(message)
}
