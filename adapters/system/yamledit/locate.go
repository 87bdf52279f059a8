package yamledit

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// entry is a key with its value.
type entry struct {
	parent *yaml.Node
	index  int
}

func (e entry) key() *yaml.Node   { return e.parent.Content[e.index] }
func (e entry) value() *yaml.Node { return e.parent.Content[e.index+1] }

func lastEntry(parent *yaml.Node) entry { return entry{parent, len(parent.Content) - 2} }

// route is the entries from the root down to a value.
type route []entry

// in returns the value at the end of the route, in the tree or in a copy of it.
func (r route) in(root *yaml.Node) *yaml.Node {
	for _, e := range r {
		root = root.Content[e.index+1]
	}
	return root
}

// place is how far a path leads.
type place struct {
	route route
	// rest are the elements for which there is no key.
	rest []string
	// merges says that a mapping on the way takes keys from another.
	merges bool
}

func locate(root *yaml.Node, path []string) (place, error) {
	best := place{rest: path}
	var err error
	var visit func(node *yaml.Node, before route, rest []string)
	visit = func(node *yaml.Node, before route, rest []string) {
		for i := 0; i < len(node.Content); i += 2 {
			e := entry{node, i}
			best.merges = best.merges || e.key().Tag == "!!merge"
			covered := covers(e.key(), rest)
			if covered == 0 {
				continue
			}
			here, left := append(slices.Clip(before), e), rest[covered:]
			switch {
			case len(left) == 0 && len(best.rest) == 0:
				err = fmt.Errorf("it is set on lines %d and %d; remove one of the two", best.route[len(best.route)-1].key().Line, e.key().Line)
			case len(left) > 0 && e.value().Kind == yaml.AliasNode:
				err = errShared
			case len(left) < len(best.rest):
				best.route, best.rest = here, left
			}
			if len(left) > 0 && e.value().Kind == yaml.MappingNode {
				visit(e.value(), here, left)
			}
		}
	}
	visit(root, nil, path)
	return best, err
}

// covers returns how many elements of path a key stands for.
func covers(key *yaml.Node, path []string) int {
	for n := 1; n <= len(path) && key.Kind == yaml.ScalarNode; n++ {
		if strings.EqualFold(strings.TrimSpace(key.Value), strings.TrimSpace(strings.Join(path[:n], "."))) {
			return n
		}
	}
	return 0
}
