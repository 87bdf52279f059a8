package yamledit

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// normalize returns a copy of a caller's value in which every scalar takes one line.
func normalize(value *yaml.Node) (*yaml.Node, error) {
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
	if value, err = expand(value, len(written)); err == nil {
		flatten(value)
	}
	return value, err
}

func flatten(n *yaml.Node) {
	switch {
	case n.Kind != yaml.ScalarNode:
	case n.Value == "" && n.ShortTag() == "!!null":
		n.Value = "null"
	case isBlockScalar(n) || strings.ContainsAny(n.Value, "\r\n\u0085\u2028\u2029"):
		n.Style = yaml.DoubleQuotedStyle
	default:
		n.Tag = n.ShortTag()
	}
	for _, child := range n.Content {
		flatten(child)
	}
}

// encode gives "" for what cannot be written, which then fails the check of the result.
func encode(n *yaml.Node, unit int) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(unit)
	if encoder.Encode(n) != nil || encoder.Close() != nil {
		return ""
	}
	return text.String()
}

// inline writes a value on one line, fit for a flow collection if inFlow is set.
func inline(value *yaml.Node, inFlow bool) string {
	if !inFlow && value.Kind == yaml.ScalarNode {
		return strings.TrimPrefix(strings.TrimSuffix(encode(mapping(word("k"), value), 2), "\n"), "k: ")
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{value}}
	return strings.TrimPrefix(strings.TrimSuffix(encode(list, 2), "]\n"), "[")
}

// block writes a list or a mapping as whole lines.
func (s *source) block(n *yaml.Node, indent int) string {
	var text strings.Builder
	for line := range strings.Lines(encode(n, s.unit())) {
		text.WriteString(strings.Repeat(" ", indent) + line)
	}
	return text.String()
}

// unit returns the file's step of indentation.
func (s *source) unit() int {
	for i := 0; i < len(s.root.Content); i += 2 {
		if e := (entry{s.root, i}); isBlock(e.value()) {
			if unit := s.indent(s.content(e.value())) - s.indent(s.start(e.key())); unit > 0 {
				return unit
			}
		}
	}
	return 2
}
