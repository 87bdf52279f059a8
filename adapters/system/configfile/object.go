package configfile

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// Object is a mapping that is passed on as JSON. Its numbers are json.Numbers with the
// digits that were written, and what YAML would take for a date stays text.
type Object map[string]any

// UnmarshalYAML takes a function and not a node, since only that form keeps the decoder's limits on aliases.
func (o *Object) UnmarshalYAML(decode func(any) error) error {
	var members map[string]value
	if err := decode(&members); err != nil {
		return err
	}
	*o = make(Object, len(members))
	for key, member := range members {
		(*o)[key] = member.plain
	}
	return nil
}

// value is any value inside an Object.
type value struct{ plain any }

func (v *value) UnmarshalYAML(decode func(any) error) error {
	var found rawNode
	if err := decode(&found); err != nil {
		return err
	}
	node := found.node
	switch {
	case node.Kind == yaml.MappingNode:
		var object Object
		err := decode(&object)
		v.plain = map[string]any(object)
		return err
	case node.Kind == yaml.SequenceNode:
		var items []*value // pointers, since the decoder would drop a null otherwise
		err := decode(&items)
		list := make([]any, len(items))
		for i, item := range items {
			if item != nil {
				list[i] = item.plain
			}
		}
		v.plain = list
		return err
	case node.Tag != "!!str" && isNumber(node.Value):
		v.plain = json.Number(node.Value)
		return nil
	case node.ShortTag() == "!!timestamp":
		v.plain = node.Value
		return nil
	}
	return decode(&v.plain)
}

// rawNode decodes to the node itself.
type rawNode struct{ node *yaml.Node }

func (n *rawNode) UnmarshalYAML(node *yaml.Node) error {
	n.node = node
	return nil
}

// isNumber reports whether text is a number as JSON writes them.
func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || '0' <= text[0] && text[0] <= '9') && json.Valid([]byte(text))
}
