package shellsyntax

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// piece is one part of a word, expanded.
type piece struct {
	value
	quoted  bool
	written bool // it stands in the source, so it is not split
	several bool // it can give several arguments even in quotes
}

func writtenPiece(text string, quoted bool) piece {
	return piece{value: exactly(text), quoted: quoted, written: true}
}

// arguments expands the words of a command line.
func (a *analyzer) arguments(words []*syntax.Word) []argument {
	args := make([]argument, 0, len(words))
	for _, word := range words {
		if text := word.Lit(); text != "" && !strings.ContainsAny(text, "\\*?[{~$`") {
			args = append(args, literalArgument(text))
			continue
		}
		shown := a.sourceOf(word)
		alternatives, ok := a.braces(word)
		if !ok {
			a.text(word)
			args = append(args, argument{shown: shown})
		}
		for _, alternative := range alternatives {
			args = a.fields(args, a.pieces(nil, alternative.Parts, false), shown)
		}
	}
	return args
}

// braces expands {a,b} and {1..3}, unless the result would be large or doubtful.
func (a *analyzer) braces(word *syntax.Word) (words []*syntax.Word, ok bool) {
	var bare strings.Builder
	expands := false
	for _, part := range word.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			bare.WriteString(p.Value)
		case *syntax.ParamExp:
			expands = expands || p.Short // $a{b,c} is $ab $ac
		}
	}
	text := bare.String()
	if !strings.Contains(text, "{") || !containsAny(text, ",", "..") {
		return []*syntax.Word{word}, true
	}
	if containsAny(text, "$", "`") {
		a.unknown("braces may put an expansion together")
	}
	if expands || strings.Count(text, "{") > 8 || len(a.sourceOf(word)) > 4096 || containsAny(text, `\`, "{}") ||
		strings.Count(text, "{") != strings.Count(text, "}") {
		return nil, false
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	syntax.SplitBraces(split)
	for alternative, err := range expand.BracesSeq(nil, split) {
		if a.spent.entries++; err != nil || len(words) == maxValues || a.spent.entries > maxEntries {
			return nil, false
		}
		if strings.Contains(text, "..") && strings.ContainsAny(alternative.Lit(), "`\\") { // {Z..a}
			a.unknown("braces may put an expansion together")
		}
		words = append(words, alternative)
	}
	return words, true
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
			list = append(list, piece{value: value{number: true}, quoted: quoted})
		case *syntax.ProcSubst:
			a.subshell(func() { a.stmts(p.Stmts) })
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
		case quoted && !strings.Contains("$`\"\\", after[:1]):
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
	var output *stream
	a.subshell(func() { output = a.stmts(n.Stmts).output })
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

// fields appends the arguments that one word gives after splitting and matching.
func (a *analyzer) fields(args []argument, list []piece, shown string) []argument {
	if len(list) == 0 {
		return args
	}
	list = a.tilde(list)
	arg := argument{value: a.concatenate(list), shown: shown, literal: true, single: true}
	var splits, matches, quoted bool
	_, oddSplitting := a.state.vars["IFS"]
	for _, p := range list {
		arg.literal, quoted = arg.literal && p.written, quoted || p.quoted
		if p.several || !p.quoted && !p.written && (oddSplitting || p.texts == nil && !p.number && !p.revision && (p.listing == nil || len(list) > 1)) {
			return append(args, argument{shown: shown})
		}
		if p.quoted {
			continue
		}
		arg.single = arg.single && p.texts != nil
		for _, text := range p.texts {
			if !p.written && strings.Contains(text, `\`) {
				return append(args, argument{shown: shown})
			}
			splits = splits || !p.written && (strings.ContainsAny(text, " \t\n") || text == "" && len(list) == 1)
			matches = matches || strings.ContainsAny(text, "*?") || strings.Contains(text, "[") && shown != "["
		}
	}
	switch {
	case arg.texts == nil:
		arg.literal, arg.single = false, arg.single && !matches && !splits
		if splits {
			arg.value = value{}
		}
	case splits && (matches || quoted):
		arg = argument{shown: shown}
	case splits:
		return appendSplit(args, arg)
	case matches:
		arg.value, arg.literal, arg.single = a.matchAll(list, arg.value), false, false
	case arg.literal:
		arg.shown = arg.texts[0]
		// Bash expands ~ in an argument that looks like an assignment.
		if name, rest, _ := strings.Cut(shown, "="); isName(name) && strings.HasPrefix(rest, "~/") {
			home := a.variable("HOME")
			arg.literal = false
			arg.value = a.concatenate([]piece{writtenPiece(name+"=", true), {value: home}, writtenPiece(arg.shown[len(name)+2:], true)})
		}
	}
	return append(args, arg)
}

func appendSplit(args []argument, arg argument) []argument {
	words := strings.FieldsFunc(strings.Join(arg.texts, " "), func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' })
	switch {
	case len(words) > maxValues:
		return append(args, argument{shown: arg.shown})
	case len(arg.texts) > 1 || len(words) == 0:
		// An empty variable stays in the list, so that the words after it do not count as known.
		arg.texts, arg.single = append([]string{}, words...), false
		return append(args, arg)
	}
	for _, word := range words {
		args = append(args, arg.part(word))
	}
	return args
}
