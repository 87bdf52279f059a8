package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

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
func NewLoader(userDirs ...string) *Loader {
	return &Loader{userDirs: userDirs, cached: map[[sha256.Size]byte]*Settings{}}
}

// layer is one file.
type layer struct {
	path    string
	project bool
	text    []byte
}

// Defaults returns the settings that hold when no layer says otherwise.
func Defaults() *Settings {
	settings, _ := merge(nil, func(string) string { return "" }) // a test checks the defaults
	return settings
}

// Load returns the settings for a workspace, or the user's alone if that is
// empty, with the LUC_ variables of getenv on top.
func (l *Loader) Load(workspace string, getenv func(string) string) (*Settings, error) {
	layers, sum := l.layers(workspace), sha256.New()
	for i := range layers {
		var err error
		if layers[i].text, err = readFile(layers[i].path); err != nil {
			return nil, err
		}
		if len(layers[i].text) > 0 {
			fmt.Fprintf(sum, "%q %q\n", layers[i].path, layers[i].text)
		}
	}
	for _, k := range keys() {
		if value := getenv(k.variable); value != "" {
			fmt.Fprintf(sum, "%s=%q\n", k.variable, value)
		}
	}
	id := [sha256.Size]byte(sum.Sum(nil))

	l.mu.Lock()
	defer l.mu.Unlock()
	if settings := l.cached[id]; settings != nil {
		return settings, nil
	}
	settings, err := merge(layers, getenv)
	if err != nil {
		return nil, err
	}
	if len(l.cached) >= maxCached {
		clear(l.cached)
	}
	l.cached[id] = settings
	return settings, nil
}

func (l *Loader) layers(workspace string) (layers []layer) {
	for _, dir := range l.userDirs {
		layers = append(layers, layer{path: filepath.Join(dir, "settings.json")}, layer{path: filepath.Join(dir, "config.yaml")})
	}
	dir := filepath.Join(workspace, ".luc")
	if workspace == "" || slices.Contains(l.userDirs, dir) { // a session in the home directory
		return layers
	}
	for _, name := range []string{"settings.json", "config.yaml", "config.local.yaml"} {
		layers = append(layers, layer{path: filepath.Join(dir, name), project: true})
	}
	return layers
}

// merge uses a viper of its own: one cannot be shared, and its AutomaticEnv would
// read the daemon's environment in place of the client's.
func merge(layers []layer, getenv func(string) string) (*Settings, error) {
	v, settings := viper.New(), &Settings{}
	for _, k := range keys() {
		if text := k.Tag.Get("default"); text != "" {
			value, err := k.parse(text)
			if err != nil {
				return nil, err
			}
			v.SetDefault(k.name, value)
		}
	}
	for _, layer := range layers {
		assignments, err := parseFile(layer.path, layer.text)
		if err != nil {
			return nil, err
		}
		for _, a := range assignments {
			if layer.project && !a.key.allowedInProject(a.value, v.Get(a.key.name)) {
				settings.Ignored = append(settings.Ignored, fmt.Sprintf("%s:%d: %s was ignored, because a repository may not loosen or redirect your settings; set it in your own config.yaml",
					layer.path, a.line, a.key.name))
			} else if err := v.MergeConfigMap(nested(a.key.name, a.value)); err != nil {
				return nil, err
			}
		}
	}
	for _, k := range keys() {
		if text := getenv(k.variable); text != "" {
			value, err := k.parse(text)
			if err != nil {
				return nil, api.Errorf(api.CodeBadConfig, "the variable %s %v", k.variable, err)
			}
			v.Set(k.name, value)
		}
	}
	return settings, v.UnmarshalExact(settings, func(c *mapstructure.DecoderConfig) { c.TagName = "key" })
}

func nested(name string, value any) map[string]any {
	if section, rest, found := strings.Cut(name, "."); found {
		return map[string]any{section: nested(rest, value)}
	}
	return map[string]any{name: value}
}
