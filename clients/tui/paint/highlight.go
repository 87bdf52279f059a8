package paint

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v2"

	"github.com/luc-harness/luc/api/render"
)

const (
	maxLexerBudget = 100 * time.Millisecond
	budgetPerByte  = 10 * time.Microsecond
	// maxLexedBytes is the length of the longest line that is highlighted.
	maxLexedBytes = 1000
	maxLexerDepth = 64
)

// Code returns the lines of source text, highlighted if the language is known. The
// language is the word after a fence, or a file name.
func (s *Style) Code(language, text string) []string {
	h := s.newHighlighter(language, s.newBudget())
	var lines []string
	for line := range strings.Lines(render.Safe(strings.TrimPrefix(text, byteOrderMark))) {
		lines = append(lines, s.draw(h.line(strings.TrimSuffix(line, "\n"))))
	}
	return lines
}

// A budget is the time that a text may still spend in lexers, whose expressions can
// backtrack without end. Each byte adds some time, and lines stay plain while none is left.
type budget struct{ left, limit time.Duration }

func (s *Style) newBudget() *budget {
	return &budget{left: s.lexers.maxBudget, limit: s.lexers.maxBudget}
}

// A highlighter colours code a line at a time. A copy goes on by itself, and the
// zero value colours nothing.
type highlighter struct {
	isDiff bool
	hunk   hunk

	lexer  *lexer
	budget *budget
	// states is the lexer's stack after the last line.
	states []string
	// unclosed is the first line of a match that has not ended, such as a block comment.
	unclosed string
}

func (s *Style) newHighlighter(hint string, b *budget) highlighter {
	h := highlighter{budget: b}
	lang, known := findLanguage(hint)
	if lang.name == "diff" {
		h.isDiff = true
	} else if known && !s.plain && !s.undecorated {
		h.lexer, _ = s.lexers.get(lang) // Without a lexer, code is plain.
	}
	return h
}

func (h *highlighter) line(text string) spans {
	if h.isDiff {
		return spans{{text, h.hunk.next(text)}}.slice(0, len(text))
	}
	if h.lexer == nil {
		return spans{{text: text}}
	}
	h.budget.left = min(h.budget.limit, h.budget.left+time.Duration(len(text))*budgetPerByte)
	if h.budget.left <= 0 || len(text) > maxLexedBytes {
		return spans{{text: text}}
	}
	start := time.Now()
	roles := h.lex(text, start.Add(h.budget.left))
	h.budget.left -= time.Since(start)
	if roles == nil {
		return spans{{text: text}}
	}
	return applyRoles(text, roles)
}

// applyRoles gives each rune of a line its role. The text comes from the line and not
// from tokens, so no lexer can lose any of it.
func applyRoles(text string, roles []Role) spans {
	runes := []rune(text)
	var line spans
	start := 0
	for end := 1; end <= len(runes); end++ {
		if end == len(runes) || roles[end] != roles[start] {
			line = append(line, span{string(runes[start:end]), format{role: roles[start]}})
			start = end
		}
	}
	return line
}

// lex returns the role of each rune of a line, or nil if the lexer failed or was too slow.
//
// Many of Chroma's rules match a whole comment or string, whose end may not have arrived.
// So the lexer is given the language's closers after the line. A match that reaches into
// them is still open, and its first line is read again before the next line.
func (h *highlighter) lex(line string, deadline time.Time) (roles []Role) {
	defer func() {
		if recover() != nil { // Chroma panics when a rule fails, as by popping more states than there are.
			roles = nil
		}
	}()
	text := h.unclosed + line + "\n"
	lineStart := utf8.RuneCountInString(h.unclosed)
	lineEnd := utf8.RuneCountInString(text)
	states := h.states
	h.states = nil // After a failure, the next line starts afresh.
	h.unclosed = ""
	if len(states) == 0 || len(states) > maxLexerDepth {
		states = []string{rootState}
	}
	nextToken, progress, err := h.lexer.tokenise(text+h.closers(text), states)
	if err != nil {
		return nil
	}

	roles = make([]Role, len(progress.Text))
	matchStart, matchEnd, filled := 0, 0, 0
	for filled < lineEnd {
		token := nextToken()
		if time.Now().After(deadline) {
			return nil
		}
		startsMatch := progress.Pos != matchEnd // One match can yield several tokens.
		if token == chroma.EOF || startsMatch && matchEnd >= lineEnd {
			break
		}
		if startsMatch {
			matchStart = matchEnd
			matchEnd = progress.Pos
			filled = matchStart
		}
		if matchEnd <= lineEnd {
			states = slices.Clone(progress.Stack)
		}
		end := min(filled+utf8.RuneCountInString(token.Value), matchEnd)
		for ; filled < end; filled++ {
			roles[filled] = roleOf(token.Type)
		}
	}

	h.states = states
	switch {
	case matchEnd > lineEnd && matchStart < lineStart:
		h.unclosed = string(progress.Text[matchStart:lineStart])
	case matchEnd > lineEnd:
		h.unclosed = string(progress.Text[matchStart:lineEnd]) + "\n" // An empty line stands for the lines between.
	}
	return roles[lineStart:]
}

// closers returns the language's closers and, for a shell, the word that would end a here-document in text.
func (h *highlighter) closers(text string) string {
	_, word, _ := strings.Cut(text, "<<")
	word = strings.TrimLeft(word, `-'\ `)
	if h.lexer.name != "bash" || word == "" || !unicode.IsLetter(rune(word[0])) {
		return h.lexer.closers
	}
	return h.lexer.closers + strings.Fields(word + " .")[0]
}

func roleOf(t chroma.TokenType) Role {
	switch {
	case t.InSubCategory(chroma.String), t == chroma.CommentPreprocFile:
		return Success
	case t.InSubCategory(chroma.Number), t == chroma.KeywordConstant:
		return Warn
	case t == chroma.KeywordType, t == chroma.NameBuiltin, t == chroma.NameClass, t == chroma.NameDecorator,
		t == chroma.NameAttribute, t == chroma.NameVariable:
		return cyan
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t == chroma.NameTag, t == chroma.CommentPreproc:
		return blue
	case t.InCategory(chroma.Comment):
		return Muted
	}
	return ""
}
