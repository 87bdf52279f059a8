package yamledit

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// set plans a new value for an entry that exists.
func (s *source) set(r route, value *yaml.Node) [][]splice {
	current := r.in(s.want)
	if equal(current, value) {
		return [][]splice{nil}
	}
	*current = *value
	e := r[len(r)-1]
	old, colon := e.value(), s.afterKey(e)
	const quotes = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	if value.Kind == yaml.ScalarNode && value.Style == 0 && value.ShortTag() == "!!str" {
		value.Style = old.Style & quotes
	}
	if isBlock(old) && old.Kind == yaml.SequenceNode && value.Kind == old.Kind && len(value.Content) > 0 {
		return [][]splice{s.replaceItems(old, value.Content)}
	}
	onLines := isBlock(value) && !isFlow(old) && !isFlow(e.parent)

	// First the old value goes, and leaves a gap on the key's line.
	var splices []splice
	gap := splice{from: colon, to: colon, text: " "}
	switch {
	case isBlock(old):
		splices = s.eraseChildren(old)
	case isBlank(old) && old.Anchor == "":
		if !strings.HasSuffix(s.text[:colon], ":") { // as in {a, b}
			gap.text = ": "
		}
	case isBlockScalar(old):
		header := s.content(old)
		gap = splice{from: s.start(old), to: s.skip(header, "|>+-123456789")}
		splices = []splice{{from: s.nextLine(header), to: s.nextLine(s.end(old))}}
	default:
		gap = splice{from: s.start(old), to: s.end(old)}
	}
	if !onLines {
		gap.text += inline(value, isFlow(e.parent))
		return [][]splice{append(splices, gap)}
	}
	indent := s.indent(s.start(e.key())) + s.unit()
	if isBlock(old) && old.Kind == value.Kind {
		indent = s.indent(s.content(old))
	}
	below := s.nextLine(gap.to)
	gap.from, gap.text = len(strings.TrimRight(s.text[:gap.from], " \t")), ""
	return [][]splice{append(splices, gap, splice{below, below, s.block(value, indent)})}
}

// replaceItems leaves the items that stay in a block list where they are, with their comments.
func (s *source) replaceItems(list *yaml.Node, items []*yaml.Node) (splices []splice) {
	indent, at := s.indent(s.content(list)), 0
	insert := func(items []*yaml.Node) {
		if len(items) > 0 {
			splices = append(splices, splice{at, at, s.block(&yaml.Node{Kind: yaml.SequenceNode, Content: items}, indent)})
		}
	}
	for i, lines := range s.itemLines(list) {
		if i == 0 {
			at = lines.from
		}
		if kept := slices.IndexFunc(items, func(n *yaml.Node) bool { return equal(n, list.Content[i]) }); kept >= 0 {
			insert(items[:kept])
			items = items[kept+1:]
		} else {
			splices = append(splices, lines)
		}
		at = lines.to
	}
	insert(items)
	return splices
}

// add plans the entries that are missing between a place and its value.
func (s *source) add(at place, value *yaml.Node) ([][]splice, error) {
	parent, keys := at.route.in(s.root), at.rest
	switch {
	case at.merges:
		return nil, errShared
	case parent.ShortTag() == "!!null":
		return s.set(at.route, nested(keys, value)), nil
	case parent.Kind != yaml.MappingNode:
		return nil, fmt.Errorf("line %d has a value where `name: value` lines are needed; remove it first", parent.Line)
	case parent == s.root && len(keys) == 2 && hasDotted(parent, keys[0]):
		keys = []string{strings.Join(keys, ".")}
	}
	added, want := nested(keys, value), at.route.in(s.want)
	want.Content = append(want.Content, added.Content...)
	if isFlow(parent) {
		end, text := s.content(parent)+1, strings.TrimSuffix(strings.TrimPrefix(inline(added, true), "{"), "}")
		if len(parent.Content) > 0 {
			end, text = s.entryEnd(lastEntry(parent)), ", "+text
		}
		return [][]splice{{{end, end, text}}}, nil
	}
	if len(parent.Content) == 0 {
		return [][]splice{{{len(s.text), len(s.text), s.block(added, 0)}}}, nil
	}
	indent := s.indent(s.start(parent.Content[0]))
	end := s.nextLine(s.entryEnd(lastEntry(parent)))
	for s.has(s.skip(end, " "), "#") && s.indent(end) > indent { // these belong to the last entry
		end = s.nextLine(end)
	}
	text, afterBlanks := s.block(added, indent), max(end, s.lineStart(s.skip(end, space))) // which a |+ scalar owns
	return [][]splice{{{end, end, text}}, {{afterBlanks, afterBlanks, text}}}, nil
}

// hasDotted reports whether the file writes a section's keys as "section.key".
func hasDotted(root *yaml.Node, section string) bool {
	for pair := range slices.Chunk(root.Content, 2) {
		if first, _, dotted := strings.Cut(pair[0].Value, "."); dotted && strings.EqualFold(first, section) {
			return true
		}
	}
	return false
}
