package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// redirections walks a command's redirections. It returns the standard input that they leave,
// and whether a redirection may fail, so that the command is skipped.
func (w *walker) redirections(list []*syntax.Redirect, input *stream) (_ *stream, mayFail bool) {
	for _, r := range list {
		if r.N != nil && !isInteger(r.N.Value) {
			w.words.setVariable(strings.Trim(r.N.Value, "{}"), value{}, false)
		}
		reads := strings.HasPrefix(r.Op.String(), "<")
		if reads || r.N != nil && r.N.Value != "1" && r.N.Value != "2" {
			input = nil
		}
		w.opensOrCopiesInput = w.opensOrCopiesInput || reads && r.N != nil
		// A program's redirections are expanded in its own process.
		w.shell.maybe(func() {
			if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc && r.Op != syntax.WordHdoc {
				mayFail = w.open(r) || mayFail
			} else if document := w.document(r); r.N == nil {
				input = &stream{document: document}
			}
		})
	}
	return input, mayFail
}

// divertsOutput reports whether a redirection may change what flows into a pipe.
func divertsOutput(r *syntax.Redirect) bool {
	if r.N == nil {
		return r.Op != syntax.RdrIn && r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc && r.Op != syntax.WordHdoc
	}
	return r.N.Value != "2" || r.Word.Lit() != "/dev/null"
}

// open records a redirection to or from a file or a descriptor.
func (w *walker) open(r *syntax.Redirect) (mayFail bool) {
	for _, target := range w.words.arguments([]*syntax.Word{r.Word}) {
		text, sure := target.sure()
		mayFail = mayFail || text != "/dev/null"
		if r.Op == syntax.DplIn || r.Op == syntax.DplOut {
			if sure && isInteger(strings.TrimSuffix(text, "-")) {
				w.opensOrCopiesInput = w.opensOrCopiesInput || !inList("1 2 -", text)
				mayFail = !inList("1 2", text)
				continue
			}
			if !sure || strings.ContainsAny(text, "$`\\'\"~*?[{(") { // >&word expands its word twice
				w.words.evaluates(target.value, target.shown)
			}
		}
		for _, text := range target.texts {
			if hasAnyPrefix(text, "/dev/tcp/", "/dev/udp/") {
				w.report.unknown("it opens a network connection")
			}
		}
		if r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut {
			w.report.script.Redirections = w.files.access(w.report.script.Redirections, target, tool.Access{Use: tool.Read})
		}
		if r.Op != syntax.RdrIn {
			if !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, text) {
				w.report.changes++
			}
			w.report.script.Redirections = w.files.access(w.report.script.Redirections, target, tool.Access{Use: tool.Write})
		}
	}
	return mayFail
}

// document records a here-document or here-string, and returns its text if that is certain.
func (w *walker) document(r *syntax.Redirect) *string {
	if r.Op == syntax.WordHdoc {
		text := w.source.of(r.Word)
		if v := w.words.text(r.Word); len(v.texts) == 1 && !v.private {
			w.report.script.Documents = append(w.report.script.Documents, v.texts[0])
			return &v.texts[0]
		}
		w.report.script.Documents = append(w.report.script.Documents, text)
		return nil
	}
	delimiter := w.source.of(r.Word)
	if containsAny(delimiter, "$", "`", "\n") || strings.Contains(delimiter[min(1, len(delimiter)):], `\`) {
		w.report.unknown("bash may end the here-document " + shorten(delimiter) + " elsewhere")
	}
	if r.Hdoc == nil {
		return new("")
	}
	text := r.Hdoc.Lit()
	certain := r.Op == syntax.Hdoc
	if !strings.ContainsAny(delimiter, `'"\`) {
		w.source.reread++
		w.words.pieces(nil, r.Hdoc.Parts, true)
		w.source.reread--
		if source := w.source.of(r.Hdoc); strings.ContainsAny(source, "$`\\") {
			text = source[:strings.LastIndex(source, "\n")+1]
			certain = false
		}
	}
	w.report.script.Documents = append(w.report.script.Documents, text)
	inParentheses := strings.Contains(w.source.text[:min(len(w.source.text), int(r.Pos().Offset()))], "(")
	if mayEndElsewhere(r, delimiter, text, inParentheses) {
		w.report.unknown("bash may end the here-document " + shorten(delimiter) + " elsewhere")
	}
	if !certain {
		return nil
	}
	return &text
}

// mayEndElsewhere reports whether bash may end a here-document at another line than the parser
// did. Bash finds the end before it looks inside, and joins continued lines first. In a command
// substitution it also ends at a delimiter that a ")" follows.
func mayEndElsewhere(r *syntax.Redirect, delimiter, text string, inParentheses bool) bool {
	end := strings.Trim(delimiter, `'"\`)
	if end == delimiter { // the delimiter is not quoted
		if strings.HasSuffix(text, "\\\n") {
			return true
		}
		text = strings.ReplaceAll(text, "\\\n", "")
	}
	for line := range strings.Lines(text) {
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		rest, found := strings.CutPrefix(line, end)
		if found && (rest == "\n" || inParentheses && strings.Contains(rest, ")")) {
			return true
		}
	}
	return false
}
