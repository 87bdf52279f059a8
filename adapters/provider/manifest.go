package provider

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
)

type manifestFile struct {
	ID           string `yaml:"id"`
	Type         string `yaml:"type"`
	Kind         string `yaml:"kind"`
	Settings     `yaml:",inline"`
	Command      string            `yaml:"command"`
	Args         []string          `yaml:"args"`
	Env          map[string]string `yaml:"env"`
	Capabilities []string          `yaml:"capabilities"`
	Models       []struct {
		ID            string  `yaml:"id"`
		ContextK      float64 `yaml:"context_k"`
		ModelSettings `yaml:",inline"`
	} `yaml:"models"`
}

// ParseManifest reads a provider's manifest.
func ParseManifest(path string, data []byte) (Definition, error) {
	var file manifestFile
	root, err := configfile.Read(path, data, &file)
	if err != nil {
		return Definition{}, err
	}
	errorAt := func(key, format string, args ...any) error {
		return configfile.Errorf(path, configfile.Line(root, key), format, args...)
	}

	d := Definition{
		ID:       strings.ToLower(cmp.Or(strings.TrimSpace(file.ID), configfile.Stem(path))),
		Settings: file.Settings,
		Models:   map[string]ModelSettings{},
	}
	d.Wire = Wire(strings.ToLower(string(d.Wire)))
	switch kind := strings.ToLower(cmp.Or(file.Type, file.Kind)); kind {
	case "exec":
		d.Program = &Program{
			Command:       file.Command,
			Args:          file.Args,
			Env:           file.Env,
			Dir:           filepath.Dir(path),
			ClientActions: slices.Contains(file.Capabilities, "client_actions"),
		}
	case "", "openai", "openai-compatible": // These leave the wire to be found out.
	default:
		d.Wire = cmp.Or(d.Wire, Wire(kind))
	}

	switch {
	case strings.ContainsAny(d.ID, "/ "):
		return d, errorAt("id", "the id %q may hold neither a slash nor a space", d.ID)
	case d.Wire != "" && !d.Wire.isValid():
		return d, errorAt("wire", "there is no wire or type %q; use one of %s, or type: exec", d.Wire, strings.Join(d.Wire.Values(), ", "))
	case d.Program != nil && strings.TrimSpace(file.Command) == "":
		return d, errorAt("command", "an exec provider needs a command")
	case d.Program == nil && d.BaseURL == "" && !d.Wire.isCloud():
		return d, errorAt("base_url", "a provider needs a base_url, or type: exec")
	}
	for name := range d.Quirks {
		if !slices.Contains(QuirkNames(), name) {
			return d, errorAt("quirks", "there is no quirk %q; use one of: %s", name, strings.Join(QuirkNames(), ", "))
		}
	}
	for _, m := range file.Models {
		m.ContextWindow = cmp.Or(m.ContextWindow, int(min(m.ContextK, 1e6)*1000))
		windowTooSmall := m.ContextWindow != 0 && m.ContextWindow < 1000
		if m.ID == "" || windowTooSmall {
			return d, errorAt("models", "each model needs an id, and a window of at least 1000 tokens if it has one")
		}
		d.Models[m.ID] = m.ModelSettings
		d.DefaultModel = cmp.Or(d.DefaultModel, m.ID)
	}
	return d, nil
}
