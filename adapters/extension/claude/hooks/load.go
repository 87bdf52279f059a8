// Package hooks loads hooks in Claude Code's format, and runs them with the
// input, output and exit codes that they were written for.
package hooks

import (
	"errors"
	"io/fs"
	"strings"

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

// Load reads a hooks.json or a settings file. One that is missing, or has no
// hooks, gives nothing.
func Load(files asset.Files, path string, o Origin) asset.Found {
	data, err := files.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return asset.Found{}
	}
	p := newParser(path, o)
	if err != nil {
		var meant hook.Point
		if info, statErr := files.Stat(path); statErr == nil && info.Mode().IsRegular() {
			meant = hook.Preflight // nobody can tell that it holds no guard
		}
		p.fault(err, meant, filter{})
		return p.found
	}
	if root, err := configfile.Parse(path, data); err != nil {
		p.fault(err, guardMentioned(string(configfile.Text(data))), filter{})
	} else {
		p.file(root)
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
		p.file(hooks)
	default:
		p.events(hooks)
	}
	return p.found
}

// Disabled returns the settings disableAllHooks and disableSkillShellExecution.
// Later files win, and one that cannot be read says nothing.
func Disabled(files asset.Files, settingsFiles ...string) (hooks, skillShell bool) {
	for _, path := range settingsFiles {
		data, err := files.ReadFile(path)
		if err != nil {
			continue
		}
		root, err := configfile.Parse(path, data)
		if err != nil {
			continue
		}
		for key, setting := range map[string]*bool{"disableAllHooks": &hooks, "disableSkillShellExecution": &skillShell} {
			for _, node := range values(root, key) {
				_ = node.Decode((*flag)(setting)) // what is neither true nor false changes nothing
			}
		}
	}
	return hooks, skillShell
}

// flag is true or false, quoted or not.
type flag bool

func (f *flag) UnmarshalYAML(node *yaml.Node) error {
	plain := yaml.Node{Kind: node.Kind, Line: node.Line, Value: strings.ToLower(node.Value)}
	return plain.Decode((*bool)(f))
}
