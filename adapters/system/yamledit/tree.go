package yamledit

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
)

func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func word(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }

// nested returns value below the keys.
func nested(keys []string, value *yaml.Node) *yaml.Node {
	for _, key := range slices.Backward(keys) {
		value = mapping(word(key), value)
	}
	return value
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// isBlock reports whether n is a list or a mapping with its entries on lines of their own.
func isBlock(n *yaml.Node) bool { return len(n.Content) > 0 && !isFlow(n) }

// isBlank reports whether n is the null that is written as nothing.
func isBlank(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

func equal(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && a.ShortTag() == b.ShortTag() && slices.EqualFunc(a.Content, b.Content, equal)
}

// aliasAllowance is how many nodes aliases may add to a tree.
const aliasAllowance = 10_000

// expand copies the data and styles of a tree that was written in size bytes,
// with copies in place of aliases.
func expand(root *yaml.Node, size int) (*yaml.Node, error) {
	budget := 3*size + aliasAllowance
	open := map[*yaml.Node]bool{}
	var clone func(*yaml.Node) *yaml.Node
	clone = func(n *yaml.Node) *yaml.Node {
		if n.Kind == yaml.AliasNode {
			n = n.Alias
		}
		if budget--; budget < 0 || open[n] {
			budget = -1
			return nil
		}
		if n.Anchor != "" {
			open[n] = true
			defer delete(open, n)
		}
		c := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
		for i := 0; i < len(n.Content) && budget >= 0; i++ {
			c.Content = append(c.Content, clone(n.Content[i]))
		}
		return c
	}
	if root = clone(root); budget < 0 {
		return nil, errors.New("there are aliases that hold themselves or repeat too much; write them out")
	}
	return root, nil
}
