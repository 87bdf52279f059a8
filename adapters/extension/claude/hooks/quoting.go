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
		return command // The shell will say what is wrong with it.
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

// quoter collects the edits that quote a command's variables.
type quoter struct {
	command   string
	variables variables
	edits     []edit
	// exempt are the words in which quotes would be text, or that are rewritten whole.
	exempt map[*syntax.Word]bool
}

// edit replaces a range of bytes with text.
type edit struct {
	from, to int
	text     string
}

func (q *quoter) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Redirect:
		q.exempt[node.Hdoc] = true
	case *syntax.CallExpr:
		q.quoteInnerScript(node.Args)
	case *syntax.Word:
		for _, part := range node.Parts {
			if !q.exempt[node] {
				q.quotePart(part)
			}
		}
	}
	return true
}

func (q *quoter) quotePart(part syntax.WordPart) {
	from, to, source := q.locate(part)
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
		// Close the single quotes before each variable, and open them again after it.
		quoted := configfile.Substitute(source, func(name string) (string, bool) {
			return `'"${` + name + `}"` + reopen, q.variables[name] != ""
		})
		q.edits = append(q.edits, edit{from, to, quoted})
	}
}

// quoteInnerScript leaves the variables in the script of "sh -c" to the inner shell,
// which would otherwise split them, or run them.
func (q *quoter) quoteInnerScript(args []*syntax.Word) {
	for i := 2; i < len(args); i++ {
		isShell := slices.Contains([]string{"sh", "bash", "zsh", "dash"}, filepath.Base(args[i-2].Lit()))
		option := args[i-1].Lit()
		takesScript := strings.HasPrefix(option, "-") && strings.HasSuffix(option, "c")
		if !isShell || !takesScript {
			continue
		}
		script, ok := expandWord(args[i].Parts, func(name string) (string, bool) { return "${" + name + "}", q.variables[name] != "" })
		if ok {
			from, to, _ := q.locate(args[i])
			q.exempt[args[i]] = true
			q.edits = append(q.edits, edit{from, to, quote(quoteVariables(script, q.variables))})
		}
	}
}

func (q *quoter) locate(node syntax.Node) (from, to int, source string) {
	to = min(int(node.End().Offset()), len(q.command))
	from = min(int(node.Pos().Offset()), to)
	return from, to, q.command[from:to]
}

// quote returns text as one word of a shell. The names of assets depend on its exact result.
func quote(text string) string {
	if text != "" && hasOnlyNameRunes(text, "-./:") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
