// Package yamledit changes one key of a YAML file. It parses the file into a yaml.Node,
// changes the tree and writes the tree out again. Comments, the order of keys, the encoding
// and the line ends stay; spacing and the blank lines inside a section may not. A change is
// refused if it would lose a comment, or if the result would not read back as the old data
// with that one change.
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

var (
	errShared = errors.New("it may be shared through an anchor, an alias or a << merge; edit the file by hand")
	errLayout = errors.New("that would change other values too, as anchors and unusual layouts can; edit the file by hand")
)

// Set returns text with the value at path, adding the keys that are missing.
func Set(text []byte, path []string, value *yaml.Node) ([]byte, error) {
	return change(text, path, func(root *yaml.Node) error { return set(root, path, value) })
}

// Unset returns text without the key at path, and without the block mappings that
// held nothing else. Comments stay. A key that is not there is no error.
func Unset(text []byte, path []string) ([]byte, error) {
	return change(text, path, func(root *yaml.Node) error { return unset(root, path) })
}

func change(text []byte, path []string, edit func(root *yaml.Node) error) ([]byte, error) {
	if len(path) == 0 || slices.Contains(path, "") {
		return nil, errors.New("a key is empty; name the one to change")
	}
	result, err := rewrite(text, edit)
	if err != nil {
		return nil, fmt.Errorf("cannot change %q: %w", strings.Join(path, "."), err)
	}
	return result, nil
}

// rewrite makes the edit twice: in the file's tree, and in a copy without aliases, where
// the edit can reach no other value. The copy is what the result must read back as.
func rewrite(text []byte, edit func(root *yaml.Node) error) ([]byte, error) {
	f, err := parseFile(text)
	if err != nil {
		return nil, err
	}
	before, err := copyData(f.root, len(text))
	if err != nil {
		return nil, err
	}
	want, _ := copyData(f.root, len(text)) // as it has just succeeded
	if err := edit(f.root); err != nil {
		return nil, err
	}
	if err := edit(want); err != nil {
		return nil, err
	}
	if sameData(before, want) {
		return text, nil
	}
	result, err := f.encode()
	if err != nil {
		return nil, err
	}
	written, err := parseFile(result)
	if err != nil {
		return nil, errLayout
	}
	got, err := copyData(written.root, len(result))
	if err != nil || !sameData(got, want) {
		return nil, errLayout
	}
	return result, nil
}

func set(root *yaml.Node, path []string, value *yaml.Node) error {
	found, err := locate(root, path)
	if err != nil {
		return err
	}
	value, err = copyValue(value)
	if err != nil {
		return err
	}
	if len(found.missing) == 0 {
		found.last().replaceValue(value)
		return nil
	}
	parent := root
	if len(found.entries) > 0 {
		parent = found.last().value()
	}
	keys := found.missing
	switch {
	case found.hasMerge:
		return errShared
	case parent.ShortTag() == "!!null":
		found.last().replaceValue(nest(keys, value))
		return nil
	case parent.Kind != yaml.MappingNode:
		return fmt.Errorf("line %d has a value where `name: value` lines are needed; remove it first", parent.Line)
	case parent == root && len(keys) == 2 && hasDottedKeys(root, keys[0]):
		keys = []string{strings.Join(keys, ".")}
	}
	parent.Content = append(parent.Content, nest(keys, value).Content...)
	return nil
}

func unset(root *yaml.Node, path []string) error {
	found, err := locate(root, path)
	switch {
	case err != nil:
		return err
	case found.hasMerge:
		return errShared
	case len(found.missing) > 0:
		return nil
	}
	for len(found.entries) > 1 && found.last().isAloneInBlock() {
		found.entries = found.entries[:len(found.entries)-1]
	}
	found.last().remove()
	return nil
}

// hasDottedKeys reports whether the file writes a section's keys as "section.key".
func hasDottedKeys(root *yaml.Node, section string) bool {
	for pair := range slices.Chunk(root.Content, 2) {
		first, _, dotted := strings.Cut(pair[0].Value, ".")
		if dotted && strings.EqualFold(first, section) {
			return true
		}
	}
	return false
}
