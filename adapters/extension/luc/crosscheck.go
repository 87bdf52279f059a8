package luc

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// CrossCheck returns the mistakes that show only once all folders are merged, such as a
// reference to an asset that is not there.
func CrossCheck(all []asset.Asset) []api.Diagnostic {
	c := checker{known: map[assetKey]asset.Asset{}, shortcuts: map[string]string{}}
	for _, a := range all {
		c.known[assetKey{a.Kind, keyword(a.Name)}] = a
	}
	for _, a := range all {
		switch {
		case a.Command != nil:
			c.checkShortcut(a, a.Command.Shortcut)
			if action, ok := actionOf(a.Runs); ok {
				c.checkAction(a, action)
				c.checkCycle(a)
			}
		case a.View != nil:
			for _, button := range a.View.Actions {
				c.checkAction(a, button.Action)
			}
		}
		if host, hosted := hostOf(a.Runs); a.Kind == api.KindTool && hosted && !c.has(api.KindHost, host) {
			c.report(a, "needs the extension host %q, which is not there; "+
				"add it to extensions/, or correct runtime.extension_id", host)
		}
	}
	return c.diagnostics
}

type assetKey struct {
	kind api.AssetKind
	name string
}

type checker struct {
	known       map[assetKey]asset.Asset
	shortcuts   map[string]string // The value is the command that has the shortcut.
	diagnostics []api.Diagnostic
}

func (c *checker) has(kind api.AssetKind, name string) bool {
	_, found := c.known[assetKey{kind, keyword(name)}]
	return found
}

func (c *checker) report(a asset.Asset, format string, args ...any) {
	message := fmt.Sprintf("the %s %s ", a.Kind, a.Name) + fmt.Sprintf(format, args...)
	c.diagnostics = append(c.diagnostics, api.Diagnostic{Kind: a.Kind, Source: a.Source, Message: message})
}

func (c *checker) checkAction(a asset.Asset, action api.ClientAction) {
	switch {
	case action.ViewID != "" && !c.has(api.KindView, action.ViewID):
		c.report(a, "refers to the view %q, which is not there; add it, or correct view_id", action.ViewID)
	case action.Kind == api.ActCommand && !c.has(api.KindCommand, action.CommandID) && !c.has(api.KindSkill, action.CommandID):
		c.report(a, "refers to the command %q, which is not there; add it, or correct command_id", action.CommandID)
	}
}

// checkCycle follows a chain of command.run actions, to see whether it leads back to its start.
func (c *checker) checkCycle(a asset.Asset) {
	const maxChain = 16
	runs := a.Runs
	for range maxChain {
		action, _ := actionOf(runs)
		if action.Kind != api.ActCommand {
			return
		}
		if action.CommandID == a.Name {
			c.report(a, "ends up running itself; correct command_id")
			return
		}
		runs = c.known[assetKey{api.KindCommand, action.CommandID}].Runs
	}
}

func (c *checker) checkShortcut(a asset.Asset, keys string) {
	reserved := []string{
		"ctrl+c", "ctrl+d", "ctrl+z", "ctrl+h", "ctrl+i", "ctrl+j", "ctrl+m", "ctrl+[",
		"enter", "shift+enter", "esc", "tab", "shift+tab", "space", "backspace", "up", "down", "left", "right",
	}
	if keys == "" {
		return
	}
	other, taken := c.shortcuts[keys]
	switch {
	case utf8.RuneCountInString(keys) == 1:
		c.report(a, "has the shortcut %q, which is needed for typing; add a modifier, as in ctrl+k", keys)
	case slices.Contains(reserved, keys):
		c.report(a, "has the shortcut %s, which is reserved; choose another", keys)
	case taken:
		c.report(a, "has the shortcut %s, as %s has; choose another", keys, other)
	default:
		c.shortcuts[keys] = a.Name
	}
}
