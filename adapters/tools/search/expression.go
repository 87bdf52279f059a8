package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// longInput is the size from which one run of the regexp is made cancellable.
const longInput = 64 << 10

// expression is a compiled pattern.
type expression struct {
	re *regexp.Regexp
	// resume is re after one character, which gives ^ and \b their context. It is
	// set only if matches may span lines.
	resume   *regexp.Regexp
	literals literals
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
		return nil, fmt.Errorf(`%w. The syntax is RE2, without lookaround or backreferences; put \ before a literal ( ) [ { . * + ? or |`, err)
	}
	if !multiline && names(tree, '\n') {
		return nil, errors.New("the pattern holds a newline, which no single line does; set multiline")
	}
	e := &expression{literals: newLiterals(tree), keepCR: names(tree, '\r')}
	e.beyondASCII = utf8.RuneCountInString(pattern) < len(pattern)
	if e.re, err = regexp.Compile(tree.String()); err == nil && multiline {
		e.resume, err = regexp.Compile("(?s:.)(?:" + tree.String() + ")")
	}
	return e, err
}

// names reports whether the pattern has r in a literal.
func names(re *syntax.Regexp, r rune) bool {
	if re.Op == syntax.OpLiteral {
		return slices.Contains(re.Rune, r)
	}
	return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return names(sub, r) })
}

func (e *expression) multiline() bool { return e.resume != nil }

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
	return locate(ctx, e.re, line) != nil
}

// nextSpan returns the first match in content that starts at or after from.
func (e *expression) nextSpan(ctx context.Context, content []byte, from int) (start, end int, ok bool) {
	re := e.re
	if from > 0 {
		_, size := utf8.DecodeLastRune(content[:from])
		re, from = e.resume, from-size
	}
	span := locate(ctx, re, content[from:])
	if span == nil {
		return 0, 0, false
	}
	start, end = from+span[0], from+span[1]
	if re == e.resume {
		_, size := utf8.DecodeRune(content[start:])
		start += size
	}
	return start, end, true
}

// locate is FindIndex, but its answer is void once ctx has ended.
func locate(ctx context.Context, re *regexp.Regexp, content []byte) []int {
	if len(content) < longInput {
		return re.FindIndex(content)
	}
	return re.FindReaderIndex(cancellable{ctx, bytes.NewReader(content)})
}

type cancellable struct {
	ctx   context.Context
	runes *bytes.Reader
}

func (c cancellable) ReadRune() (rune, int, error) {
	if c.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return c.runes.ReadRune()
}
