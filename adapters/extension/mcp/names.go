package mcp

import (
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxName       = 64 // what every provider takes
	maxServerName = 44
	markLength    = 8
)

// prefix starts the names of the server's tools and prompts. No server's prefix
// starts with another's, so a rule for one cannot match the other's tools: a name
// that had to be changed, or that could pass for another, is marked with its digest.
func (d Definition) prefix() string {
	name, ambiguous := d.Name, strings.HasPrefix(d.Name, "plugin_")
	if plugin := d.Origin.Plugin; plugin != "" {
		name = "plugin_" + plugin + "_" + strings.TrimPrefix(d.Name, "plugin:"+plugin+":")
		ambiguous = strings.Contains(plugin, "_")
	}
	plain := strings.Join(strings.FieldsFunc(clean(name), func(c rune) bool { return c == '_' }), "_")
	if ambiguous || plain != name || len(plain) > maxServerName || looksMarked(plain) {
		plain = mark(plain, d.Origin.Plugin+"\x00"+d.Name, maxServerName)
	}
	return "mcp__" + plain + "__"
}

// qualify returns a different full name for each of a server's own. They do not
// depend on the order, and one that needs no change gets none.
func qualify(prefix string, names []string) map[string]string {
	claims := map[string]int{}
	for _, name := range names {
		claims[clean(name)]++
	}
	full := make(map[string]string, len(names))
	for _, name := range names {
		plain := clean(name)
		if len(prefix)+len(plain) > maxName || plain != name && claims[plain] > 1 || looksMarked(plain) {
			plain = mark(plain, name, maxName-len(prefix))
		}
		full[name] = prefix + plain
	}
	return full
}

func clean(name string) string {
	return strings.Map(func(c rune) rune {
		if isAlphanumeric(c) || c == '-' {
			return c
		}
		return '_'
	}, name)
}

func mark(plain, original string, limit int) string {
	return plain[:min(len(plain), limit-markLength-1)] + "-" + tool.Digest([]byte(original))[:markLength]
}

func looksMarked(name string) bool {
	dash := len(name) - markLength - 1
	return dash >= 0 && name[dash] == '-' && strings.Trim(name[dash+1:], "0123456789abcdef") == ""
}

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
