package shellsyntax

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Past these limits a command is not analysed. They bound the parser's time and
// the depth of its recursion.
const (
	oldMaxSize  = 8 << 10
	oldMaxDepth = 64
)

// ReadOnly reports whether the command is known to write nothing: every program
// in it is a well-known reader, and no redirection writes a file. It trusts
// that those names mean the usual programs with harmless configuration, so it
// is no security check.
func ReadOnly(command string) bool {
	// The parser treats NUL and CR differently from bash.
	if len(command) > oldMaxSize || strings.ContainsAny(command, "\x00\r") || tooManyOpeners(command) {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return false
	}
	ok := true
	syntax.Walk(file, func(node syntax.Node) bool {
		ok = ok && writesNothing(node)
		return ok
	})
	return ok
}

// tooManyOpeners counts brackets without pairing them, as a quoted closer would
// hide the true depth.
func tooManyOpeners(command string) bool {
	return strings.Count(command, "(")+strings.Count(command, "{") > oldMaxDepth
}

// writesNothing judges a node apart from its children. Left out on purpose are
// functions, which change what a name runs, and arithmetic and [[ ]],
// which run the commands that they find in a variable's value.
func writesNothing(node syntax.Node) bool {
	switch n := node.(type) {
	case nil, *syntax.File, *syntax.BinaryCmd, *syntax.Block, *syntax.Subshell, *syntax.IfClause,
		*syntax.WhileClause, *syntax.CaseClause, *syntax.CaseItem, *syntax.TimeClause, *syntax.WordIter,
		*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst, *syntax.ProcSubst:
		return true
	case *syntax.Stmt:
		return !n.Coprocess
	case *syntax.ForClause:
		loop, ok := n.Loop.(*syntax.WordIter)
		return ok && !n.Select && isPrivateName(loop.Name.Value)
	case *syntax.Assign:
		return n.Name != nil && n.Index == nil && isPrivateName(n.Name.Value)
	case *syntax.ParamExp:
		return isPlainExpansion(n)
	case *syntax.Redirect:
		return redirectWritesNothing(n)
	case *syntax.CallExpr:
		return len(n.Args) == 0 || callWritesNothing(n.Args)
	}
	return false
}

// isPrivateName reports whether setting the variable leaves programs as they
// are. Those that matter, such as PATH, have capitals.
func isPrivateName(name string) bool {
	return name == strings.ToLower(name) || name == "LC_ALL" || name == "LANG" || name == "TZ"
}

func isPlainExpansion(p *syntax.ParamExp) bool {
	if p.Excl || p.Index != nil || p.Slice != nil {
		return false
	}
	return p.Exp == nil ||
		p.Exp.Op != syntax.OtherParamOps && p.Exp.Op != syntax.AssignUnset && p.Exp.Op != syntax.AssignUnsetOrNull
}

func redirectWritesNothing(r *syntax.Redirect) bool {
	if r.N != nil && !oldIsNumber(r.N.Value) { // {name}> assigns
		return false
	}
	target, known := literal(r.Word)
	switch r.Op {
	case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.DplOut:
		return known && (oldIsNumber(target) || target == "-" || target == "/dev/null")
	}
	return known && target == "/dev/null"
}

func oldIsNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
