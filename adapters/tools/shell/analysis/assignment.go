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
	// Bash evaluates what is assigned to one of these as arithmetic.
	integerVariables = "HISTCMD BASH_SUBSHELL"
	// These can be passed to a program without making it run or open anything else.
	harmlessVariables = "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME TZ TERM COLUMNS LINES IFS CI " +
		"NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE DEBUG VERBOSE CGO_ENABLED GOOS GOARCH GOMAXPROCS GO111MODULE NODE_ENV " +
		"RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT"
)

// variable returns what is known of a variable in the current state.
func (sh *shell) variable(name string) value { return sh.variableIn(sh.state, name) }

func (sh *shell) variableIn(s state, name string) value {
	switch {
	case inList(numericVariables, name):
		return value{number: true}
	case s.has(varsUnknown), !isName(name), inList(shellVariables, name), strings.HasPrefix(name, "BASH"):
		return value{}
	case name == "PWD":
		return workingDirectory(s)
	}
	if v, ok := s.vars[name]; ok {
		return v
	}
	text := sh.getenv(name)
	if text == "" && inList(defaultedVariables, name) {
		return value{}
	}
	v := exactValue(text)
	v.private = true
	return v
}

// setVariable records an assignment. Programs see the variable if it is exported.
func (e *expander) setVariable(name string, v value, exported bool) {
	holdsNumber := inList(integerVariables, name) || inList(numericVariables, name)
	switch {
	case !isName(name), inList(evaluatedVariables, name), holdsNumber && !v.number:
		e.report.unknown("it sets " + shorten(name) + ", which can make bash run other commands")
		for _, text := range v.texts {
			e.expandedAgain(text)
		}
	case name == "GLOBIGNORE":
		e.shell.setFlags(globsChanged)
	}
	if e.shell.altersPrograms(name, v, exported) {
		e.shell.setFlags(envAltered)
	}
	if slices.Contains(e.shell.readOnlyVars, name) {
		v = value{}
		e.shell.mayAbort = true
	}
	e.shell.mayAbort = e.shell.mayAbort || inList("UID EUID PPID", name) || strings.HasPrefix(name, "BASH")
	e.shell.setState(e.shell.state.with(name, v))
}

// altersPrograms reports whether an assignment may change what programs do.
func (sh *shell) altersPrograms(name string, v value, exported bool) bool {
	if inList(harmlessVariables, name) {
		return false
	}
	if inList("PAGER GIT_PAGER", name) && len(v.texts) == 1 && (v.texts[0] == "cat" || v.texts[0] == "") {
		return false
	}
	return exported || sh.getenv(name) != "" || inList("PATH EXECIGNORE HOME", name) || hasAnyPrefix(name, "LD_", "DYLD_", "GIT_", "BASH_")
}

// setNamed sets the variable that an argument names, as read and unset do.
func (e *expander) setNamed(name argument) {
	if text, ok := name.sure(); ok && isName(text) {
		e.setVariable(text, value{}, false)
	} else {
		e.evaluates(name.value, name.shown)
	}
}

// assign walks name=value, also with an index or an array.
func (w *walker) assign(n *syntax.Assign, exported bool) {
	v := exactValue("")
	if n.Value != nil {
		v = w.words.assigned(n.Value)
	}
	w.words.subscript(n.Index)
	if n.Array != nil {
		for _, element := range n.Array.Elems {
			w.words.subscript(element.Index)
			w.words.text(element.Value)
		}
	}
	if n.Array != nil || n.Index != nil {
		w.shell.hasArrays = true
		v = value{}
	}
	if n.Append {
		v = value{}
	}
	w.words.setVariable(n.Name.Value, v, exported)
}

// declare walks export, local, declare, typeset and readonly.
func (w *walker) declare(n *syntax.DeclClause) {
	variant := n.Variant.Value
	letters := "" // of its options
	words := []argument{literalArgument(variant)}
	for _, assign := range n.Args {
		shown := argument{shown: w.source.of(assign)}
		if assign.Name == nil {
			shown = argument{value: w.words.text(assign.Value), shown: shown.shown, single: true}
			if text, _ := shown.sure(); hasAnyPrefix(text, "-", "+") {
				letters += text[1:]
			} else {
				w.words.evaluates(shown.value, shown.shown)
			}
		}
		words = append(words, shown)
	}
	if strings.Contains(letters, "p") || !slices.ContainsFunc(n.Args, func(assign *syntax.Assign) bool { return assign.Name != nil }) {
		w.secrets.print(wholeEnvironment)
	}
	if strings.Trim(letters, "aAgprx-") != "" {
		w.report.unknown(variant + " -" + shorten(letters) + " changes what names mean")
	}
	w.shell.hasArrays = w.shell.hasArrays || strings.ContainsAny(letters, "aA")
	before := w.shell.state
	for _, assign := range n.Args {
		if assign.Name == nil {
			continue
		}
		name := assign.Name.Value
		exported := variant == "export" || strings.Contains(letters, "x")
		w.assign(assign, exported)
		v := w.shell.variable(name)
		// If the variable is an array, bash evaluates a value such as "(...)".
		mayBeArray := w.shell.hasArrays || inList(shellVariables+" PIPESTATUS", name) || strings.HasPrefix(name, "BASH")
		mayBeList := v.texts == nil || strings.Contains(strings.Join(v.texts, ""), "(")
		if assign.Value != nil && mayBeArray && mayBeList {
			w.words.evaluates(v, w.source.of(assign))
		}
		// All the words are expanded before any is assigned, and local fails outside a function.
		source := w.source.of(assign)
		braces := strings.Contains(strings.ReplaceAll(source, "${", ""), "{")
		if assign.Naked || braces || len(n.Args) > 1 && strings.ContainsAny(source, "$~") || strings.Contains(letters, "p") {
			w.words.setVariable(name, value{}, exported)
		} else if variant == "local" {
			w.words.setVariable(name, v.or(w.shell.variableIn(before, name)), exported)
		}
		if variant == "readonly" || strings.Contains(letters, "r") {
			w.shell.readOnlyVars = union(w.shell.readOnlyVars, []string{name})
		}
	}
	inv := w.invocation(words)
	inv.ReadOnly = true
	w.report.script.Invocations = append(w.report.script.Invocations, inv)
}
