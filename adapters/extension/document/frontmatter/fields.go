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

// Keys returns the keys as they are written, with those that were passed over.
func (f Fields) Keys() []string { return f.keys }

// Has reports whether the key is there, even with no value.
func (f Fields) Has(key string) bool { return f.Node(key) != nil }

// Node returns the value as it was parsed, or nil.
func (f Fields) Node(key string) *yaml.Node { return resolve(f.nodes[strings.ToLower(key)]) }

// String returns the value without the space around it. What YAML takes for a
// list or a mapping, such as "[name]", comes back with its brackets.
func (f Fields) String(key string) string { return render(f.Node(key)) }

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
func (f Fields) List(key string) (items []string) {
	add := func(item string) {
		if item != "" {
			items = append(items, item)
		}
	}
	node := f.Node(key)
	if node == nil || node.Kind != yaml.SequenceNode {
		for _, item := range splitList(withoutBrackets(render(node))) {
			add(unquote(strings.TrimSpace(item)))
		}
		return items
	}
	rendered := make([]string, len(node.Content))
	for i, item := range node.Content {
		rendered[i] = render(resolveScalar(item))
	}
	if node.Style&yaml.FlowStyle != 0 {
		rendered = rejoin(rendered)
	}
	for _, item := range rendered {
		add(item)
	}
	return items
}

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// resolveScalar follows only an alias of a short text, since aliases multiply what they name.
func resolveScalar(node *yaml.Node) *yaml.Node {
	if target := resolve(node); target.Kind == yaml.ScalarNode && len(target.Value) <= 256 {
		return target
	}
	return node
}

func render(node *yaml.Node) string {
	var text strings.Builder
	if node != nil && node.Tag != "!!null" {
		write(&text, node)
	}
	return strings.TrimSpace(text.String())
}

func write(text *strings.Builder, node *yaml.Node) {
	brackets := "[]"
	switch node.Kind {
	case yaml.ScalarNode, yaml.AliasNode:
		text.WriteString(node.Value)
		return
	case yaml.MappingNode:
		brackets = "{}"
	}
	text.WriteByte(brackets[0])
	for i, child := range node.Content {
		switch isValue := node.Kind == yaml.MappingNode && i%2 == 1; {
		case isValue && (child.Value != "" || child.Kind != yaml.ScalarNode):
			text.WriteString(": ")
		case !isValue && i > 0:
			text.WriteString(", ")
		}
		write(text, child)
	}
	text.WriteByte(brackets[1])
}
