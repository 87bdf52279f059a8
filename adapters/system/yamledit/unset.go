package yamledit

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

func (s *source) unset(r route) [][]splice {
	e := r[len(r)-1]
	for len(r) > 1 && isBlock(e.parent) && len(e.parent.Content) == 2 {
		r = r[:len(r)-1]
		e = r[len(r)-1]
	}
	want := r[:len(r)-1].in(s.want)
	want.Content = slices.Delete(want.Content, e.index, e.index+2)
	if isFlow(e.parent) {
		return [][]splice{s.eraseInFlow(e)}
	}
	return [][]splice{s.erase(e)}
}

// erase removes an entry of a block mapping, but not the comments around its keys.
func (s *source) erase(e entry) []splice {
	switch key, value := s.start(e.key()), e.value(); {
	case isBlock(value):
		return append(s.eraseChildren(value), s.cut(key, s.afterKey(e)))
	case isBlockScalar(value):
		header := s.content(value)
		return []splice{s.cut(key, s.skip(header, "|>+-123456789")), {from: s.nextLine(header), to: s.nextLine(s.end(value))}}
	default:
		return []splice{s.cut(key, s.entryEnd(e))}
	}
}

func (s *source) eraseChildren(n *yaml.Node) (splices []splice) {
	if n.Kind == yaml.SequenceNode {
		return s.itemLines(n)
	}
	for i := 0; i < len(n.Content); i += 2 {
		splices = append(splices, s.erase(entry{n, i})...)
	}
	return splices
}

// itemLines returns, for each item of a block list, the removal of its lines.
func (s *source) itemLines(list *yaml.Node) (splices []splice) {
	dash := s.content(list)
	for _, item := range list.Content {
		end := s.nextLine(s.end(item))
		splices = append(splices, splice{from: s.lineStart(dash), to: end})
		dash = s.token(end)
	}
	return splices
}

// eraseInFlow removes an entry with the comma after it, or else the one before.
func (s *source) eraseInFlow(e entry) []splice {
	from, to := s.start(e.key()), s.entryEnd(e)
	switch comma := s.token(to); {
	case s.has(comma, ",") && comma == s.skip(to, " \t"):
		return []splice{s.cut(from, comma+1)}
	case s.has(comma, ","):
		return []splice{s.cut(from, to), {from: comma, to: comma + 1}}
	case e.index == 0:
		return []splice{s.cut(from, to)}
	}
	comma := s.token(s.entryEnd(entry{e.parent, e.index - 2}))
	if comma+1 > from || s.skip(comma+1, " \t") == from {
		return []splice{{from: comma, to: to}}
	}
	return []splice{{from: comma, to: comma + 1}, s.cut(from, to)}
}

// cut removes text with the space after it, and its lines if nothing else is on them.
func (s *source) cut(from, to int) splice {
	start := s.lineStart(from)
	if to = s.skip(to, " \t"); s.skip(start, " \t") == from && s.has(to, "\r\n") {
		return splice{from: start, to: s.nextLine(to)}
	}
	return splice{from: from, to: to}
}
