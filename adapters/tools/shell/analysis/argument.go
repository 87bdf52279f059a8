package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// arguments expands the words of a command line.
func (e *expander) arguments(words []*syntax.Word) []argument {
	args := make([]argument, 0, len(words))
	for _, word := range words {
		args = e.expand(args, word)
	}
	return args
}

// callArguments expands the words of a call. Each argument also tells where its word
// ends and whether it holds a secret.
func (e *expander) callArguments(words []*syntax.Word) []argument {
	args := make([]argument, 0, len(words))
	for _, word := range words {
		first := len(args)
		secret := e.secrets.take(func() { args = e.expand(args, word) })
		for i := first; i < len(args); i++ {
			args[i].end = e.source.endOf(word)
			args[i].secret = secret
		}
	}
	return args
}

// expand appends the arguments that one word gives.
func (e *expander) expand(args []argument, word *syntax.Word) []argument {
	if text := word.Lit(); text != "" && !strings.ContainsAny(text, "\\*?[{~$`") {
		return append(args, literalArgument(text))
	}
	shown := e.source.of(word)
	alternatives, ok := e.braces(word)
	if !ok {
		e.text(word)
		args = append(args, argument{shown: shown})
	}
	for _, alternative := range alternatives {
		args = e.fields(args, e.pieces(nil, alternative.Parts, false), shown)
	}
	return args
}

// braces expands {a,b} and {1..3}. It fails if the result would be large, or bash might differ.
func (e *expander) braces(word *syntax.Word) (words []*syntax.Word, ok bool) {
	var bare strings.Builder
	hasBareVariable := false
	for _, part := range word.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			bare.WriteString(p.Value)
		case *syntax.ParamExp:
			hasBareVariable = hasBareVariable || p.Short // $a{b,c} is $ab $ac
		}
	}
	text := bare.String()
	if !strings.Contains(text, "{") || !containsAny(text, ",", "..") {
		return []*syntax.Word{word}, true
	}
	if containsAny(text, "$", "`") {
		e.report.unknown("braces may put an expansion together")
	}
	tooLarge := strings.Count(text, "{") > 8 || len(e.source.of(word)) > 4096
	irregular := containsAny(text, `\{`, `\}`, `\,`, `\.`, `\\`, "{}") || strings.Count(text, "{") != strings.Count(text, "}")
	if hasBareVariable || tooLarge || irregular {
		return nil, false
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	syntax.SplitBraces(split)
	for alternative, err := range expand.BracesSeq(nil, split) {
		e.budget.entries++
		if err != nil || len(words) == maxValues || e.budget.entries > maxEntries {
			return nil, false
		}
		if strings.Contains(text, "..") && strings.ContainsAny(alternative.Lit(), "`\\") { // {Z..a}
			e.report.unknown("braces may put an expansion together")
		}
		words = append(words, alternative)
	}
	return words, true
}

// fields appends the arguments that one word gives after it is split at blanks and its
// wildcards are matched. shown is the word's source.
func (e *expander) fields(args []argument, list []piece, shown string) []argument {
	if len(list) == 0 {
		return args
	}
	list = e.tilde(list)
	arg := argument{value: e.concatenate(list), shown: shown, literal: true, single: true}
	unknown := argument{shown: shown}
	var splits, hasWildcards, hasQuotes bool
	_, customIFS := e.shell.state.vars["IFS"]
	for _, p := range list {
		arg.literal = arg.literal && p.written
		hasQuotes = hasQuotes || p.quoted
		isSplit := !p.quoted && !p.written
		isOpaque := p.texts == nil && !p.number && !p.revision && (p.listing == nil || len(list) > 1)
		if p.several || isSplit && (customIFS || isOpaque) {
			return append(args, unknown)
		}
		if p.quoted {
			continue
		}
		arg.single = arg.single && (p.texts != nil || p.computed)
		for _, text := range p.texts {
			if isSplit && strings.Contains(text, `\`) {
				return append(args, unknown)
			}
			vanishes := text == "" && len(list) == 1
			if isSplit && (vanishes || strings.ContainsAny(text, " \t\n")) {
				splits = true
			}
			if strings.ContainsAny(text, "*?") || strings.Contains(text, "[") && shown != "[" {
				hasWildcards = true
			}
		}
	}
	switch {
	case arg.texts == nil:
		arg.literal = false
		arg.single = arg.single && !hasWildcards && !splits
		if splits {
			arg.value = value{}
		}
	case splits && (hasWildcards || hasQuotes):
		arg = unknown
	case splits:
		return appendSplit(args, arg)
	case hasWildcards:
		arg.value = e.matchAll(list, arg.value)
		arg.literal = false
		arg.single = false
	case arg.literal:
		arg = e.finishLiteral(arg)
	}
	return append(args, arg)
}

// finishLiteral makes a literal argument show its text in the place of its source, and deals with ~.
func (e *expander) finishLiteral(arg argument) argument {
	source := arg.shown
	arg.shown = arg.texts[0]
	if strings.HasPrefix(source, "~") {
		arg.typed = source
	}
	// Bash expands ~ in an argument that looks like an assignment.
	name, rest, _ := strings.Cut(source, "=")
	if isName(name) && strings.HasPrefix(rest, "~/") {
		afterTilde := arg.shown[len(name+"=~"):]
		arg.literal = false
		arg.value = e.concatenate([]piece{writtenPiece(name+"=", true), {value: e.shell.variable("HOME")}, writtenPiece(afterTilde, true)})
	}
	return arg
}

// appendSplit appends the arguments that an unquoted expansion gives when it is split at blanks.
func appendSplit(args []argument, arg argument) []argument {
	words := strings.FieldsFunc(strings.Join(arg.texts, " "), func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' })
	switch {
	case len(words) > maxValues:
		return append(args, argument{shown: arg.shown})
	case len(arg.texts) > 1 || len(words) == 0:
		// An empty variable stays in the list, so that the words after it do not count as known.
		arg.texts = append([]string{}, words...)
		arg.single = false
		return append(args, arg)
	}
	for _, word := range words {
		args = append(args, arg.part(word))
	}
	return args
}
