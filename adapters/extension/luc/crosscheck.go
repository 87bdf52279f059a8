package luc

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// CrossCheck returns the faults that show only in the merged set of assets.
func CrossCheck(all []asset.Asset) []api.Diagnostic {
	c := checker{known: map[identity]asset.Asset{}, shortcuts: map[string]string{}}
	for _, a := range all {
		c.known[identity{a.Kind, word(a.Name)}] = a
	}
	for _, a := range all {
		switch {
		case a.Command != nil:
			c.checkShortcut(a, a.Command.Shortcut)
			if action, ok := actionOf(a.Runs); ok {
				c.checkAction(a, action)
				c.checkCircle(a)
			}
		case a.View != nil:
			for _, button := range a.View.Actions {
				c.checkAction(a, button.Action)
			}
		}
		if host, hosted := hostOf(a.Runs); a.Kind == api.KindTool && hosted && !c.has(api.KindHost, host) {
			c.fault(a, "needs the extension host %q, which is not there; add it to extensions/, or correct runtime.extension_id", host)
		}
	}
	return c.faults
}

type identity struct {
	kind api.AssetKind
	name string
}

type checker struct {
	known     map[identity]asset.Asset
	shortcuts map[string]string // the command that has each
	faults    []api.Diagnostic
}

func (c *checker) has(kind api.AssetKind, name string) bool {
	_, found := c.known[identity{kind, word(name)}]
	return found
}

func (c *checker) fault(a asset.Asset, format string, args ...any) {
	message := fmt.Sprintf("the %s %s ", a.Kind, a.Name) + fmt.Sprintf(format, args...)
	c.faults = append(c.faults, api.Diagnostic{Kind: a.Kind, Source: a.Source, Message: message})
}

func (c *checker) checkAction(a asset.Asset, action api.ClientAction) {
	switch {
	case action.ViewID != "" && !c.has(api.KindView, action.ViewID):
		c.fault(a, "refers to the view %q, which is not there; add it, or correct view_id", action.ViewID)
	case action.Kind == api.ActCommand && !c.has(api.KindCommand, action.CommandID) && !c.has(api.KindSkill, action.CommandID):
		c.fault(a, "refers to the command %q, which is not there; add it, or correct command_id", action.CommandID)
	}
}

func (c *checker) checkCircle(a asset.Asset) {
	const longest = 16
	runs := a.Runs
	for range longest {
		action, _ := actionOf(runs)
		if action.Kind != api.ActCommand {
			return
		}
		if action.CommandID == a.Name {
			c.fault(a, "ends up running itself; correct command_id")
			return
		}
		runs = c.known[identity{api.KindCommand, action.CommandID}].Runs
	}
}

func (c *checker) checkShortcut(a asset.Asset, keys string) {
	reserved := []string{
		"ctrl+c", "ctrl+d", "ctrl+z", "ctrl+h", "ctrl+i", "ctrl+j", "ctrl+m", "ctrl+[",
		"enter", "shift+enter", "esc", "tab", "shift+tab", "space", "backspace", "up", "down", "left", "right",
	}
	switch other, taken := c.shortcuts[keys]; {
	case keys == "":
	case utf8.RuneCountInString(keys) == 1:
		c.fault(a, "has the shortcut %q, which is needed for typing; add a modifier, as in ctrl+k", keys)
	case slices.Contains(reserved, keys):
		c.fault(a, "has the shortcut %s, which is reserved; choose another", keys)
	case taken:
		c.fault(a, "has the shortcut %s, as %s has; choose another", keys, other)
	default:
		c.shortcuts[keys] = a.Name
	}
}
