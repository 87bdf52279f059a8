package permission

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/engine/tool"
)

// wildcard is the literal parts of a pattern; any text may lie between two.
type wildcard []string

func (w wildcard) matches(text string) bool {
	if len(w) == 1 {
		return text == w[0]
	}
	text, ok := strings.CutPrefix(text, w[0])
	for _, part := range w[1 : len(w)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, w[len(w)-1])
}

// commandPattern matches the words of one command, joined by blanks.
type commandPattern struct {
	words wildcard
	// open lets any further arguments follow.
	open bool
	// whole is the one script that the pattern spells out, if it has no wildcard.
	whole string
}

func parseCommand(spec string) (*commandPattern, error) {
	p, written := &commandPattern{}, spec
	spec = strings.Map(func(r rune) rune { // a no-break space comes with text copied from a page
		if r != '\n' && unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, spec)
	if strings.Contains(spec, ":* ") || strings.HasSuffix(spec, ":**") || strings.HasSuffix(spec, ": *") {
		return nil, errors.New("must have :* at its very end, or a plain * in its place")
	}
	for _, ending := range []string{":*", " *"} {
		if head, ok := strings.CutSuffix(spec, ending); ok && !p.open {
			spec = strings.TrimSpace(head)
			p.open = true
		}
	}
	if spec == "" {
		return nil, errors.New("names no command")
	}
	p.words = unquote(spec)
	if len(p.words) == 1 && !p.open {
		p.whole = strings.ReplaceAll(written, `\*`, "*")
	}
	return p, nil
}

// unquote drops quotes and extra blanks as a shell would, and parts the text at
// each * that has no backslash before it.
func unquote(spec string) (parts wildcard) {
	var part []byte
	var quote byte
	for i := 0; i < len(spec); i++ {
		switch c := spec[i]; {
		case strings.HasPrefix(spec[i:], `\*`):
			part = append(part, '*')
			i++
		case c == '*':
			parts = append(parts, string(part))
			part = nil
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\'') && strings.IndexByte(spec[i+1:], c) >= 0:
			quote = c
		case quote == 0 && c == ' ' && i > 0 && spec[i-1] == ' ':
		default:
			part = append(part, c)
		}
	}
	return append(parts, string(part))
}

func (p *commandPattern) matches(text string) bool {
	return p.words.matches(text) || p.open && p.withArguments().matches(text)
}

func (p *commandPattern) withArguments() wildcard {
	more := append(slices.Clone(p.words), "")
	more[len(more)-2] += " "
	return more
}

// covers reports whether the pattern matches whatever the invocation turns out to be.
func (p *commandPattern) covers(call tool.Invocation) bool {
	endsOpen := p.open || len(p.words) > 1 && p.words[len(p.words)-1] == ""
	return !call.Altered && (call.Known == len(call.Words) || endsOpen) && p.matches(strings.Join(call.Words[:call.Known], " "))
}

// mayMatch reports whether the pattern matches the invocation in any spelling,
// and whether it could once the unknown arguments are known.
func (p *commandPattern) mayMatch(call tool.Invocation) (does, might bool) {
	for _, form := range append([][]string{call.Words}, call.Forms...) {
		does = does || p.matches(strings.Join(form, " "))
		if unknown := len(call.Words) - call.Known; unknown > 0 {
			known := strings.Join(form[:min(len(form), max(1, len(form)-unknown))], " ")
			might = might || p.matches(known) || strings.HasPrefix(p.words[0], known+" ") ||
				len(p.words) > 1 && strings.HasPrefix(known, p.words[0])
		}
	}
	return does, might
}

// occursIn reports whether a statement of the text matches, in any letter case.
func (p *commandPattern) occursIn(text string) bool {
	folded := commandPattern{open: p.open}
	for _, part := range p.words {
		folded.words = append(folded.words, strings.ToLower(part))
	}
	for statement := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == ';' || r == '\n' }) {
		if folded.matches(strings.Join(strings.Fields(statement), " ")) {
			return true
		}
	}
	return false
}

// ruleForCommand returns the rule that allows just these words.
func ruleForCommand(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsAny(word, " \t\n\r'\"\\$`;&|<>(){}[]*?#~!") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return ruleForScript(strings.Join(quoted, " "))
}

// ruleForScript returns the rule that allows just this text.
func ruleForScript(text string) string {
	return bash + "(" + strings.ReplaceAll(strings.TrimSpace(text), "*", `\*`) + ")"
}
