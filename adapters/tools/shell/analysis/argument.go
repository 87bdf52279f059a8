package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// arguments expands the words of a command line.
func (a *analyzer) arguments(words []*syntax.Word) []argument {
	args := make([]argument, 0, len(words))
	for _, word := range words {
		args = a.expand(args, word)
	}
	return args
}

// callArguments is arguments for the words of a call, which also tell where they
// end and whether they hold a secret.
func (a *analyzer) callArguments(words []*syntax.Word) []argument {
	args := make([]argument, 0, len(words))
	for _, word := range words {
		first := len(args)
		secret := a.takeSecret(func() { args = a.expand(args, word) })
		for i := first; i < len(args); i++ {
			args[i].end = a.endOf(word)
			args[i].secret = secret
		}
	}
	return args
}

// expand appends the arguments that one word gives.
func (a *analyzer) expand(args []argument, word *syntax.Word) []argument {
	if text := word.Lit(); text != "" && !strings.ContainsAny(text, "\\*?[{~$`") {
		return append(args, literalArgument(text))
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
	if expands || strings.Count(text, "{") > 8 || len(a.sourceOf(word)) > 4096 || containsAny(text, `\{`, `\}`, `\,`, `\.`, `\\`, "{}") ||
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
		arg.single = arg.single && (p.texts != nil || p.computed)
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
		if arg.shown = arg.texts[0]; strings.HasPrefix(shown, "~") {
			arg.typed = shown
		}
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
