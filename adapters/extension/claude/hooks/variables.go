package hooks

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	projectDir = "CLAUDE_PROJECT_DIR"
	pluginRoot = "CLAUDE_PLUGIN_ROOT"
	pluginData = "CLAUDE_PLUGIN_DATA"
)

// OptionPrefix starts the names of the variables that hold a plugin's options.
const OptionPrefix = "CLAUDE_PLUGIN_OPTION_"

// variables are a handler's CLAUDE_* variables, by name.
type variables map[string]string

func (v variables) get(name string) (string, bool) {
	value, known := v[name]
	return value, known
}

// addTo returns a copy of an environment with the variables set.
func (v variables) addTo(environ []string) []string {
	// A client that was itself started by a hook still has the variables of that hook.
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == pluginRoot || name == pluginData || name == envFileVariable
	})
	for _, name := range slices.Sorted(maps.Keys(v)) {
		environ = tool.Setenv(environ, name, v[name])
	}
	return environ
}

// variables returns the handler's variables in this session, and creates the plugin's data folder.
func (r *runner) variables() (variables, error) {
	all := variables{projectDir: r.session.Workspace}
	for name, value := range r.origin.Variables {
		if filepath.IsAbs(value) && !strings.HasPrefix(name, OptionPrefix) {
			value = filepath.Clean(value) // Scripts take the root's last element for the plugin's name.
		}
		all[name] = value
	}
	if dir := all[pluginData]; dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, fmt.Errorf("cannot make the plugin's data folder: %w", err)
		}
	}
	return all, nil
}
