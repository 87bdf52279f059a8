package frontmatter

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// parseLines reads front matter that is not YAML. A field runs from a known key
// at the start of a line to the next, so a description may hold lines like
// "user: hello". Only prose runs on like that: any key ends another value.
func parseLines(head string, known []string) Fields {
	fields := Fields{nodes: map[string]*yaml.Node{}}
	var (
		key   string
		value strings.Builder
		first string // This is the value's first line that is not blank.
		prose bool
	)
	finish := func() {
		if key != "" {
			fields.nodes[strings.ToLower(key)] = parseValue(value.String())
		}
		key = ""
		value.Reset()
	}
	for line := range strings.Lines(head) {
		name, rest, isKey := cutKey(line)
		switch {
		case isKey && slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, name) }):
			finish()
			key = name
			line = rest
			first = ""
			fields.keys = append(fields.keys, name)
		case isKey && !prose:
			finish()
			fields.keys = append(fields.keys, name)
		}
		if first == "" {
			first = strings.TrimSpace(line)
			prose = isProse(first)
		}
		value.WriteString(line)
	}
	finish()
	return fields
}

// cutKey splits a line that starts with a word and a colon.
func cutKey(line string) (key, rest string, ok bool) {
	key, rest, ok = strings.Cut(line, ":")
	key = strings.TrimRight(key, " \t")
	isSpecial := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	return key, rest, ok && key != "" && key[0] != '-' && !strings.ContainsFunc(key, isSpecial)
}

// isProse reports whether a value that starts with this line is bare words.
func isProse(line string) bool {
	if line == "" || strings.HasPrefix(line, "- ") || strings.IndexByte("[{|>#", line[0]) >= 0 {
		return false
	}
	quoted := (line[0] == '"' || line[0] == '\'') && strings.IndexByte(line[1:], line[0]) >= 0
	hasSeveralWords := strings.Contains(strings.ReplaceAll(line, ", ", ""), " ") // "Read, Grep" is a list, not prose.
	return !quoted && hasSeveralWords
}

// parseValue reads what follows a key's colon: as YAML if it can, or else as a
// list of lines or as text.
func parseValue(source string) *yaml.Node {
	if fields, _ := parseYAML("key: " + source); len(fields.nodes) == 1 && fields.Has("key") {
		return fields.Node("key")
	}
	trimmed := strings.TrimSpace(source)
	if !strings.HasPrefix(trimmed, "- ") {
		return scalar(trimmed)
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	for line := range strings.Lines(trimmed) {
		if item, ok := strings.CutPrefix(strings.TrimSpace(line), "- "); ok {
			item, _, _ = strings.Cut(item, " # ")
			list.Content = append(list.Content, scalar(strings.TrimSpace(item)))
		}
	}
	return list
}

func scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: unquote(value)}
}

// unquote removes the quotes around s, unless the same quote also occurs inside.
func unquote(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && strings.IndexByte(s[1:], s[0]) == len(s)-2 {
		return s[1 : len(s)-1]
	}
	return s
}
