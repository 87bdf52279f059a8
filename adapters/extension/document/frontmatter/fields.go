package frontmatter

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Fields are the values of front matter. Keys match in any letter case, and a
// value that is absent or makes no sense as the type asked for reads as zero.
type Fields struct {
	nodes map[string]*yaml.Node
	keys  []string
}

// Keys returns the keys as they are written, including unknown ones whose values were not kept.
func (f Fields) Keys() []string { return f.keys }

// Has reports whether the key is there, even with no value.
func (f Fields) Has(key string) bool { return f.Node(key) != nil }

// Node returns the value as it was parsed, or nil.
func (f Fields) Node(key string) *yaml.Node { return followAlias(f.nodes[strings.ToLower(key)]) }

// String returns the value without the space around it. What YAML takes for a
// list or a mapping, such as "[name]", comes back with its brackets.
func (f Fields) String(key string) string { return textOf(f.Node(key)) }

// Bool reports whether the value is true, yes, on or 1, quoted or not.
func (f Fields) Bool(key string) bool {
	switch strings.ToLower(f.String(key)) {
	case "true", "yes", "on", "1":
		return true
	}
	return false
}

// Int returns a whole number, quoted or not.
func (f Fields) Int(key string) int {
	n, err := strconv.Atoi(f.String(key))
	if err != nil {
		return 0
	}
	return n
}

// List returns the items of a list, or of text that is split at the commas and
// line ends outside brackets. No item is empty.
func (f Fields) List(key string) []string {
	var items []string
	node := f.Node(key)
	if node != nil && node.Kind == yaml.SequenceNode {
		items = sequenceItems(node)
	} else {
		items = textItems(textOf(node))
	}
	var nonEmpty []string
	for _, item := range items {
		if item != "" {
			nonEmpty = append(nonEmpty, item)
		}
	}
	return nonEmpty
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func textOf(node *yaml.Node) string {
	var text strings.Builder
	if node != nil && node.Tag != "!!null" {
		writeNode(&text, node)
	}
	return strings.TrimSpace(text.String())
}

// writeNode writes a list or a mapping in YAML's flow style, without quotes.
func writeNode(text *strings.Builder, node *yaml.Node) {
	switch node.Kind {
	case yaml.ScalarNode, yaml.AliasNode:
		text.WriteString(node.Value)
	case yaml.MappingNode:
		text.WriteByte('{')
		for i := 0; i < len(node.Content); i += 2 {
			if i > 0 {
				text.WriteString(", ")
			}
			writeNode(text, node.Content[i])
			value := node.Content[i+1]
			if value.Value != "" || value.Kind != yaml.ScalarNode {
				text.WriteString(": ")
				writeNode(text, value)
			}
		}
		text.WriteByte('}')
	default:
		text.WriteByte('[')
		for i, item := range node.Content {
			if i > 0 {
				text.WriteString(", ")
			}
			writeNode(text, item)
		}
		text.WriteByte(']')
	}
}
