package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/yamledit"
	"github.com/luc-harness/luc/api"
)

// Edit returns a file with one setting changed, or without values removed. Comments
// and the order of keys stay.
func Edit(path string, text []byte, name string, values []string) ([]byte, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	k, known := lookup(name)
	if len(values) == 0 {
		if !known { // so that a misspelt one can be removed
			k.path = strings.Split(name, ".")
		}
		return withFileName(path)(yamledit.Unset(text, k.path))
	}
	if !known {
		return nil, noSuchSetting(name)
	}
	node, err := k.node(values)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalidParams, "%s %v", name, err)
	}
	return withFileName(path)(yamledit.Set(text, k.path, node))
}

func withFileName(path string) func([]byte, error) ([]byte, error) {
	return func(text []byte, err error) ([]byte, error) {
		if err != nil {
			return nil, api.Errorf(api.CodeBadConfig, "%s was left as it is: %v", path, err)
		}
		return text, nil
	}
}

// node checks values and returns them as YAML.
func (k key) node(values []string) (*yaml.Node, error) {
	var list yaml.Node
	if k.item == nil && k.Type.Kind() != reflect.Slice && len(values) > 1 {
		return nil, errors.New("takes one value; put quotes around one with spaces")
	}
	if k.item == nil {
		value, err := k.parseAll(values, len(values) > 1)
		if _, isDuration := value.(time.Duration); isDuration {
			value = strings.TrimSpace(values[0]) // as it was typed
		}
		if err == nil {
			err = list.Encode(value)
		}
		return &list, err
	}
	if err := list.Encode(values); err != nil {
		return nil, err
	}
	for i, item := range list.Content {
		if mapping := new(yaml.Node); strings.HasPrefix(item.Value, "{") && yaml.Unmarshal([]byte(item.Value), mapping) == nil {
			list.Content[i] = mapping.Content[0]
		}
		if _, err := k.item(list.Content[i], ""); err != nil {
			return nil, fmt.Errorf("cannot hold that: %w", err)
		}
	}
	return &list, nil
}
