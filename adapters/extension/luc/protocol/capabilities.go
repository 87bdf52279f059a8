// Package protocol defines the JSON that luc exchanges with the programs that manifests
// start: structured tools, async hooks and extension hosts. Those programs know tools and
// events by other names than the engine does. To export is to translate into the
// programs' terms, and to import is to translate back.
package protocol

import (
	"fmt"
	"slices"
	"strings"
)

// Capabilities returns what programs are told in host_capabilities.
func Capabilities() []string {
	return []string{
		"ui.modal", "ui.confirm", "ui.view.open", "ui.command", "ui.command.shortcut", "ui.tool.run",
		"ui.view.actions", "ui.session.handoff", "ui.timeline.note", "tools.dynamic", "hooks.live_events",
		"extensions.observe_events", "extensions.storage.session", "extensions.storage.workspace",
	}
}

// Require fails if a manifest's requires_host_capabilities names a capability that luc lacks.
func Require(capabilities []string) error {
	var missing []string
	for _, name := range capabilities {
		name = strings.TrimSpace(name)
		if name != "" && !slices.Contains(Capabilities(), strings.ToLower(name)) {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return fmt.Errorf("it requires %s, which this luc lacks; update luc, or correct requires_host_capabilities",
			strings.Join(missing, ", "))
	}
	return nil
}
