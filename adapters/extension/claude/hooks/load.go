// Package hooks loads hooks in Claude Code's format, and runs them with the
// input, output and exit codes that they were written for.
//
// A file maps events to handlers. Each handler becomes one asset, and gets a runner in each
// session. A guard is a handler that decides on a tool call or a prompt before it happens.
// A guard that is broken, or is kept from answering, blocks what it guards.
//
// The package quotes shell words itself, not with syntax.Quote: the quoted form of a command is
// part of the name and digest that stored trust refers to, so it must never change.
package hooks

import (
	"errors"
	"io/fs"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// Origin says whose hooks a file holds.
type Origin struct {
	// Plugin is empty outside a plugin.
	Plugin string
	// Variables are CLAUDE_PLUGIN_ROOT and CLAUDE_PLUGIN_DATA.
	Variables map[string]string
}

// Load reads a hooks.json or a settings file. A file that is missing, or has no
// hooks, gives no assets.
func Load(files asset.Files, path string, o Origin) asset.Found {
	data, err := files.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return asset.Found{}
	}
	p := newParser(path, o)
	if err != nil {
		var meant hook.Point
		if info, statErr := files.Stat(path); statErr == nil && info.Mode().IsRegular() {
			meant = hook.Preflight // An unreadable file may hold a guard.
		}
		p.fault(err, meant, filter{})
		return p.found
	}
	if root, err := configfile.Parse(path, data); err != nil {
		p.fault(err, guardPointInText(string(configfile.Text(data))), filter{})
	} else {
		p.parseFile(root)
	}
	digest := tool.Digest(data)
	for i := range p.found.Assets {
		p.found.Assets[i].Digest = digest
	}
	return p.found
}

// Parse reads the mapping from events to matchers, which may stand under a
// further key "hooks". Each handler gives one asset.
func Parse(path string, hooks *yaml.Node, o Origin) asset.Found {
	p := newParser(path, o)
	switch {
	case hooks == nil:
	case len(values(hooks, "hooks")) > 0:
		p.parseFile(hooks)
	default:
		p.parseEvents(hooks)
	}
	return p.found
}
