package yamledit

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// location is how far a path leads into a file.
type location struct {
	// entries lead from the root down to the deepest key of the path that exists.
	entries []entry
	// missing are the elements of the path for which there is no key.
	missing []string
	// hasMerge says that a mapping on the way takes keys from another with <<.
	hasMerge bool
}

func (l location) last() entry { return l.entries[len(l.entries)-1] }

// locate tries every way to spell the path with dotted keys, and returns the one that leads furthest.
func locate(root *yaml.Node, path []string) (location, error) {
	best := location{missing: path}
	var err error
	var visit func(mapping *yaml.Node, above []entry, path []string)
	visit = func(mapping *yaml.Node, above []entry, path []string) {
		for i := 0; i < len(mapping.Content); i += 2 {
			e := entry{mapping, i}
			if e.key().Tag == "!!merge" {
				best.hasMerge = true
			}
			matched := matchedElements(e.key(), path)
			if matched == 0 {
				continue
			}
			entries := append(slices.Clip(above), e)
			rest := path[matched:]
			switch {
			case len(rest) == 0 && len(best.missing) == 0:
				err = fmt.Errorf("it is set on lines %d and %d; remove one of the two", best.last().key().Line, e.key().Line)
			case len(rest) > 0 && e.value().Kind == yaml.AliasNode:
				err = errShared
			case len(rest) < len(best.missing):
				best.entries = entries
				best.missing = rest
			}
			if len(rest) > 0 && e.value().Kind == yaml.MappingNode {
				visit(e.value(), entries, rest)
			}
		}
	}
	visit(root, nil, path)
	return best, err
}

// matchedElements returns how many elements at the start of path a key stands for.
func matchedElements(key *yaml.Node, path []string) int {
	if key.Kind != yaml.ScalarNode {
		return 0
	}
	for n := 1; n <= len(path); n++ {
		if strings.EqualFold(strings.TrimSpace(key.Value), strings.TrimSpace(strings.Join(path[:n], "."))) {
			return n
		}
	}
	return 0
}
