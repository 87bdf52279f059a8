package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// Bash gives these their values, whatever the environment says.
	numericVariables = "? # $ ! RANDOM SRANDOM SECONDS LINENO PPID UID EUID BASHPID EPOCHSECONDS SHLVL OPTIND PIPESTATUS"
	shellVariables   = "_ OLDPWD REPLY OPTARG OPTERR MAPFILE COPROC COPROC_PID FUNCNAME DIRSTACK GROUPS HOSTNAME HOSTTYPE " +
		"OSTYPE MACHTYPE SHELLOPTS IFS PS1 PS2 PS4 HISTCMD EPOCHREALTIME COMP_WORDBREAKS"
	// Bash gives these a value if the environment has none.
	defaultedVariables = "PATH SHELL TERM"
	// Setting one of these can run a command, or change how bash reads the rest.
	evaluatedVariables = "PS4 ENV BASH_ENV BASH_CMDS BASH_ALIASES BASH_COMPAT BASHOPTS SHELLOPTS POSIXLY_CORRECT PWD DIRSTACK " +
		"PROMPT_COMMAND TEXTDOMAIN TEXTDOMAINDIR"
	integerVariables = "HISTCMD BASH_SUBSHELL"
	// These can be passed to a program without making it run or open anything else.
	harmlessVariables = "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME TZ TERM COLUMNS LINES IFS CI " +
		"NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE DEBUG VERBOSE CGO_ENABLED GOOS GOARCH GOMAXPROCS GO111MODULE NODE_ENV " +
		"RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT"
)

func (a *analyzer) variable(name string) value { return a.variableIn(a.state, name) }

func (a *analyzer) variableIn(s state, name string) value {
	switch {
	case among(numericVariables, name):
		return value{number: true}
	case s.has(vague), !isName(name), among(shellVariables, name), strings.HasPrefix(name, "BASH"):
		return value{}
	case name == "PWD":
		return workingDirectory(s)
	}
	if v, ok := s.vars[name]; ok {
		return v
	}
	text := a.getenv(name)
	if text == "" && among(defaultedVariables, name) {
		return value{}
	}
	v := exactly(text)
	v.private = true
	return v
}

// set records an assignment, which programs see if it is exported.
func (a *analyzer) set(name string, v value, exported bool) {
	switch {
	case !isName(name), among(evaluatedVariables, name), (among(integerVariables, name) || among(numericVariables, name)) && !v.number:
		a.unknown("it sets " + brief(name) + ", which can make bash run other commands")
		for _, text := range v.texts {
			a.expandedAgain(text)
		}
	case name == "GLOBIGNORE":
		a.raise(oddGlobs)
	}
	if a.alters(name, v, exported) {
		a.raise(altered)
	}
	if slices.Contains(a.frozen, name) {
		v, a.mayAbort = value{}, true
	}
	a.mayAbort = a.mayAbort || among("UID EUID PPID", name) || strings.HasPrefix(name, "BASH")
	a.become(a.state.with(name, v))
}

func (a *analyzer) alters(name string, v value, exported bool) bool {
	if among(harmlessVariables, name) {
		return false
	}
	if among("PAGER GIT_PAGER", name) && len(v.texts) == 1 && (v.texts[0] == "cat" || v.texts[0] == "") {
		return false
	}
	return exported || a.getenv(name) != "" || among("PATH EXECIGNORE HOME", name) || hasAnyPrefix(name, "LD_", "DYLD_", "GIT_", "BASH_")
}

// setNamed sets the variable that an argument names, as read and unset do.
func (a *analyzer) setNamed(name argument) {
	if text, ok := name.sure(); ok && isName(text) {
		a.set(text, value{}, false)
	} else {
		a.evaluates(name.value, name.shown)
	}
}

func (a *analyzer) assign(n *syntax.Assign, exported bool) {
	v := exactly("")
	if n.Value != nil {
		v = a.assigned(n.Value)
	}
	a.subscript(n.Index)
	if n.Array != nil {
		for _, element := range n.Array.Elems {
			a.subscript(element.Index)
			a.text(element.Value)
		}
	}
	if n.Array != nil || n.Index != nil {
		a.hasArrays, v = true, value{}
	}
	if n.Append {
		v = value{}
	}
	a.set(n.Name.Value, v, exported)
}

// declare walks export, local, declare, typeset and readonly.
func (a *analyzer) declare(n *syntax.DeclClause) {
	variant, letters := n.Variant.Value, ""
	words := []argument{literalArgument(variant)}
	for _, assign := range n.Args {
		shown := argument{shown: a.sourceOf(assign)}
		if assign.Name == nil {
			shown = argument{value: a.text(assign.Value), shown: shown.shown, single: true}
			if text, _ := shown.sure(); hasAnyPrefix(text, "-", "+") {
				letters += text[1:]
			} else {
				a.evaluates(shown.value, shown.shown)
			}
		}
		words = append(words, shown)
	}
	if strings.Contains(letters, "p") || !slices.ContainsFunc(n.Args, func(assign *syntax.Assign) bool { return assign.Name != nil }) {
		a.printSecret(wholeEnvironment)
	}
	if strings.Trim(letters, "aAgprx-") != "" {
		a.unknown(variant + " -" + brief(letters) + " changes what names mean")
	}
	a.hasArrays = a.hasArrays || strings.ContainsAny(letters, "aA")
	before := a.state
	for _, assign := range n.Args {
		if assign.Name == nil {
			continue
		}
		name, exported := assign.Name.Value, variant == "export" || strings.Contains(letters, "x")
		a.assign(assign, exported)
		v := a.variable(name)
		if assign.Value != nil && (a.hasArrays || among(shellVariables+" PIPESTATUS", name) || strings.HasPrefix(name, "BASH")) &&
			(v.texts == nil || strings.Contains(strings.Join(v.texts, ""), "(")) {
			a.evaluates(v, a.sourceOf(assign))
		}
		// All the words are expanded before any is assigned, and local fails outside a function.
		source := a.sourceOf(assign)
		braces := strings.Contains(strings.ReplaceAll(source, "${", ""), "{")
		if assign.Naked || braces || len(n.Args) > 1 && strings.ContainsAny(source, "$~") || strings.Contains(letters, "p") {
			a.set(name, value{}, exported)
		} else if variant == "local" {
			a.set(name, v.or(a.variableIn(before, name)), exported)
		}
		if variant == "readonly" || strings.Contains(letters, "r") {
			a.frozen = union(a.frozen, []string{name})
		}
	}
	a.out.Invocations = append(a.out.Invocations, a.invocation(words))
	a.out.Invocations[len(a.out.Invocations)-1].ReadOnly = true
}
