package patch

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// FromCommand recognises a shell command that does nothing but apply a patch: apply_patch
// or applypatch with a here-document or one argument, perhaps after "cd DIR &&". dir is ""
// without a cd. A command in which the shell would expand anything is not recognised.
func FromCommand(command string) (patchText, dir string, ok bool) {
	if !strings.Contains(command, "apply_patch") && !strings.Contains(command, "applypatch") {
		return "", "", false
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(script.Stmts) != 1 {
		return "", "", false
	}
	statement := script.Stmts[0]
	both, isList := statement.Cmd.(*syntax.BinaryCmd)
	if isList && both.Op == syntax.AndStmt && isPlain(statement) {
		dir, ok = directoryOf(both.X)
		if !ok {
			return "", "", false
		}
		statement = both.Y
	}
	patchText, ok = patchOf(statement)
	if !ok {
		return "", "", false
	}
	return patchText, dir, true
}

func isPlain(statement *syntax.Stmt) bool {
	return !statement.Negated && !statement.Background && !statement.Coprocess
}

// directoryOf returns the argument of a cd.
func directoryOf(statement *syntax.Stmt) (string, bool) {
	words := wordsOf(statement)
	if len(words) != 2 || words[0] != "cd" || len(statement.Redirs) > 0 {
		return "", false
	}
	return words[1], words[1] != "" && !strings.HasPrefix(words[1], "-")
}

// patchOf returns what a command gives to apply_patch.
func patchOf(statement *syntax.Stmt) (string, bool) {
	words := wordsOf(statement)
	switch {
	case len(words) == 0 || (words[0] != "apply_patch" && words[0] != "applypatch"):
		return "", false
	case len(words) == 2 && len(statement.Redirs) == 0:
		return words[1], true
	case len(words) == 1 && len(statement.Redirs) == 1:
		return hereDocument(statement.Redirs[0])
	}
	return "", false
}

func hereDocument(redirect *syntax.Redirect) (string, bool) {
	if redirect.Op != syntax.Hdoc || redirect.N != nil || redirect.Hdoc == nil {
		return "", false
	}
	delimiter := redirect.Word.Lit()
	if delimiter == "" || strings.Contains(delimiter, `\`) { // quoted, so the body is taken as it is
		return redirect.Hdoc.Lit(), true
	}
	return unescape(redirect.Hdoc.Parts, "$`\\")
}

// wordsOf returns the words of a simple command, or nil if one of them is not plain text.
func wordsOf(statement *syntax.Stmt) []string {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || !isPlain(statement) {
		return nil
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		for _, part := range word.Parts {
			text, ok := textOf(part)
			if !ok {
				return nil
			}
			words[i] += text
		}
	}
	return words
}

func textOf(part syntax.WordPart) (string, bool) {
	switch part := part.(type) {
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		return unescape(part.Parts, "$`\\\"")
	case *syntax.Lit:
		if strings.ContainsAny(part.Value, "*?[{") {
			return "", false
		}
		return unescape([]syntax.WordPart{part}, part.Value) // outside quotes, anything can be escaped
	}
	return "", false
}

// unescape joins literal parts, and drops each backslash that stands before one of the
// escapable characters. It fails if a part is an expansion.
func unescape(parts []syntax.WordPart, escapable string) (string, bool) {
	var text strings.Builder
	for _, part := range parts {
		literal, ok := part.(*syntax.Lit)
		if !ok {
			return "", false
		}
		value := literal.Value
		for i := 0; i < len(value); i++ {
			if value[i] == '\\' && i+1 < len(value) && strings.IndexByte(escapable, value[i+1]) >= 0 {
				i++
			}
			text.WriteByte(value[i])
		}
	}
	return text.String(), true
}
