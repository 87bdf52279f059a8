package pager

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// A match is where a query starts.
type match struct{ block, line, offset int }

func (m match) compare(other match) int {
	return cmp.Or(cmp.Compare(m.block, other.block), cmp.Compare(m.line, other.line), cmp.Compare(m.offset, other.offset))
}

// search is the state of a search for plain text. Case counts only if the query has a capital.
type search struct {
	query    string
	backward bool
	// current is the match that the user is at, if number is not 0. It is the number-th of total.
	current       match
	number, total int
}

// foldCase lowers the letters that keep their length by that, so that offsets hold.
func foldCase(text string) string {
	return strings.Map(func(r rune) rune {
		lower := unicode.ToLower(r)
		if utf8.RuneLen(lower) != utf8.RuneLen(r) {
			return r
		}
		return lower
	}, text)
}

// findIn returns the offsets at which a query is in a line.
func findIn(line, query string) []int {
	if query == foldCase(query) {
		line = foldCase(line)
	}
	var offsets []int
	for from := 0; query != ""; {
		skipped := strings.Index(line[from:], query)
		if skipped < 0 {
			break
		}
		offsets = append(offsets, from+skipped)
		from += skipped + len(query)
	}
	return offsets
}

// matches returns all the matches of a query, in order. Syntax colour would take most of
// the time, so the entries are drawn without it.
func (t *transcript) matches(query string) []match {
	undecorated := t.style.Undecorated()
	var all []match
	for index, b := range t.blocks {
		if b.texts == nil && b.Draw != nil {
			for _, line := range b.Draw(undecorated, t.width) {
				b.texts = append(b.texts, paint.ParsePainted(line).Text)
			}
		}
		for line, text := range b.texts {
			for _, offset := range findIn(text, query) {
				all = append(all, match{block: index, line: line, offset: offset})
			}
		}
	}
	return all
}

func (t *transcript) placeOf(m match) Place {
	p := Place{Block: m.block, Line: m.line}
	if m.line < t.Lines(m.block) {
		p.Row = sort.SearchInts(t.line(m.block, m.line).ends, m.offset+1)
	}
	p, _ = Settle(t, p)
	return p
}

// findNext goes to the next match, or the one before. It starts from the current match
// if that is in view, and else from the view. After the last match comes the first.
func (p *Pager) findNext(backward bool) {
	s := &p.search
	window := p.window()
	if s.query == "" || len(window) == 0 {
		return
	}
	all := p.text.matches(s.query)
	if len(all) == 0 {
		s.number = 0
		p.message = "Not found: " + render.Line(s.query, 40)
		return
	}

	top := window[0]
	bottom := window[len(window)-1]
	from := match{top.Block, top.Line, p.text.line(top.Block, top.Line).rowStart(top.Row)}
	if backward {
		from = match{bottom.Block, bottom.Line, p.text.line(bottom.Block, bottom.Line).ends[bottom.Row]}
	}
	if s.number > 0 && slices.Contains(window, p.text.placeOf(s.current)) {
		from = s.current
		if !backward {
			from.offset++
		}
	}
	index, _ := slices.BinarySearchFunc(all, from, match.compare)
	if backward {
		index--
	}
	index = (index + len(all)) % len(all)
	s.current = all[index]
	s.number = index + 1
	s.total = len(all)

	found := p.text.placeOf(s.current)
	if !slices.Contains(window, found) {
		p.scrollTo(Move(&p.text, found, -p.bodyRows()/3))
	}
	p.following = false
}

// marks returns the matches in a line that is in view.
func (s *search) marks(query string, at Place, text string) []paint.Match {
	var marks []paint.Match
	for _, offset := range findIn(text, query) {
		current := s.number > 0 && query == s.query && s.current == match{at.Block, at.Line, offset}
		marks = append(marks, paint.Match{Start: offset, End: offset + len(query), Current: current})
	}
	return marks
}

func (s *search) summary() string {
	if s.number == 0 {
		return ""
	}
	return fmt.Sprintf("%s: %d of %d", render.Line(s.query, 20), s.number, s.total)
}
