package hooks

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/adapters/system/configfile"
)

// quoteVariables rewrites a shell command so that each of the variables expands
// to one word, whether it was written bare or in either kind of quotes. Values
// reach the shell only through its environment, so it reads none as code.
func quoteVariables(command string, v variables) string {
	if !strings.Contains(command, "$") {
		return command
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return command // the shell says what is wrong with it
	}
	q := quoter{command: command, variables: v, exempt: map[*syntax.Word]bool{}}
	syntax.Walk(file, q.visit)
	slices.SortStableFunc(q.edits, func(a, b edit) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var out strings.Builder
	done := 0
	for _, e := range q.edits {
		if e.from >= done {
			out.WriteString(command[done:e.from] + e.text)
			done = e.to
		}
	}
	return out.String() + command[done:]
}

type quoter struct {
	command   string
	variables variables
	edits     []edit
	// exempt are the words in which quotes would be text, or that are rewritten whole.
	exempt map[*syntax.Word]bool
}

type edit struct {
	from, to int
	text     string
}

func (q *quoter) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Redirect:
		q.exempt[node.Hdoc] = true
	case *syntax.CallExpr:
		q.innerScript(node.Args)
	case *syntax.Word:
		for _, part := range node.Parts {
			if !q.exempt[node] {
				q.part(part)
			}
		}
	}
	return true
}

func (q *quoter) part(part syntax.WordPart) {
	from, to, source := q.place(part)
	switch part := part.(type) {
	case *syntax.ParamExp:
		if part.Param != nil && q.variables[part.Param.Value] != "" && strings.HasPrefix(source, "$") {
			q.edits = append(q.edits, edit{from, to, `"` + source + `"`})
		}
	case *syntax.SglQuoted:
		reopen := "'"
		if part.Dollar {
			reopen = "$'"
		}
		q.edits = append(q.edits, edit{from, to, configfile.Substitute(source, func(name string) (string, bool) {
			return `'"${` + name + `}"` + reopen, q.variables[name] != ""
		})})
	}
}

// innerScript leaves the variables in the script of "sh -c" to the inner shell,
// which would otherwise split them, or run them.
func (q *quoter) innerScript(args []*syntax.Word) {
	for i := 2; i < len(args); i++ {
		shell, option := filepath.Base(args[i-2].Lit()), args[i-1].Lit()
		if !slices.Contains([]string{"sh", "bash", "zsh", "dash"}, shell) || !strings.HasPrefix(option, "-") || !strings.HasSuffix(option, "c") {
			continue
		}
		script, ok := evaluate(args[i].Parts, func(name string) (string, bool) { return "${" + name + "}", q.variables[name] != "" })
		if from, to, _ := q.place(args[i]); ok {
			q.exempt[args[i]] = true
			q.edits = append(q.edits, edit{from, to, quote(quoteVariables(script, q.variables))})
		}
	}
}

func (q *quoter) place(node syntax.Node) (from, to int, source string) {
	to = min(int(node.End().Offset()), len(q.command))
	from = min(int(node.Pos().Offset()), to)
	return from, to, q.command[from:to]
}

// quote returns text as one word of a shell.
func quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune("-./:", r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
