package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// redirections returns the standard input that they leave, and whether one may
// fail, so that the command is skipped.
func (a *analyzer) redirections(list []*syntax.Redirect, input *stream) (_ *stream, mayFail bool) {
	for _, r := range list {
		if r.N != nil && !isInteger(r.N.Value) {
			a.set(strings.Trim(r.N.Value, "{}"), value{}, false)
		}
		reads := strings.HasPrefix(r.Op.String(), "<")
		if reads || r.N != nil && r.N.Value != "1" && r.N.Value != "2" {
			input = nil
		}
		a.movesInput = a.movesInput || reads && r.N != nil
		// A program's redirections are expanded in its own process.
		a.perhaps(func() {
			if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc && r.Op != syntax.WordHdoc {
				mayFail = a.open(r) || mayFail
			} else if document := a.document(r); r.N == nil {
				input = &stream{document: document}
			}
		})
	}
	return input, mayFail
}

func divertsOutput(r *syntax.Redirect) bool {
	if r.N == nil {
		return r.Op != syntax.RdrIn && r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc && r.Op != syntax.WordHdoc
	}
	return r.N.Value != "2" || r.Word.Lit() != "/dev/null"
}

func (a *analyzer) open(r *syntax.Redirect) (mayFail bool) {
	for _, target := range a.arguments([]*syntax.Word{r.Word}) {
		text, sure := target.sure()
		mayFail = mayFail || text != "/dev/null"
		if r.Op == syntax.DplIn || r.Op == syntax.DplOut {
			if sure && isInteger(strings.TrimSuffix(text, "-")) {
				a.movesInput = a.movesInput || !among("1 2 -", text)
				mayFail = !among("1 2", text)
				continue
			}
			if !sure || strings.ContainsAny(text, "$`\\'\"~*?[{(") { // >&word expands its word twice
				a.evaluates(target.value, target.shown)
			}
		}
		for _, text := range target.texts {
			if hasAnyPrefix(text, "/dev/tcp/", "/dev/udp/") {
				a.unknown("it opens a network connection")
			}
		}
		if r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut {
			a.out.Redirections = a.access(a.out.Redirections, target, tool.Access{Use: tool.Read})
		}
		if r.Op != syntax.RdrIn {
			if !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, text) {
				a.consequences.changes++
			}
			a.out.Redirections = a.access(a.out.Redirections, target, tool.Access{Use: tool.Write})
		}
	}
	return mayFail
}

// document records a here-document or here-string, and returns its text if that is certain.
func (a *analyzer) document(r *syntax.Redirect) *string {
	if r.Op == syntax.WordHdoc {
		text := a.sourceOf(r.Word)
		if v := a.text(r.Word); len(v.texts) == 1 && !v.private {
			a.out.Documents = append(a.out.Documents, v.texts[0])
			return &v.texts[0]
		}
		a.out.Documents = append(a.out.Documents, text)
		return nil
	}
	delimiter := a.sourceOf(r.Word)
	if containsAny(delimiter, "$", "`", "\n") || strings.Contains(delimiter[min(1, len(delimiter)):], `\`) {
		a.unknown("bash may end the here-document " + brief(delimiter) + " elsewhere")
	}
	if r.Hdoc == nil {
		return new("")
	}
	text, certain := r.Hdoc.Lit(), r.Op == syntax.Hdoc
	if !strings.ContainsAny(delimiter, `'"\`) {
		a.reread++
		a.pieces(nil, r.Hdoc.Parts, true)
		a.reread--
		if source := a.sourceOf(r.Hdoc); strings.ContainsAny(source, "$`\\") {
			text, certain = source[:strings.LastIndex(source, "\n")+1], false
		}
	}
	a.out.Documents = append(a.out.Documents, text)
	// Bash finds the end before it looks inside, and joins continued lines first.
	// In a command substitution it also ends at a delimiter that a ")" follows.
	end, body := strings.Trim(delimiter, `'"\`), text
	if end == delimiter {
		body = strings.ReplaceAll(text, "\\\n", "")
	}
	enclosed := strings.Contains(a.source[:min(len(a.source), int(r.Pos().Offset()))], "(")
	early := end == delimiter && strings.HasSuffix(text, "\\\n")
	for line := range strings.Lines(body) {
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		rest, found := strings.CutPrefix(line, end)
		early = early || found && (rest == "\n" || enclosed && strings.Contains(rest, ")"))
	}
	if early {
		a.unknown("bash may end the here-document " + brief(delimiter) + " elsewhere")
	}
	if !certain {
		return nil
	}
	return &text
}
