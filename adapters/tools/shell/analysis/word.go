package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// piece is one part of a word, expanded.
type piece struct {
	value
	quoted   bool
	written  bool // it stands in the source, so it is not split
	computed bool // it is the result of arithmetic, so never empty
	several  bool // it can give several arguments even in quotes
}

func writtenPiece(text string, quoted bool) piece {
	return piece{value: exactly(text), quoted: quoted, written: true}
}

// text expands a word where bash neither splits it nor matches it with files.
func (a *analyzer) text(word *syntax.Word) value {
	if word == nil {
		return exactly("")
	}
	return a.concatenate(a.tilde(a.pieces(nil, word.Parts, false)))
}

// assigned is text for the right side of an assignment, where ~ also follows a colon.
func (a *analyzer) assigned(word *syntax.Word) value {
	if v := a.text(word); !strings.Contains(a.sourceOf(word), ":~") {
		return v
	}
	return value{}
}

func (a *analyzer) pieces(list []piece, parts []syntax.WordPart, quoted bool) []piece {
	if !a.enter() {
		return append(list, piece{})
	}
	defer a.leave()
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			list = a.unescape(list, p.Value, quoted)
		case *syntax.SglQuoted:
			list = append(list, singleQuoted(p))
		case *syntax.DblQuoted:
			list = a.pieces(append(list, writtenPiece("", true)), p.Parts, true)
		case *syntax.ParamExp:
			list = append(list, a.parameter(p, quoted))
		case *syntax.CmdSubst:
			list = append(list, piece{value: a.substitute(p, quoted), quoted: quoted})
		case *syntax.ArithmExp:
			a.arithmetic(p.X)
			list = append(list, piece{value: value{number: true}, quoted: quoted, computed: true})
		case *syntax.ProcSubst:
			a.secrets.diverted = a.secrets.diverted || p.Op == syntax.CmdOut
			a.captureSecrets(func() {
				a.subshell(func() { a.stmts(p.Stmts) })
			})
			list = append(list, piece{value: exactly(pipePath), quoted: true})
		default:
			a.unknown("it uses the pattern " + brief(a.sourceOf(part)))
			if pattern, ok := part.(*syntax.ExtGlob); ok {
				a.expandedAgain(pattern.Pattern.Value)
			}
			list = append(list, piece{})
		}
	}
	return list
}

// unescape appends literal text, in which a backslash quotes.
func (a *analyzer) unescape(list []piece, text string, quoted bool) []piece {
	for {
		before, after, found := strings.Cut(text, `\`)
		if containsAny(before, "$(", "`", "${", "$[") || !quoted && containsAny(before, "<(", ">(") {
			a.unknown("bash may find a command in " + brief(before))
		}
		if before != "" {
			list = append(list, writtenPiece(before, quoted))
		}
		switch {
		case !found:
			return list
		case after == "":
			return append(list, writtenPiece(`\`, true))
		case after[0] == '\n':
		case quoted && strings.IndexByte("$`\"\\", after[0]) < 0:
			list = append(list, writtenPiece(`\`+after[:1], true))
		default:
			list = append(list, writtenPiece(after[:1], true))
		}
		text = after[1:]
	}
}

func singleQuoted(p *syntax.SglQuoted) piece {
	if !p.Dollar || !strings.Contains(p.Value, `\`) {
		return writtenPiece(p.Value, true)
	}
	text, _, err := expand.Format(&expand.Config{}, p.Value, nil)
	if err != nil || containsAny(p.Value, `\c`, `\u`, `\U`, `\x{`, "%") || strings.ContainsFunc(text, func(r rune) bool { return r == 0 || r > 126 }) {
		return piece{quoted: true}
	}
	return writtenPiece(text, true)
}

func (a *analyzer) substitute(n *syntax.CmdSubst, quoted bool) value {
	if source := a.sourceOf(n); n.Backquotes && strings.ContainsAny(source, "\\#\n") || n.Backquotes && strings.Count(source, "`") != 2 {
		a.unknown("bash may read these backquotes differently; use $(...)")
	}
	if n.Backquotes {
		a.reread++
		defer func() { a.reread-- }()
	}
	var output *stream
	a.captureSecrets(func() {
		a.subshell(func() { output = a.stmts(n.Stmts).output })
	})
	switch {
	case output == nil:
		return value{}
	case output.document != nil:
		return exactly(strings.TrimRight(*output.document, "\n"))
	case output.oneLine || !quoted:
		return output.lines
	}
	return value{}
}

// tilde replaces a leading ~.
func (a *analyzer) tilde(list []piece) []piece {
	if len(list) == 0 || list[0].quoted || !list[0].written || !strings.HasPrefix(list[0].texts[0], "~") {
		return list
	}
	user, rest, slash := strings.Cut(list[0].texts[0][1:], "/")
	home := a.variable("HOME")
	if user != "" || !slash && len(list) > 1 || slices.Contains(home.texts, "") {
		return append([]piece{{quoted: true}}, list[1:]...)
	}
	if slash {
		rest = "/" + rest
	}
	home.private = false
	return append([]piece{{value: home, quoted: true, written: len(home.texts) == 1}, writtenPiece(rest, false)}, list[1:]...)
}

// concatenate returns all that the pieces can spell.
func (a *analyzer) concatenate(list []piece) value {
	list = slices.DeleteFunc(slices.Clone(list), func(p piece) bool { return p.written && p.texts[0] == "" })
	switch len(list) {
	case 0:
		return exactly("")
	case 1:
		return list[0].value
	}
	whole := value{texts: a.product(list, func(_ piece, text string) string { return text })}
	for _, p := range list {
		whole.private = whole.private || p.private
	}
	if first := list[0]; whole.texts == nil {
		whole.noOption = !first.mayBeOption() && !slices.Contains(first.texts, "") && (first.texts != nil || list[1].written && !list[1].mayBeOption())
		whole.revision = first.revision && len(list) == 2 && list[1].written && !strings.ContainsAny(list[1].texts[0], "/:")
	}
	return whole
}

func (a *analyzer) product(list []piece, spell func(piece, string) string) []string {
	count, size := 1, 0
	for _, p := range list {
		if count *= len(p.texts); count == 0 || count > maxValues {
			return nil
		}
		size += len(slices.MaxFunc(p.texts, func(s, t string) int { return len(s) - len(t) }))
	}
	if a.spent.entries += count * (1 + size/256); a.spent.entries > maxEntries {
		return nil
	}
	texts := make([]string, count)
	for i := range texts {
		var text strings.Builder
		choice := i
		for _, p := range list {
			text.WriteString(spell(p, p.texts[choice%len(p.texts)]))
			choice /= len(p.texts)
		}
		texts[i] = text.String()
	}
	return texts
}
