package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	projectDir = "CLAUDE_PROJECT_DIR"
	pluginRoot = "CLAUDE_PLUGIN_ROOT"
	pluginData = "CLAUDE_PLUGIN_DATA"
)

// OptionPrefix starts the names of the variables that hold a plugin's options.
const OptionPrefix = "CLAUDE_PLUGIN_OPTION_"

// variables are the CLAUDE_* paths of a handler.
type variables map[string]string

func (v variables) get(name string) (string, bool) {
	value, known := v[name]
	return value, known
}

// variables also makes the plugin's data folder.
func (r *runner) variables() (variables, error) {
	all := variables{projectDir: r.session.Workspace}
	for name, value := range r.origin.Variables {
		if filepath.IsAbs(value) && !strings.HasPrefix(name, OptionPrefix) {
			value = filepath.Clean(value) // scripts take the root's last element for the plugin's name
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

func lookup(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}
