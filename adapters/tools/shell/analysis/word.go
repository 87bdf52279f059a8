package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// expander works out what words may expand to. It also records assignments, since
// expansions such as ${a:=b} and $((a++)) make them.
type expander struct {
	report  *report
	budget  *budget
	shell   *shell
	source  *source
	secrets *secretFlow
	files   *fileResolver
	// walkStmts walks the commands of a substitution.
	walkStmts func([]*syntax.Stmt) outcome
}

// piece is one part of a word, expanded.
type piece struct {
	value
	quoted   bool
	written  bool // it stands in the source, so it is not split
	computed bool // it is the result of arithmetic, so never empty
	several  bool // it can give several arguments even in quotes
}

func writtenPiece(text string, quoted bool) piece {
	return piece{value: exactValue(text), quoted: quoted, written: true}
}

// text expands a word where bash neither splits it nor matches it with files.
func (e *expander) text(word *syntax.Word) value {
	if word == nil {
		return exactValue("")
	}
	return e.concatenate(e.tilde(e.pieces(nil, word.Parts, false)))
}

// assigned expands the right side of an assignment, where bash also expands ~ after a colon.
func (e *expander) assigned(word *syntax.Word) value {
	v := e.text(word)
	if strings.Contains(e.source.of(word), ":~") {
		return value{}
	}
	return v
}

// pieces expands the parts of a word, and appends them to list.
func (e *expander) pieces(list []piece, parts []syntax.WordPart, quoted bool) []piece {
	if !e.budget.enter() {
		return append(list, piece{})
	}
	defer e.budget.leave()
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			list = e.unescape(list, p.Value, quoted)
		case *syntax.SglQuoted:
			list = append(list, singleQuoted(p))
		case *syntax.DblQuoted:
			list = e.pieces(append(list, writtenPiece("", true)), p.Parts, true)
		case *syntax.ParamExp:
			list = append(list, e.parameter(p, quoted))
		case *syntax.CmdSubst:
			list = append(list, piece{value: e.substitute(p, quoted), quoted: quoted})
		case *syntax.ArithmExp:
			e.arithmetic(p.X)
			list = append(list, piece{value: value{number: true}, quoted: quoted, computed: true})
		case *syntax.ProcSubst:
			e.secrets.diverted = e.secrets.diverted || p.Op == syntax.CmdOut
			e.secrets.capture(func() {
				e.shell.subshell(func() { e.walkStmts(p.Stmts) })
			})
			list = append(list, piece{value: exactValue(pipePath), quoted: true})
		default:
			e.report.unknown("it uses the pattern " + shorten(e.source.of(part)))
			if pattern, ok := part.(*syntax.ExtGlob); ok {
				e.expandedAgain(pattern.Pattern.Value)
			}
			list = append(list, piece{})
		}
	}
	return list
}

// unescape appends literal text, in which a backslash quotes.
func (e *expander) unescape(list []piece, text string, quoted bool) []piece {
	for {
		before, after, found := strings.Cut(text, `\`)
		if containsAny(before, "$(", "`", "${", "$[") || !quoted && containsAny(before, "<(", ">(") {
			e.report.unknown("bash may find a command in " + shorten(before))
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

// singleQuoted expands '...' or $'...'. The result is not known for escapes that bash may read differently.
func singleQuoted(p *syntax.SglQuoted) piece {
	if !p.Dollar || !strings.Contains(p.Value, `\`) {
		return writtenPiece(p.Value, true)
	}
	text, _, err := expand.Format(&expand.Config{}, p.Value, nil)
	beyondASCII := strings.ContainsFunc(text, func(r rune) bool { return r == 0 || r > '~' })
	if err != nil || beyondASCII || containsAny(p.Value, `\c`, `\u`, `\U`, `\x{`, "%") {
		return piece{quoted: true}
	}
	return writtenPiece(text, true)
}

// substitute walks $(...) or backquotes, and returns what is known of the output.
func (e *expander) substitute(n *syntax.CmdSubst, quoted bool) value {
	source := e.source.of(n)
	if n.Backquotes && (strings.ContainsAny(source, "\\#\n") || strings.Count(source, "`") != 2) {
		e.report.unknown("bash may read these backquotes differently; use $(...)")
	}
	if n.Backquotes {
		e.source.reread++
		defer func() { e.source.reread-- }()
	}
	var output *stream
	e.secrets.capture(func() {
		e.shell.subshell(func() { output = e.walkStmts(n.Stmts).output })
	})
	switch {
	case output == nil:
		return value{}
	case output.document != nil:
		return exactValue(strings.TrimRight(*output.document, "\n"))
	case output.oneLine || !quoted:
		return output.lines
	}
	return value{}
}

// tilde replaces a leading ~.
func (e *expander) tilde(list []piece) []piece {
	if len(list) == 0 || list[0].quoted || !list[0].written || !strings.HasPrefix(list[0].texts[0], "~") {
		return list
	}
	user, rest, slash := strings.Cut(list[0].texts[0][1:], "/")
	home := e.shell.variable("HOME")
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
func (e *expander) concatenate(list []piece) value {
	list = slices.DeleteFunc(slices.Clone(list), func(p piece) bool { return p.written && p.texts[0] == "" })
	switch len(list) {
	case 0:
		return exactValue("")
	case 1:
		return list[0].value
	}
	whole := value{texts: e.product(list, func(_ piece, text string) string { return text })}
	for _, p := range list {
		whole.private = whole.private || p.private
	}
	if whole.texts == nil {
		first, second := list[0], list[1]
		// If the first piece is not known, it may be empty, and then the second starts the word.
		startIsKnown := first.texts != nil || second.written && !second.mayBeOption()
		whole.noOption = !first.mayBeOption() && !slices.Contains(first.texts, "") && startIsKnown
		whole.revision = first.revision && len(list) == 2 && second.written && !strings.ContainsAny(second.texts[0], "/:")
	}
	return whole
}

// product returns every combination of the pieces' texts, each written by spell. It returns
// nil if a piece is not known or there are too many combinations.
func (e *expander) product(list []piece, spell func(piece, string) string) []string {
	count := 1 // of combinations
	size := 0  // of the longest
	for _, p := range list {
		count *= len(p.texts)
		if count == 0 || count > maxValues {
			return nil
		}
		size += len(slices.MaxFunc(p.texts, func(s, t string) int { return len(s) - len(t) }))
	}
	e.budget.entries += count * (1 + size/256)
	if e.budget.entries > maxEntries {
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
