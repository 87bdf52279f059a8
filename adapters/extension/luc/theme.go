package luc

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// palette returns the colours of light or dark.
func palette(base string) map[string]string {
	colors := map[string]string{}
	for _, c := range []struct{ role, light, dark string }{
		{"bg", "#ffffff", "#0d1117"},
		{"panel", "#f6f8fa", "#161b22"},
		{"panel_alt", "#f0f3f6", "#1c2128"},
		{"line", "#d0d7de", "#30363d"},
		{"accent", "#0969da", "#58a6ff"},
		{"accent_alt", "#8c959f", "#6e7681"},
		{"text", "#1f2328", "#e6edf3"},
		{"muted", "#656d76", "#7d8590"},
		{"subtle", "#8c959f", "#484f58"},
		{"success", "#1a7f37", "#3fb950"},
		{"warn", "#9a6700", "#d29922"},
		{"error_text", "#cf222e", "#f85149"},
		{"blue", "#0969da", "#58a6ff"},
		{"cyan", "#0e7070", "#39d2c0"},
		{"diff_add_bg", "#d1f2d8", "#1b3a26"},
		{"diff_add_fg", "#0a3416", "#aff5b4"},
		{"diff_del_bg", "#f5d1d8", "#3a1b26"},
		{"diff_del_fg", "#67060c", "#ffc2ce"},
	} {
		if colors[c.role] = c.dark; base == "light" {
			colors[c.role] = c.light
		}
	}
	return colors
}

// Themes returns the built-in themes.
func Themes() (found asset.Found) {
	for _, name := range []string{"dark", "light"} {
		found.Assets = append(found.Assets, asset.Asset{
			Asset:   api.Asset{Kind: api.KindTheme, Name: name, Description: "For a " + name + " terminal."},
			Content: asset.Content{Theme: &api.Theme{Name: name, Inherits: name, Colors: palette(name)}},
		})
	}
	return found
}

// themeFiles keeps one file of each stem: .yaml, else .yml, else .json.
func themeFiles(paths []string) []string {
	rank := func(path string) int {
		return slices.Index([]string{".json", ".yml", ".yaml"}, word(filepath.Ext(path)))
	}
	best := map[string]string{}
	for _, path := range paths {
		if rank(path) > rank(best[configfile.Stem(path)]) {
			best[configfile.Stem(path)] = path
		}
	}
	return slices.Sorted(maps.Values(best))
}

func parseTheme(f *file) (none asset.Found, err error) {
	var m struct {
		Description string            `yaml:"description"`
		Inherits    string            `yaml:"inherits"`
		Colors      map[string]string `yaml:"colors"`
	}
	if err := f.decode(&m); err != nil {
		return none, err
	}
	theme, roles := api.Theme{Name: configfile.Stem(f.path), Inherits: "dark"}, palette("dark")
	switch word(m.Inherits) {
	case "", "auto":
		theme.Inherits, theme.Colors = "auto", map[string]string{}
	case "light":
		theme.Inherits, theme.Colors = "light", palette("light")
	default:
		theme.Colors = palette("dark")
	}
	for _, role := range slices.Sorted(maps.Keys(m.Colors)) {
		switch color := word(m.Colors[role]); {
		case color == "" || roles[word(role)] == "":
		case len(color) != len("#rrggbb") || color[0] != '#' || strings.Trim(color[1:], "0123456789abcdef") != "":
			return none, f.errorf("colors."+role, `%s is %.20q; write a colour as "#RRGGBB"`, role, m.Colors[role])
		default:
			theme.Colors[word(role)] = color
		}
	}
	return f.asset(api.KindTheme, theme.Name, m.Description, "", asset.Content{Theme: &theme}), nil
}
