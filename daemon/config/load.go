package config

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/api"
)

// maxCached bounds the readings that a Loader remembers.
const maxCached = 64

// Loader reads the files at every Load, so that edits hold at once, and parses
// them only when their content is new. It is safe for concurrent use.
type Loader struct {
	userDirs []string

	mu     sync.Mutex
	cached map[[sha256.Size]byte]*Settings
}

// NewLoader returns a Loader over the user's folders, of which later ones win.
// One named .claude is Claude Code's.
func NewLoader(userDirs ...string) *Loader {
	return &Loader{userDirs: userDirs, cached: map[[sha256.Size]byte]*Settings{}}
}

// Place says whose settings are wanted: the user's alone if it is empty.
type Place struct {
	// Root is the workspace, and Cwd a folder in it.
	Root, Cwd string
	// File is the one that --settings names.
	File string
	// Skip are the sources whose files are not read.
	Skip []api.SettingSource
}

// Defaults returns the settings that hold when no layer says otherwise.
func Defaults() *Settings {
	settings, _ := merge(nil, func(string) string { return "" }, false) // a test checks the defaults
	return settings
}

// Load returns the settings for a place, with the LUC_ variables of getenv on top.
func (l *Loader) Load(place Place, getenv func(string) string) (*Settings, error) {
	layers := l.layers(place, getenv)
	sum := sha256.New()
	for i := range layers {
		var err error
		layers[i].text, err = readFile(layers[i].path)
		if err != nil {
			return nil, err
		}
		if layers[i].text != nil {
			fmt.Fprintf(sum, "%q %t %q %q\n", layers[i].path, layers[i].project, layers[i].below, layers[i].text)
		}
	}
	for _, k := range keys() {
		if value := k.fromEnvironment(getenv); value != "" {
			fmt.Fprintf(sum, "%s=%q\n", k.variable, value)
		}
	}
	fmt.Fprintln(sum, provider.IDForModel("", getenv))
	id := [sha256.Size]byte(sum.Sum(nil))

	l.mu.Lock()
	defer l.mu.Unlock()
	if settings := l.cached[id]; settings != nil {
		return settings, nil
	}
	settings, err := merge(layers, getenv, false)
	if err == nil && len(settings.Held) > 0 {
		settings.Trusted, err = merge(layers, getenv, true)
	}
	if err != nil {
		return nil, err
	}
	if len(l.cached) >= maxCached {
		clear(l.cached)
	}
	l.cached[id] = settings
	return settings, nil
}
