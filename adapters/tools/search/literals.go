package search

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxLiterals bounds the passes over a file, as each literal takes one.
	maxLiterals = 32
	// maxSets bounds the checks of a line before the regexp runs.
	maxSets = 4
)

// literals are strings that every match of a pattern contains. Looking for them is many
// times faster than running the regexp.
type literals struct {
	// A match contains a member of each set. The first set rules out the most lines.
	sets [][]needle
}

func newLiterals(sets []literalSet) literals {
	var l literals
	for _, set := range sets {
		var needles []needle
		for _, text := range slices.Concat(set.texts, set.wideCases) {
			needles = append(needles, newNeedle(text, set.folded))
		}
		l.sets = append(l.sets, needles)
	}
	return l
}

// literalSet is a set of strings of which every match contains one. An empty set tells nothing.
type literalSet struct {
	texts []string
	// wideCases holds the other cases of k and s, which lie outside ASCII.
	wideCases []string
	folded    bool // letters match in either case
}

// score estimates how well the set rules lines out. Long strings and few of them score highest.
func (s literalSet) score() int {
	if len(s.texts) == 0 {
		return 0
	}
	shortest := len(slices.MinFunc(s.texts, func(a, b string) int { return len(a) - len(b) }))
	return (shortest+1)*maxLiterals - len(s.texts)
}

func betterSet(a, b literalSet) literalSet {
	if b.score() > a.score() {
		return b
	}
	return a
}

// requiredSets returns the best few sets for a pattern, the best first.
func requiredSets(re *syntax.Regexp) []literalSet {
	var all []literalSet
	switch re.Op {
	case syntax.OpLiteral:
		all = append(all, setOfLiteral(re.Rune, re.Flags&syntax.FoldCase != 0))
	case syntax.OpAlternate:
		all = append(all, setOfAlternatives(re.Sub))
	case syntax.OpRepeat:
		if re.Min > 0 {
			return requiredSets(re.Sub[0])
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			all = append(all, requiredSets(sub)...)
		}
	}
	all = slices.DeleteFunc(all, func(s literalSet) bool { return s.score() == 0 })
	slices.SortStableFunc(all, func(a, b literalSet) int { return b.score() - a.score() })
	return all[:min(len(all), maxSets)]
}

// setOfAlternatives joins the best set of each alternative. It is empty if an alternative has no set.
func setOfAlternatives(alternatives []*syntax.Regexp) literalSet {
	var s literalSet
	for _, re := range alternatives {
		sets := requiredSets(re)
		if len(sets) == 0 || len(s.texts)+len(sets[0].texts) > maxLiterals {
			return literalSet{}
		}
		best := sets[0]
		s.texts = append(s.texts, best.texts...)
		s.wideCases = append(s.wideCases, best.wideCases...)
		s.folded = s.folded || best.folded
	}
	slices.Sort(s.wideCases)
	s.wideCases = slices.Compact(s.wideCases)
	return s
}

// setOfLiteral returns the set for the best part of a literal that a search for bytes can find.
func setOfLiteral(runes []rune, foldCase bool) literalSet {
	var best literalSet
	start := 0
	for i, r := range runes {
		switch {
		case r == utf8.RuneError || !utf8.ValidRune(r): // U+FFFD matches any invalid byte
		case foldCase && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r:
			best = betterSet(best, literalSet{texts: caseVariants(r), folded: true})
		default:
			continue
		}
		best = betterSet(best, setOfRunes(runes[start:i], foldCase))
		start = i + 1
	}
	return betterSet(best, setOfRunes(runes[start:], foldCase))
}

func setOfRunes(runes []rune, foldCase bool) literalSet {
	if len(runes) == 0 {
		return literalSet{}
	}
	s := literalSet{texts: []string{string(runes)}, folded: foldCase}
	if !foldCase {
		return s
	}
	for _, r := range runes {
		for _, other := range caseVariants(r)[1:] {
			if len(other) > 1 && !slices.Contains(s.wideCases, other) {
				s.wideCases = append(s.wideCases, other)
			}
		}
	}
	return s
}

// spellings returns every text that a pattern matches, if it is only a few choices between literals, and else nil.
// The parser turns ErrA|ErrB into Err(A|B), and whole words rule out more files than their parts do.
func spellings(re *syntax.Regexp) []string {
	var texts []string
	switch re.Op {
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpLiteral:
		text := string(re.Rune)
		if re.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(text, utf8.RuneError) {
			return []string{text}
		}
	case syntax.OpCapture:
		return spellings(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			choices := spellings(sub)
			if choices == nil || len(texts)+len(choices) > maxLiterals {
				return nil
			}
			texts = append(texts, choices...)
		}
	case syntax.OpConcat:
		texts = []string{""}
		for _, sub := range re.Sub {
			texts = combine(texts, spellings(sub))
		}
	}
	return texts
}

// combine returns each start followed by each end, or nil if those are too many.
func combine(starts, ends []string) []string {
	if len(starts)*len(ends) > maxLiterals {
		return nil
	}
	var texts []string
	for _, start := range starts {
		for _, end := range ends {
			texts = append(texts, start+end)
		}
	}
	return texts
}

// caseVariants returns r, then its other cases.
func caseVariants(r rune) []string {
	all := []string{string(r)}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		all = append(all, string(other))
	}
	return all
}

// prefilter finds the places in one text where a pattern's literals occur.
type prefilter struct {
	literals
	haystack []byte
	found    []int // for each needle of the first set, its latest place
}

func (p *prefilter) reset(text []byte) {
	p.haystack = text
	p.found = p.found[:0]
	if len(p.sets) > 0 {
		for range p.sets[0] {
			p.found = append(p.found, -1)
		}
	}
}

// next returns the first offset at or after from where a member of the first set occurs, or the
// text's length. from must never decrease. Without literals, every offset is a candidate.
func (p *prefilter) next(from int) int {
	if len(p.sets) == 0 {
		return from
	}
	for i, n := range p.sets[0] {
		if p.found[i] < from {
			p.found[i] = n.index(p.haystack, from)
		}
	}
	return slices.Min(p.found)
}

// hasOtherSets reports whether a part of the text has a member of each later set.
func (p *prefilter) hasOtherSets(start, end int) bool {
	for i := 1; i < len(p.sets); i++ {
		if !slices.ContainsFunc(p.sets[i], func(n needle) bool { return n.index(p.haystack[:end], start) < end }) {
			return false
		}
	}
	return true
}
