// Package configfile reads the YAML and JSON files that describe extensions, as
// people really save them.
package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Error is a fault in a file.
type Error struct {
	Path    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message) }

// Errorf returns an *Error.
func Errorf(path string, line int, format string, args ...any) error {
	return &Error{path, max(line, 1), fmt.Sprintf(format, args...)}
}

// Parse returns a file's top node. A blank file gives an empty mapping.
func Parse(path string, data []byte) (*yaml.Node, error) {
	data = Text(data)
	if err := CheckSize(path, data); err != nil {
		return nil, err
	}
	if strings.HasSuffix(strings.ToLower(path), ".json") && len(bytes.TrimSpace(data)) > 0 {
		err := json.Unmarshal(data, new(json.RawMessage))
		if syntax, bad := errors.AsType[*json.SyntaxError](err); bad {
			line := 1 + bytes.Count(data[:max(0, syntax.Offset-1)], []byte("\n"))
			return nil, Errorf(path, line, "this is not valid JSON: %v", syntax)
		}
		return JSONTree(data), nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, yamlError(path, "this is not valid YAML: ", err)
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode, Line: 1}, nil
	}
	return document.Content[0], nil
}

// CheckSize refuses a text that may hold very many values. The parser takes
// 400 bytes for each, so a limit on the text alone allows a gigabyte.
func CheckSize(path string, data []byte) error {
	const maxValues = 250_000
	values := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", "? "} {
		values += bytes.Count(data, []byte(mark))
	}
	if values > maxValues {
		return Errorf(path, 1, "this is over the limit of 250,000 lines and items for such a file; shorten it")
	}
	return nil
}

// Decode fills a struct from a node of the file at path. Field names match in any
// letter case, and unknown fields are passed over.
func Decode(path string, node *yaml.Node, target any) error {
	normalize(node, reflect.TypeOf(target))
	if err := node.Decode(target); err != nil {
		return yamlError(path, "a value has the wrong type: ", err)
	}
	return nil
}

// Read is Parse and Decode. It returns the top node, for Line.
func Read(path string, data []byte, target any) (*yaml.Node, error) {
	root, err := Parse(path, data)
	if err == nil {
		err = Decode(path, root, target)
	}
	return root, err
}

// Line returns the line of the deepest of the nested keys that is there.
func Line(node *yaml.Node, keys ...string) int {
	for i := 0; len(keys) > 0 && i+1 < len(node.Content); i += 2 {
		if strings.EqualFold(node.Content[i].Value, keys[0]) {
			if len(keys) == 1 {
				return node.Content[i].Line
			}
			return Line(node.Content[i+1], keys[1:]...)
		}
	}
	return node.Line
}

// yamlError turns an error of the YAML library into an *Error whose message starts with what.
func yamlError(path, what string, err error) error {
	line := 1
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		cause, _, _ = strings.Cut(wrong.Errors[0], " into ") // Go's name for the type helps nobody
	}
	if _, scanErr := fmt.Sscanf(cause, "line %d:", &line); scanErr == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	return Errorf(path, line, "%s%s", what, cause)
}

// normalize gives the keys of a node the letter case of the fields that they name,
// and takes the quotes off numbers.
func normalize(node *yaml.Node, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer:
		normalize(node, t.Elem())
	case reflect.Int, reflect.Int64, reflect.Float64:
		if _, err := strconv.ParseFloat(node.Value, 64); err == nil && node.Kind == yaml.ScalarNode {
			node.Tag = ""
			node.Style = 0
		}
	case reflect.Slice, reflect.Map:
		for _, child := range node.Content {
			normalize(child, t.Elem())
		}
	case reflect.Struct:
		for field := range t.Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if options == "inline" {
				normalize(node, field.Type)
			}
			if node.Kind != yaml.MappingNode || name == "" {
				continue
			}
			for pair := range slices.Chunk(node.Content, 2) {
				key, value := pair[0], pair[1]
				if strings.EqualFold(strings.TrimSpace(key.Value), name) {
					key.Value = name
					normalize(value, field.Type)
				}
			}
		}
	}
}
