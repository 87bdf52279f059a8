package tmpl

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type quoting int

const (
	unknownQuoting quoting = iota
	unquoted
	singleQuoted
	doubleQuoted // A here-document counts as double quotes.
	inComment
)

// position is what the shell makes of the place where a value stands.
type position struct {
	quoting quoting
	// numeric marks arithmetic and the like, where bash runs commands that a variable holds.
	numeric bool
	// program marks a value that is the whole name of a command.
	program bool
	// inDefault marks the word of ${name:-word}.
	inDefault bool
	// refusal describes the place, if no value is safe there.
	refusal string
}

func (p position) refused(where string) position {
	p.refusal = where
	return p
}

func (p position) asNumeric() position {
	p.numeric = true
	return p
}

// locator finds the position of each marker in a command. A marker that it does not reach
// keeps unknownQuoting, and is refused.
type locator struct {
	source    string
	positions map[int]position // The key is the marker's index.
	rewrites  []rewrite
}

// locate parses a command as bash does, because sh is bash on some systems.
func locate(marked string) (*locator, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(marked), "")
	if err != nil {
		return nil, fmt.Errorf("the manifest's command is not valid shell, so its values cannot be placed: %w", err)
	}
	l := &locator{source: marked, positions: map[int]position{}}
	l.visit(file, position{quoting: unquoted})
	return l, nil
}

// record gives a position to each marker in a text.
func (l *locator) record(text string, at position) {
	_, indexes := splitAtMarkers(text)
	for _, index := range indexes {
		l.positions[index] = at
	}
}

func (l *locator) sourceOf(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(l.source))
	start := min(int(node.Pos().Offset()), end)
	return l.source[start:end]
}

func (l *locator) visit(node syntax.Node, at position) {
	switch node := node.(type) {
	case *syntax.Comment:
		l.record(node.Text, position{quoting: inComment})
	case *syntax.Word:
		l.visitParts(node.Parts, at)
	case *syntax.CallExpr:
		l.visitCall(node, at)
	case *syntax.Redirect:
		l.visitRedirect(node, at)
	case *syntax.Assign:
		l.visitChildren(node, at, node.Index)
	case *syntax.ArrayElem:
		l.visitChildren(node, at, node.Index)
	case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		l.visitChildren(node, at.asNumeric(), nil)
	case *syntax.BinaryTest:
		switch node.Op {
		case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
			at.numeric = true
		}
		l.visitChildren(node, at, nil)
	case *syntax.UnaryTest:
		if node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar {
			at.refusal = "as the name of a variable"
		}
		l.visitChildren(node, at, nil)
	case *syntax.DeclClause:
		if slices.ContainsFunc(node.Args, func(a *syntax.Assign) bool { return a.Name == nil }) {
			at.refusal = "in a declaration with options or a computed name"
		}
		l.visitChildren(node, at, nil)
	default:
		l.visitChildren(node, at, nil)
	}
}

// visitChildren visits the direct children of a node. The child that is arrayIndex, if
// any, is arithmetic.
func (l *locator) visitChildren(parent syntax.Node, at position, arrayIndex syntax.Node) {
	syntax.Walk(parent, func(node syntax.Node) bool {
		switch node {
		case parent, nil:
			return true
		case arrayIndex:
			l.visit(node, at.asNumeric())
		default:
			l.visit(node, at)
		}
		return false
	})
}

func (l *locator) visitParts(parts []syntax.WordPart, outer position) {
	for _, part := range parts {
		at := outer
		switch part := part.(type) {
		case *syntax.Lit:
			l.record(part.Value, at)
		case *syntax.SglQuoted:
			at.quoting = singleQuoted
			if part.Dollar || at.inDefault {
				at.refusal = "in $'...', or in single quotes within ${...}"
			}
			l.record(part.Value, at)
		case *syntax.DblQuoted:
			at.quoting = doubleQuoted
			l.visitParts(part.Parts, at)
		case *syntax.CmdSubst:
			if part.Backquotes && strings.Contains(l.sourceOf(part), `\`) {
				at.refusal = "in backquotes that hold a backslash"
			}
			l.visitChildren(part, position{quoting: unquoted, numeric: at.numeric, refusal: at.refusal}, nil)
		case *syntax.ProcSubst:
			l.visitChildren(part, at, nil)
		case *syntax.ArithmExp:
			l.visitChildren(part, at.asNumeric(), nil)
		case *syntax.ParamExp:
			at.inDefault = true
			if !hasDefaultWord(part) {
				at.refusal = "in a ${...} other than ${name:-value}"
			}
			l.visitChildren(part, at, part.Index)
		}
	}
}

// hasDefaultWord reports whether an expansion is ${name:-word} or ${name:+word}, with or
// without the colon.
func hasDefaultWord(param *syntax.ParamExp) bool {
	operators := []syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AlternateUnset, syntax.AlternateUnsetOrNull}
	return param.Exp != nil && slices.Contains(operators, param.Exp.Op)
}

func (l *locator) visitCall(call *syntax.CallExpr, outer position) {
	for _, assignment := range call.Assigns {
		l.visit(assignment, outer)
	}
	if len(call.Args) == 0 {
		return
	}
	name := call.Args[0].Lit()
	script := innerScript(call.Args)
	for i, word := range call.Args {
		at := outer
		switch {
		case i == 0:
			at.program = isOneValue(l.sourceOf(word))
		case name == "eval" || name == "trap":
			at.refusal = "in the code of " + name
		case word == script:
			l.visitInnerScript(word, at)
			continue
		}
		l.visit(word, at)
	}
}

// visitInnerScript visits the script of "sh -c". A script that is a single value is taken
// as meant to run. In any other, the values must stay text for the inner shell too.
func (l *locator) visitInnerScript(script *syntax.Word, at position) {
	text := l.sourceOf(script)
	quoted, isQuoted := script.Parts[0].(*syntax.SglQuoted)
	inOnePairOfQuotes := isQuoted && len(script.Parts) == 1 && !quoted.Dollar
	switch {
	case !strings.Contains(text, markStart) || isOneValue(text):
		l.visit(script, at)
	case inOnePairOfQuotes && at.refusal == "" && !at.numeric:
		l.rewrites = append(l.rewrites, rewrite{start: script.Pos(), old: text, isScript: true})
	default:
		l.visit(script, at.refused("in the script of sh -c, which is not in one pair of single quotes"))
	}
}

// isOneValue reports whether a word is a marker and nothing else but quotes around it.
func isOneValue(word string) bool {
	pieces, _ := splitAtMarkers(strings.Trim(word, `"'`))
	return slices.Equal(pieces, []string{"", ""})
}

// innerScript returns the word that a call gives to another shell as its script, or nil.
func innerScript(words []*syntax.Word) *syntax.Word {
	if words[0].Lit() == "exec" || words[0].Lit() == "env" {
		words = words[1:]
	}
	if len(words) == 0 || !slices.Contains([]string{"sh", "bash", "dash"}, path.Base(words[0].Lit())) {
		return nil
	}
	sawOptionC := false
	for _, word := range words[1:] {
		option := word.Lit()
		isOption := strings.HasPrefix(option, "-")
		if !isOption && sawOptionC {
			return word
		}
		if isOption && !strings.HasPrefix(option, "--") && strings.Contains(option, "c") {
			sawOptionC = true
		}
	}
	return nil
}

func (l *locator) visitRedirect(r *syntax.Redirect, at position) {
	switch r.Op {
	case syntax.DplIn, syntax.DplOut:
		l.visit(r.Word, at.asNumeric()) // Bash expands this word twice.
	case syntax.Hdoc, syntax.DashHdoc:
		l.visit(r.Word, at.refused("as the end of a here-document"))
		if r.Hdoc != nil {
			l.visitHereDocument(r, at)
		}
	default:
		l.visit(r.Word, at)
	}
}

// visitHereDocument visits the body of a here-document. A quoted one expands nothing, so
// it is rewritten as an unquoted one in which everything but the values is escaped.
func (l *locator) visitHereDocument(r *syntax.Redirect, at position) {
	const (
		quotes    = `'"\`
		nameChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	)
	delimiter := l.sourceOf(r.Word)
	if !strings.ContainsAny(delimiter, quotes) {
		at.quoting = doubleQuoted
		l.visit(r.Hdoc, at)
		return
	}
	body := r.Hdoc.Lit()
	if !strings.Contains(body, markStart) {
		return
	}
	name := strings.Trim(delimiter, quotes)
	if name == "" || strings.Trim(name, nameChars) != "" {
		l.visit(r.Hdoc, at.refused("in a quoted here-document whose end is not made of letters, digits and _"))
		return
	}
	escaped := strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(body)
	l.rewrites = append(l.rewrites,
		rewrite{start: r.Word.Pos(), old: delimiter, new: name},
		rewrite{start: r.Hdoc.Pos(), old: body, new: escaped})
}
