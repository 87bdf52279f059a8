package configfile

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// JSONTree returns valid JSON as the nodes that YAML would give, if JSON were a
// subset of it.
func JSONTree(text []byte) *yaml.Node {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	line := 1
	open := []*yaml.Node{{}} // the unclosed objects and arrays, below a holder for the result
	for {
		start := tokens.InputOffset()
		token, err := tokens.Token()
		if err != nil {
			return open[0].Content[0]
		}
		line += bytes.Count(text[start:tokens.InputOffset()], []byte("\n"))
		node := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		parent := open[len(open)-1]
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			node.Kind = yaml.MappingNode
			open = append(open, node)
		case json.Delim('['):
			node.Kind = yaml.SequenceNode
			open = append(open, node)
		case nil:
			node.Tag = "!!null"
		default:
			node.Value = fmt.Sprint(token)
		}
		if _, isText := token.(string); isText {
			node.Tag = "!!str"
		}
		parent.Content = append(parent.Content, node)
	}
}
