// Package yamledit changes one key of a YAML file and keeps every other byte.
// It splices the text, then reads the result back and refuses it unless it holds
// the old data with that one change.
//
// Keys match in any letter case, and one key may join several elements of a path
// with dots. An element is never split.
package yamledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Set returns text with the value at path, adding the keys that are missing.
func Set(text []byte, path []string, value *yaml.Node) ([]byte, error) {
	return change(text, path, func(s *source, at place) ([][]splice, error) {
		value, err := normalize(value)
		if err != nil {
			return nil, err
		}
		if len(at.rest) == 0 {
			return s.set(at.route, value), nil
		}
		return s.add(at, value)
	})
}

// Unset returns text without the key at path, and without the block mappings that
// held nothing else. Comments stay. A key that is not there is no error.
func Unset(text []byte, path []string) ([]byte, error) {
	return change(text, path, func(s *source, at place) ([][]splice, error) {
		if at.merges {
			return nil, errShared
		}
		if len(at.rest) > 0 {
			return [][]splice{nil}, nil
		}
		return s.unset(at.route), nil
	})
}

var (
	errShared = errors.New("it may be shared through an anchor, an alias or a << merge; edit the file by hand")
	errLayout = errors.New("that would change other values too, as anchors and unusual layouts can; edit the file by hand")
)

// change applies the first of a plan's alternatives that yields the data that
// the plan has left in source.want.
func change(text []byte, path []string, plan func(*source, place) ([][]splice, error)) (result []byte, err error) {
	if len(path) == 0 || slices.Contains(path, "") {
		return nil, errors.New("a key is empty; name the one to change")
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot change %q: %w", strings.Join(path, "."), err)
		}
	}()
	s, err := read(text)
	if err != nil {
		return nil, err
	}
	at, err := locate(s.root, path)
	if err != nil {
		return nil, err
	}
	alternatives, err := plan(s, at)
	if err != nil {
		return nil, err
	}
	for _, splices := range alternatives {
		for _, result := range s.apply(splices) {
			if got, err := read(result); err == nil && equal(got.want, s.want) {
				return result, nil
			}
		}
	}
	return nil, errLayout
}
