package search

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxLiterals bounds the passes over a file, as each literal takes one.
const maxLiterals = 32

// literals are strings of which every match holds at least one. Looking for them
// is many times faster than running the regexp.
type literals struct {
	needles []needle
	// folded means that they are in ASCII lower case, as the haystack must be.
	folded bool
}

func newLiterals(re *syntax.Regexp) literals {
	set := required(re)
	l := literals{folded: set.folded}
	for _, s := range slices.Concat(set.texts, set.rarely) {
		text := []byte(s)
		if l.folded {
			text = lowerASCII(nil, text)
		}
		l.needles = append(l.needles, newNeedle(text))
	}
	return l
}

// choice is a candidate for a pattern's literals. Without texts it is useless.
type choice struct {
	texts []string
	// rarely holds the other cases of k and s, which lie outside ASCII.
	rarely []string
	folded bool
}

// worth estimates how few lines the choice lets through.
func (c choice) worth() int {
	if len(c.texts) == 0 {
		return 0
	}
	shortest := len(slices.MinFunc(c.texts, func(a, b string) int { return len(a) - len(b) }))
	return (shortest+1)*maxLiterals - len(c.texts)
}

func better(a, b choice) choice {
	if b.worth() > a.worth() {
		return b
	}
	return a
}

func required(re *syntax.Regexp) choice {
	var c choice
	switch re.Op {
	case syntax.OpLiteral:
		return inLiteral(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			c = better(c, required(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			s := required(sub)
			c = choice{append(c.texts, s.texts...), append(c.rarely, s.rarely...), c.folded || s.folded}
			if len(s.texts) == 0 || len(c.texts) > maxLiterals {
				return choice{}
			}
		}
		slices.Sort(c.rarely)
		c.rarely = slices.Compact(c.rarely)
	}
	return c
}

// inLiteral returns the best stretch of a literal that a search for bytes can find.
func inLiteral(runes []rune, foldCase bool) choice {
	var best choice
	start := 0
	for i, r := range runes {
		switch {
		case r == utf8.RuneError || !utf8.ValidRune(r): // U+FFFD matches any invalid byte
		case foldCase && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r:
			best = better(best, choice{texts: cases(r), folded: true})
		default:
			continue
		}
		best, start = better(best, stretch(runes[start:i], foldCase)), i+1
	}
	return better(best, stretch(runes[start:], foldCase))
}

func stretch(runes []rune, foldCase bool) choice {
	if len(runes) == 0 {
		return choice{}
	}
	c := choice{texts: []string{string(runes)}, folded: foldCase}
	if !foldCase {
		return c
	}
	for _, r := range runes {
		for _, other := range cases(r)[1:] {
			if len(other) > 1 && !slices.Contains(c.rarely, other) {
				c.rarely = append(c.rarely, other)
			}
		}
	}
	return c
}

// cases returns r, then its other cases.
func cases(r rune) []string {
	all := []string{string(r)}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		all = append(all, string(other))
	}
	return all
}
