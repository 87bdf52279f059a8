package analysis

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mayBeMisread looks for what the parser reads differently from bash: a line
// continuation inside an operator or at the end of a comment, and a comment
// that starts in the middle of a word.
func mayBeMisread(text string, stmts []*syntax.Stmt) bool {
	if containsAny(text, "$\\\n", "<\\\n", ">\\\n") {
		return true
	}
	if !strings.Contains(text, "#") {
		return false
	}
	inWord := wordBytes(len(text), stmts)
	for i := 0; i < len(text); i++ {
		if text[i] != '#' || inWord[i] {
			continue
		}
		comment, _, _ := strings.Cut(text[i:], "\n")
		before := strings.TrimSuffix(text[:i], "\\\n")
		startsInsideWord := before != "" && strings.IndexByte(" \t\n;&|(", before[len(before)-1]) < 0
		if startsInsideWord || strings.HasSuffix(comment, `\`) {
			return true
		}
		i += len(comment)
	}
	return false
}

// wordBytes marks the places where the parser takes a # as text or as an operator.
func wordBytes(size int, stmts []*syntax.Stmt) []bool {
	marks := make([]bool, size)
	mark := func(start, end uint) {
		for i := start; i < min(end, uint(size)); i++ {
			marks[i] = true
		}
	}
	depth := 0
	visit := func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil:
			depth--
			return true
		case *syntax.Lit, *syntax.SglQuoted:
			mark(n.Pos().Offset(), n.End().Offset())
		case *syntax.ParamExp: // ${#a}, ${a##b} and ${a[0]##b}
			if n.Param != nil {
				mark(n.Pos().Offset(), min(n.Param.End().Offset()+2, n.End().Offset()))
			}
			if n.Index != nil {
				mark(n.Index.End().Offset(), min(n.Index.End().Offset()+3, n.End().Offset()))
			}
		}
		if depth > 4*maxDepth {
			return false
		}
		depth++
		return true
	}
	for _, stmt := range stmts {
		syntax.Walk(stmt, visit)
	}
	return marks
}
