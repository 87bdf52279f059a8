package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/workspace/trigram"
)

// longInput is the size from which one run of the regexp is made cancellable.
const longInput = 64 << 10

// expression is a compiled pattern.
type expression struct {
	re *regexp.Regexp
	// afterRune matches any one character and then re. A search that resumes inside a text
	// starts one character early with it, so that ^ and \b see what precedes the match.
	afterRune *regexp.Regexp
	// multiline is set if matches may span lines.
	multiline bool
	literals  literals
	// program is for the workers' automata, and trigrams for the index's filters.
	program  *syntax.Prog
	trigrams trigram.Query
	// keepCR is set if the pattern names a CR. Otherwise CRLF counts as LF.
	keepCR bool
	// beyondASCII is set if the pattern has a character that other encodings store differently.
	beyondASCII bool
}

func compile(pattern string, ignoreCase, multiline bool) (*expression, error) {
	if pattern == "" {
		return nil, errors.New("the pattern is empty; ^ matches every line")
	}
	flags := syntax.Perl &^ syntax.OneLine
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	if multiline {
		flags |= syntax.DotNL
	}
	tree, err := syntax.Parse(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%w. The syntax is RE2, without lookaround or backreferences; "+
			`put \ before a literal ( ) [ { . * + ? or |`, err)
	}
	if !multiline && hasLiteralRune(tree, '\n') {
		return nil, errors.New("the pattern holds a newline, which no single line does; set multiline")
	}
	sets := requiredSets(tree)
	e := &expression{
		multiline:   multiline,
		literals:    newLiterals(sets),
		program:     compileProgram(tree),
		keepCR:      hasLiteralRune(tree, '\r'),
		beyondASCII: utf8.RuneCountInString(pattern) < len(pattern),
	}
	e.trigrams.WantsNotUTF8 = e.beyondASCII
	for _, set := range sets {
		e.trigrams.Require(set.texts, len(set.wideCases) > 0)
	}
	if texts := spellings(tree); len(texts) > 1 {
		e.trigrams.Require(texts, false)
	}
	e.re, err = regexp.Compile(tree.String())
	if err == nil {
		e.afterRune, err = regexp.Compile("(?s:.)(?:" + tree.String() + ")")
	}
	return e, err
}

// hasLiteralRune reports whether the pattern has r in a literal.
func hasLiteralRune(re *syntax.Regexp, r rune) bool {
	if re.Op == syntax.OpLiteral {
		return slices.Contains(re.Rune, r)
	}
	return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return hasLiteralRune(sub, r) })
}

// body returns a line without its ending.
func (e *expression) body(line []byte) []byte {
	line = bytes.TrimSuffix(line, []byte("\n"))
	if e.keepCR {
		return line
	}
	return bytes.TrimSuffix(line, []byte("\r"))
}

func (e *expression) matchesLine(ctx context.Context, line []byte) bool {
	if len(line) < longInput {
		return e.re.Match(line)
	}
	return findIndex(ctx, e.re, line) != nil
}

// nextSpan returns the first match in content that starts at or after from.
func (e *expression) nextSpan(ctx context.Context, content []byte, from int) (start, end int, ok bool) {
	re := e.re
	if from > 0 {
		_, size := utf8.DecodeLastRune(content[:from])
		re = e.afterRune
		from -= size
	}
	span := findIndex(ctx, re, content[from:])
	if span == nil {
		return 0, 0, false
	}
	start, end = from+span[0], from+span[1]
	if re == e.afterRune {
		_, size := utf8.DecodeRune(content[start:])
		start += size
	}
	return start, end, true
}

// spans yields the start and end of each match in content.
func (e *expression) spans(ctx context.Context, content []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for from := 0; from < len(content) && ctx.Err() == nil; {
			start, end, ok := e.nextSpan(ctx, content, from)
			if !ok || !yield(start, end) {
				return
			}
			from = end
			if start == end { // step past an empty match
				_, size := utf8.DecodeRune(content[end:])
				from += size
			}
		}
	}
}

// findIndex is Regexp.FindIndex that stops early when ctx ends. Its answer then means nothing.
func findIndex(ctx context.Context, re *regexp.Regexp, content []byte) []int {
	if len(content) < longInput {
		return re.FindIndex(content)
	}
	return re.FindReaderIndex(cancellableReader{ctx, bytes.NewReader(content)})
}

// cancellableReader pretends that its text has ended once ctx has.
type cancellableReader struct {
	ctx   context.Context
	runes *bytes.Reader
}

func (c cancellableReader) ReadRune() (rune, int, error) {
	if c.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return c.runes.ReadRune()
}
