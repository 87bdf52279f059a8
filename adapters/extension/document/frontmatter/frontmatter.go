// Package frontmatter reads Markdown files that may start with YAML between two
// lines of "---". Much of what people write there is not valid YAML, so reading
// never fails. The front matter libraries refuse such files, which is why none is used.
package frontmatter

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// Parse returns a file's fields and its body, decoded as by Decode. Where the
// front matter is not valid YAML, only the known keys start a field, so the caller
// should list every key of its format.
func Parse(file []byte, known ...string) (fields Fields, body string) {
	whole := Decode(file)
	head, body, found := splitHead(whole)
	if !found {
		return Fields{}, whole
	}
	fields, valid := parseYAML(head)
	if !valid {
		fields = parseLines(head, known)
		_, _, startsWithKey := cutKey(strings.TrimSpace(head))
		if !startsWithKey && len(fields.nodes) == 0 {
			return Fields{}, whole // This is prose between two horizontal rules.
		}
	}
	return fields, body
}

// Decode returns a file's text as valid UTF-8, with LF and without a byte order mark.
func Decode(file []byte) string {
	decoded := string(text.Valid(text.Detect(file).Decode(file)))
	decoded = strings.TrimLeft(decoded, "\uFEFF") // Decoding removes one mark, but a file may have several.
	decoded = strings.ReplaceAll(decoded, "\r\n", "\n")
	return strings.ReplaceAll(decoded, "\r", "\n")
}

// splitHead returns the text between the two lines of "---", and the text after them.
func splitHead(whole string) (head, body string, found bool) {
	first, rest, _ := strings.Cut(skipBlankLines(whole), "\n")
	if !isFence(first) {
		return "", "", false
	}
	at := 0
	for line := range strings.Lines(rest) {
		if isFence(line) {
			return rest[:at], skipBlankLines(rest[at+len(line):]), true
		}
		at += len(line)
	}
	return "", "", false
}

func isFence(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }

// skipBlankLines keeps the indentation of the first line that is not blank.
func skipBlankLines(s string) string {
	blank := s[:len(s)-len(strings.TrimLeft(s, " \t\n"))]
	return s[strings.LastIndexByte(blank, '\n')+1:]
}

func parseYAML(head string) (fields Fields, valid bool) {
	const maxBytes = 256 << 10 // The parser may take 200 times as much memory.
	var document yaml.Node
	if len(head) > maxBytes || yaml.Unmarshal([]byte(head), &document) != nil {
		return Fields{}, false
	}
	if len(document.Content) == 0 {
		return Fields{}, true
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return Fields{}, false
	}
	fields.nodes = make(map[string]*yaml.Node, len(root.Content)/2)
	for i := 0; i < len(root.Content); i += 2 {
		key := root.Content[i].Value
		fields.nodes[strings.ToLower(key)] = root.Content[i+1]
		fields.keys = append(fields.keys, key)
	}
	return fields, true
}
