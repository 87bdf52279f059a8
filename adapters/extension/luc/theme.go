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

// palette returns the colours of the built-in theme "light" or "dark", by role.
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
		if base == "light" {
			colors[c.role] = c.light
		} else {
			colors[c.role] = c.dark
		}
	}
	return colors
}

// Themes returns the built-in themes.
func Themes() asset.Found {
	var found asset.Found
	for _, name := range []string{"dark", "light"} {
		found.Assets = append(found.Assets, asset.Asset{
			Asset:   api.Asset{Kind: api.KindTheme, Name: name, Description: "For a " + name + " terminal."},
			Content: asset.Content{Theme: &api.Theme{Name: name, Inherits: name, Colors: palette(name)}},
		})
	}
	return found
}

func loadThemes(files asset.Files, dir string) asset.Found {
	paths, found := listManifests(files, api.KindTheme, dir, false)
	found.Add(parseFiles(files, api.KindTheme, onePerTheme(paths), parseTheme))
	return found
}

// onePerTheme keeps one file of each name: the .yaml, else the .yml, else the .json.
func onePerTheme(paths []string) []string {
	rank := func(path string) int {
		return slices.Index([]string{".json", ".yml", ".yaml"}, keyword(filepath.Ext(path)))
	}
	best := map[string]string{}
	for _, path := range paths {
		name := configfile.Stem(path)
		if rank(path) > rank(best[name]) {
			best[name] = path
		}
	}
	return slices.Sorted(maps.Values(best))
}

func parseTheme(f *manifestFile) (asset.Found, error) {
	var m struct {
		Description string            `yaml:"description"`
		Inherits    string            `yaml:"inherits"`
		Colors      map[string]string `yaml:"colors"`
	}
	if err := f.decode(&m); err != nil {
		return asset.Found{}, err
	}
	theme := api.Theme{Name: configfile.Stem(f.path)}
	switch keyword(m.Inherits) {
	case "", "auto":
		theme.Inherits = "auto"
		theme.Colors = map[string]string{}
	case "light":
		theme.Inherits = "light"
		theme.Colors = palette("light")
	default:
		theme.Inherits = "dark"
		theme.Colors = palette("dark")
	}
	roles := palette("dark")
	for _, key := range slices.Sorted(maps.Keys(m.Colors)) {
		role := keyword(key)
		color := keyword(m.Colors[key])
		if _, isRole := roles[role]; !isRole || color == "" {
			continue
		}
		if !isHexColor(color) {
			return asset.Found{}, f.errorf("colors."+key, `%s is %.20q; write a colour as "#RRGGBB"`, key, m.Colors[key])
		}
		theme.Colors[role] = color
	}
	return f.asset(api.KindTheme, theme.Name, m.Description, "", asset.Content{Theme: &theme}), nil
}

func isHexColor(color string) bool {
	return len(color) == len("#rrggbb") && color[0] == '#' && strings.Trim(color[1:], "0123456789abcdef") == ""
}
