package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// entry is a key of a mapping, with its value. Changing an entry keeps its comments,
// which the parser has attached to the nodes that go away.
type entry struct {
	mapping *yaml.Node
	index   int // of the key in mapping.Content
}

func (e entry) key() *yaml.Node   { return e.mapping.Content[e.index] }
func (e entry) value() *yaml.Node { return e.mapping.Content[e.index+1] }

func (e entry) isAloneInBlock() bool { return isBlock(e.mapping) && len(e.mapping.Content) == 2 }

// replaceValue writes the new value in the style of the old value.
func (e entry) replaceValue(value *yaml.Node) {
	key, old := e.key(), e.value()
	if isBlock(old) && old.Kind == yaml.SequenceNode && value.Kind == yaml.SequenceNode && len(value.Content) > 0 {
		replaceItems(old, value.Content)
		return
	}
	switch {
	case value.Kind != yaml.ScalarNode:
		value.Style |= old.Style & yaml.FlowStyle
	case value.Style == 0 && value.ShortTag() == "!!str":
		value.Style = old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle)
	}

	// The comment on the key's line belongs to the key before a block, and otherwise to the value.
	lineComment := strings.TrimSpace(key.LineComment + " " + old.LineComment)
	key.LineComment = ""
	old.LineComment = ""
	if isBlock(value) && !isFlow(e.mapping) {
		key.LineComment = lineComment
	} else {
		value.LineComment = lineComment
	}
	key.FootComment = joinLines(allComments(old), key.FootComment)
	e.mapping.Content[e.index+1] = value
}

// replaceItems gives a block list new items. An item that stays keeps its comments and its
// quotes. An item that goes takes the comments on its own lines along, but not those around it.
func replaceItems(list *yaml.Node, items []*yaml.Node) {
	next := 0 // the first of the items that may still match an old item
	var orphaned string
	for _, old := range list.Content {
		kept := slices.IndexFunc(items[next:], func(item *yaml.Node) bool { return sameData(item, old) })
		if kept < 0 {
			orphaned = joinLines(orphaned, old.HeadComment, old.FootComment)
			continue
		}
		old.HeadComment = joinLines(orphaned, old.HeadComment)
		orphaned = ""
		items[next+kept] = old
		next += kept + 1
	}
	if next < len(items) {
		items[next].HeadComment = orphaned
	} else {
		items[next-1].FootComment = joinLines(items[next-1].FootComment, orphaned)
	}
	list.Content = items
}

// remove deletes the entry and hands its comments to a neighbour.
func (e entry) remove() {
	key := e.key()
	comments := joinLines(key.HeadComment, key.LineComment, allComments(e.value()), key.FootComment)
	if strings.TrimSpace(comments) == "" { // only the blank line above the key
		comments = ""
	}
	e.mapping.Content = slices.Delete(e.mapping.Content, e.index, e.index+2)
	switch {
	case e.index < len(e.mapping.Content):
		next := e.mapping.Content[e.index]
		next.HeadComment = joinLines(comments, next.HeadComment)
	case e.index > 0:
		previous := e.mapping.Content[e.index-2]
		previous.FootComment = joinLines(previous.FootComment, comments)
	default:
		e.mapping.FootComment = joinLines(comments, e.mapping.FootComment)
	}
}

// allComments returns the comments in a tree, in the order of the file.
func allComments(n *yaml.Node) string {
	comments := []string{n.HeadComment}
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			key, value := pair[0], pair[1]
			comments = append(comments, key.HeadComment, key.LineComment, allComments(value), key.FootComment)
		}
	} else {
		for _, child := range n.Content {
			comments = append(comments, allComments(child))
		}
	}
	return joinLines(append(comments, n.LineComment, n.FootComment)...)
}

// joinLines joins the texts that are not empty.
func joinLines(texts ...string) string {
	var joined string
	for _, text := range texts {
		if text != "" && joined != "" && !strings.HasSuffix(joined, "\n") {
			joined += "\n"
		}
		joined += text
	}
	return joined
}
