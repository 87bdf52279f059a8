package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

// json reads a JSON file by its own rules, which are not a subset of YAML's.
func (p *parser) json(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return p.fail(1+bytes.Count(text[:max(0, syntax.Offset-1)], []byte("\n")), "this is not valid JSON: %v", syntax)
	}
	if filepath.Base(filepath.Dir(p.path)) == claudeDir {
		return p.claude(treeOf(text))
	}
	return p.section(treeOf(text), "")
}

// treeOf returns valid JSON as the nodes that YAML would give.
func treeOf(text []byte) *yaml.Node {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	line, open := 1, []*yaml.Node{{}}
	for {
		start := tokens.InputOffset()
		token, err := tokens.Token()
		if err != nil {
			return open[0].Content[0]
		}
		line += bytes.Count(text[start:tokens.InputOffset()], []byte("\n"))
		node, parent := &yaml.Node{Kind: yaml.ScalarNode, Line: line}, open[len(open)-1]
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			node.Kind, open = yaml.MappingNode, append(open, node)
		case json.Delim('['):
			node.Kind, open = yaml.SequenceNode, append(open, node)
		case nil:
			node.Tag = "!!null"
		default:
			node.Value = fmt.Sprint(token)
		}
		parent.Content = append(parent.Content, node)
	}
}
