package mcp

import (
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	// maxName is the longest name of a tool that every provider accepts.
	maxName       = 64
	maxServerName = 44
	// hashLength is the number of hex digits that set a changed name apart.
	hashLength = 8
)

// prefix returns the start of the names of the server's tools and prompts. No server's
// prefix starts with another's, so a rule for one server cannot match another's tools.
// To keep that true, a name gets a hash if it had to be changed, or could pass for another.
func (d Definition) prefix() string {
	name := d.Name
	ambiguous := strings.HasPrefix(d.Name, "plugin_")
	if plugin := d.Origin.Plugin; plugin != "" {
		name = "plugin_" + plugin + "_" + strings.TrimPrefix(d.Name, "plugin:"+plugin+":")
		ambiguous = strings.Contains(plugin, "_")
	}
	// Two underscores end the server's name, so it may have only single ones, between words.
	words := strings.FieldsFunc(sanitize(name), func(c rune) bool { return c == '_' })
	plain := strings.Join(words, "_")
	if ambiguous || plain != name || len(plain) > maxServerName || looksHashed(plain) {
		plain = withHash(plain, d.Origin.Plugin+"\x00"+d.Name, maxServerName)
	}
	return "mcp__" + plain + "__"
}

// qualify returns a different full name for each of a server's own names. The result does
// not depend on the order of the names, and a name that needs no change gets none.
func qualify(prefix string, names []string) map[string]string {
	uses := map[string]int{}
	for _, name := range names {
		uses[sanitize(name)]++
	}
	full := make(map[string]string, len(names))
	for _, name := range names {
		plain := sanitize(name)
		tooLong := len(prefix)+len(plain) > maxName
		collides := plain != name && uses[plain] > 1
		if tooLong || collides || looksHashed(plain) {
			plain = withHash(plain, name, maxName-len(prefix))
		}
		full[name] = prefix + plain
	}
	return full
}

// sanitize replaces each character that a tool's name cannot hold with an underscore.
func sanitize(name string) string {
	return strings.Map(func(c rune) rune {
		if isAlphanumeric(c) || c == '-' {
			return c
		}
		return '_'
	}, name)
}

// withHash returns plain with a hash of original at its end, in at most limit bytes.
func withHash(plain, original string, limit int) string {
	return plain[:min(len(plain), limit-hashLength-1)] + "-" + tool.Digest([]byte(original))[:hashLength]
}

func looksHashed(name string) bool {
	dash := len(name) - hashLength - 1
	return dash >= 0 && name[dash] == '-' && strings.Trim(name[dash+1:], "0123456789abcdef") == ""
}

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
