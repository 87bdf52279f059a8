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
	unknown quoting = iota
	bare
	single
	double // or in a here-document
	comment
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
	// refusal says where it is, if no value is safe there.
	refusal string
}

func (p position) refusing(where string) position {
	p.refusal = where
	return p
}

func (p position) number() position {
	p.numeric = true
	return p
}

// surveyor finds the positions of marks. One that it passes over stays unknown.
type surveyor struct {
	source    string
	positions map[int]position
	rewrites  []rewrite
}

// survey reads a command as bash does, since that is sh on some systems.
func survey(marked string) (*surveyor, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(marked), "")
	if err != nil {
		return nil, fmt.Errorf("the manifest's command is not valid shell, so its values cannot be placed: %w", err)
	}
	s := &surveyor{source: marked, positions: map[int]position{}}
	s.visit(file, position{quoting: bare})
	return s, nil
}

func (s *surveyor) note(text string, at position) {
	_, numbers := split(text)
	for _, n := range numbers {
		s.positions[n] = at
	}
}

func (s *surveyor) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	return s.source[min(int(node.Pos().Offset()), end):end]
}

func (s *surveyor) visit(node syntax.Node, at position) {
	switch node := node.(type) {
	case *syntax.Comment:
		s.note(node.Text, position{quoting: comment})
	case *syntax.Word:
		s.parts(node.Parts, at)
	case *syntax.CallExpr:
		s.call(node, at)
	case *syntax.Redirect:
		s.redirect(node, at)
	case *syntax.Assign:
		s.children(node, at, node.Index)
	case *syntax.ArrayElem:
		s.children(node, at, node.Index)
	case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		s.children(node, at.number(), nil)
	case *syntax.BinaryTest:
		at.numeric = at.numeric || slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, node.Op)
		s.children(node, at, nil)
	case *syntax.UnaryTest:
		if node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar {
			at = at.refusing("as the name of a variable")
		}
		s.children(node, at, nil)
	case *syntax.DeclClause:
		if slices.ContainsFunc(node.Args, func(a *syntax.Assign) bool { return a.Name == nil }) {
			at = at.refusing("in a declaration with options or a computed name")
		}
		s.children(node, at, nil)
	default:
		s.children(node, at, nil)
	}
}

// children visits those of a node, of which one may be an array's index.
func (s *surveyor) children(parent syntax.Node, at position, index syntax.Node) {
	syntax.Walk(parent, func(node syntax.Node) bool {
		switch node {
		case parent, nil:
			return true
		case index:
			s.visit(node, at.number())
		default:
			s.visit(node, at)
		}
		return false
	})
}

func (s *surveyor) parts(parts []syntax.WordPart, outer position) {
	for _, part := range parts {
		at := outer
		switch part := part.(type) {
		case *syntax.Lit:
			s.note(part.Value, at)
		case *syntax.SglQuoted:
			if at.quoting = single; part.Dollar || at.inDefault {
				at = at.refusing("in $'...', or in single quotes within ${...}")
			}
			s.note(part.Value, at)
		case *syntax.DblQuoted:
			at.quoting = double
			s.parts(part.Parts, at)
		case *syntax.CmdSubst:
			if part.Backquotes && strings.Contains(s.text(part), `\`) {
				at = at.refusing("in backquotes that hold a backslash")
			}
			s.children(part, position{quoting: bare, numeric: at.numeric, refusal: at.refusal}, nil)
		case *syntax.ProcSubst:
			s.children(part, at, nil)
		case *syntax.ArithmExp:
			s.children(part, at.number(), nil)
		case *syntax.ParamExp:
			defaults := []syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AlternateUnset, syntax.AlternateUnsetOrNull}
			if at.inDefault = true; part.Exp == nil || !slices.Contains(defaults, part.Exp.Op) {
				at = at.refusing("in a ${...} other than ${name:-value}")
			}
			s.children(part, at, part.Index)
		}
	}
}

func (s *surveyor) call(call *syntax.CallExpr, outer position) {
	for _, assignment := range call.Assigns {
		s.visit(assignment, outer)
	}
	script := scriptOf(call.Args)
	for i, word := range call.Args {
		at, text := outer, s.text(word)
		switch quoted, isQuoted := word.Parts[0].(*syntax.SglQuoted); {
		case i == 0:
			at.program = isOneValue(text)
		case call.Args[0].Lit() == "eval" || call.Args[0].Lit() == "trap":
			at = at.refusing("in the code of " + call.Args[0].Lit())
		case word != script || !strings.Contains(text, markStart) || isOneValue(text):
		case isQuoted && len(word.Parts) == 1 && !quoted.Dollar && at.refusal == "" && !at.numeric:
			s.rewrites = append(s.rewrites, rewrite{start: word.Pos(), old: text, script: true})
			continue
		default:
			at = at.refusing("in the script of sh -c, which is not in one pair of single quotes")
		}
		s.visit(word, at)
	}
}

func isOneValue(word string) bool {
	pieces, _ := split(strings.Trim(word, `"'`))
	return slices.Equal(pieces, []string{"", ""})
}

// scriptOf returns the word that a call gives to another shell as its command.
func scriptOf(words []*syntax.Word) *syntax.Word {
	if len(words) > 0 && (words[0].Lit() == "exec" || words[0].Lit() == "env") {
		words = words[1:]
	}
	if len(words) == 0 || !slices.Contains([]string{"sh", "bash", "dash"}, path.Base(words[0].Lit())) {
		return nil
	}
	wanted := false
	for _, word := range words[1:] {
		switch option := word.Lit(); {
		case strings.HasPrefix(option, "-"):
			wanted = wanted || !strings.HasPrefix(option, "--") && strings.Contains(option, "c")
		case wanted:
			return word
		}
	}
	return nil
}

func (s *surveyor) redirect(r *syntax.Redirect, at position) {
	switch r.Op {
	case syntax.DplIn, syntax.DplOut: // bash expands the word twice
		s.visit(r.Word, at.number())
	case syntax.Hdoc, syntax.DashHdoc:
		s.visit(r.Word, at.refusing("as the end of a here-document"))
		if r.Hdoc != nil {
			s.document(r, at)
		}
	default:
		s.visit(r.Word, at)
	}
}

// document has a quoted here-document rewritten as one that expands its values and nothing else.
func (s *surveyor) document(r *syntax.Redirect, at position) {
	const quotes, plain = `'"\`, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	delimiter, body := s.text(r.Word), r.Hdoc.Lit()
	switch name := strings.Trim(delimiter, quotes); {
	case !strings.ContainsAny(delimiter, quotes):
		at.quoting = double
		s.visit(r.Hdoc, at)
	case !strings.Contains(body, markStart):
	case name == "" || strings.Trim(name, plain) != "":
		s.visit(r.Hdoc, at.refusing("in a quoted here-document whose end is not made of letters, digits and _"))
	default:
		escaped := strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(body)
		s.rewrites = append(s.rewrites, rewrite{start: r.Word.Pos(), old: delimiter, new: name}, rewrite{start: r.Hdoc.Pos(), old: body, new: escaped})
	}
}
