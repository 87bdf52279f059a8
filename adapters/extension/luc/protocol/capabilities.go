// Package protocol is what the children of Luc's manifests share on the wire:
// manifest tools, async hooks and extension hosts.
package protocol

import (
	"fmt"
	"slices"
	"strings"
)

// Capabilities returns what children are told as host_capabilities.
func Capabilities() []string {
	return []string{
		"ui.modal", "ui.confirm", "ui.view.open", "ui.command", "ui.command.shortcut", "ui.tool.run",
		"ui.view.actions", "ui.session.handoff", "ui.timeline.note", "tools.dynamic", "hooks.live_events",
		"extensions.observe_events", "extensions.storage.session", "extensions.storage.workspace",
	}
}

// Require checks a manifest's requires_host_capabilities.
func Require(capabilities []string) error {
	var missing []string
	for _, name := range capabilities {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(Capabilities(), strings.ToLower(name)) {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return fmt.Errorf("it requires %s, which this luc lacks; update luc, or correct requires_host_capabilities", strings.Join(missing, ", "))
	}
	return nil
}
