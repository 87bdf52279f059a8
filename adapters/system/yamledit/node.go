package yamledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// aliasAllowance is how many nodes aliases may add to a tree.
const aliasAllowance = 10_000

// nest returns value below the keys.
func nest(keys []string, value *yaml.Node) *yaml.Node {
	for _, name := range slices.Backward(keys) {
		key := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name}
		value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}
	}
	return value
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// isBlock reports whether n is a list or a mapping with its entries on lines of their own.
func isBlock(n *yaml.Node) bool { return len(n.Content) > 0 && !isFlow(n) }

// isBlank reports whether n is the null that is written as nothing.
func isBlank(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

// walk calls visit for every node of a tree. It does not follow aliases.
func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}

// sameData compares two trees, apart from their styles and comments.
func sameData(a, b *yaml.Node) bool {
	if a.Kind != b.Kind || a.ShortTag() != b.ShortTag() {
		return false
	}
	sameValue := a.Value == b.Value || a.ShortTag() == "!!null"
	return sameValue && slices.EqualFunc(a.Content, b.Content, sameData)
}

// copyValue returns a copy of a caller's value in which every scalar takes one line.
func copyValue(value *yaml.Node) (*yaml.Node, error) {
	if value != nil && value.Kind == yaml.DocumentNode && len(value.Content) == 1 {
		value = value.Content[0]
	}
	if value == nil || value.Kind == 0 || value.Kind == yaml.DocumentNode {
		return nil, errors.New("there is no value; give one, or unset the key")
	}
	written, err := yaml.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("the value cannot be written as YAML: %w", err)
	}
	value, err = copyData(value, len(written))
	if err != nil {
		return nil, err
	}
	walk(value, func(n *yaml.Node) {
		switch {
		case n.Kind != yaml.ScalarNode:
		case n.Value == "" && n.ShortTag() == "!!null":
			n.Value = "null"
		case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || strings.ContainsAny(n.Value, "\r\n\u0085\u2028\u2029"):
			n.Style = yaml.DoubleQuotedStyle
		default:
			n.Tag = n.ShortTag()
		}
	})
	return value, nil
}

// copyData copies the data and styles of a tree that was written in size bytes, with
// copies in place of aliases.
func copyData(root *yaml.Node, size int) (*yaml.Node, error) {
	nodesLeft := 3*size + aliasAllowance
	copying := map[*yaml.Node]bool{}
	var clone func(*yaml.Node) *yaml.Node // returns nil if it gives up
	clone = func(n *yaml.Node) *yaml.Node {
		if n.Kind == yaml.AliasNode {
			n = n.Alias
		}
		nodesLeft--
		if nodesLeft < 0 || copying[n] {
			return nil
		}
		copying[n] = true
		defer delete(copying, n)
		copied := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
		for _, child := range n.Content {
			child = clone(child)
			if child == nil {
				return nil
			}
			copied.Content = append(copied.Content, child)
		}
		return copied
	}
	copied := clone(root)
	if copied == nil {
		return nil, errors.New("there are aliases that hold themselves or repeat too much; write them out")
	}
	return copied, nil
}
