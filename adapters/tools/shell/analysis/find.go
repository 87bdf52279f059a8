package analysis

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	findValued = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype -size " +
		"-perm -user -group -uid -gid -links -inum -mtime -atime -ctime -mmin -amin -cmin -newer -anewer -cnewer -newermt " +
		"-samefile -maxdepth -mindepth -fstype -printf"
	findFlags = "( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -empty -depth -xdev -mount -true -false " +
		"-readable -writable -executable -nouser -nogroup -daystart -noleaf -follow -H -L -P -E"
	// These let every name through to their own action.
	findUnselective = "-a -and -print -print0 -depth -xdev -mount -delete -exec -execdir -ok -okdir"
)

// findCall is a call of find, while its expression is read from left to right.
type findCall struct {
	*call
	roots []argument
	// found is what the tests since the last -o say of each name. Only tests outside
	// parentheses count, since no name can bypass those.
	found    listing
	printed  []listing // found as it was at each -print
	branches bool      // there was an -o
	depth    int       // of parentheses
	negated  bool      // the last argument was ! or -not
	follows  bool      // it follows links
	// selective says that a test so far has left out names in a way that found does not tell.
	selective bool
	maxDepth  int
}

func describeFind(c *call) {
	c.ReadOnly = true
	roots, expression := findRoots(c.args)
	c.use(tool.List, false, roots...)
	f := findCall{call: c, roots: roots, found: listing{hidden: true}}
	f.follows = f.mentions("-L -follow")
	for len(expression) > 0 {
		expression = f.primary(expression[0], expression[1:])
	}
	switch {
	case len(f.printed) == 1:
		f.found = f.printed[0]
	case len(f.printed) > 1 || f.branches:
		f.found = listing{hidden: true}
	}
	item := f.item(false)
	if c.ReadOnly && item.listing != nil && !f.mentions("-printf -ls -exec -execdir -ok -okdir") {
		c.output = &stream{lines: item.value}
	}
}

// findRoots splits find's arguments into the paths to start from and the expression.
func findRoots(args []argument) (roots, expression []argument) {
	for len(args) > 0 && (args[0].is("-H") || args[0].is("-L") || args[0].is("-P") || args[0].is("-E")) {
		args = args[1:]
	}
	count := slices.IndexFunc(args, func(arg argument) bool { return arg.mayBeOption() || arg.is("(") || arg.is("!") })
	if count < 0 {
		count = len(args)
	}
	if count == 0 {
		return []argument{literalArgument(".")}, args
	}
	return args[:count], args[count:]
}

// mentions reports whether any argument is one of names.
func (f *findCall) mentions(names string) bool {
	return slices.ContainsFunc(f.args, func(arg argument) bool {
		text, _ := arg.sure()
		return inList(names, text)
	})
}

// item returns an argument that stands for each name that passes the tests so far.
// whole says that the name's user does not split it at blanks.
func (f *findCall) item(whole bool) argument {
	l := f.found
	l.whole = whole
	l.predictable = !f.selective || len(l.names) > 0
	l.maxDepth = f.maxDepth
	if names := f.listingOutput(f.roots, l); names != nil && !f.follows {
		return argument{value: names.lines, shown: "{}"}
	}
	return argument{value: value{noOption: true}, shown: "{}"}
}

func (f *findCall) mayBeAction(arg argument) {
	f.report.unknown("find is given " + shorten(arg.shown) + ", which could be an action")
}

// primary reads one operator, test or action, and returns the arguments after its own.
func (f *findCall) primary(first argument, rest []argument) []argument {
	text, _ := first.sure()
	// narrow judges the tests that have an operand.
	f.selective = f.selective || !inList(findValued, text) && !inList(findUnselective, text)
	switch {
	case text == "(":
		names := alternativeNames(rest)
		if f.narrows() && names != nil {
			f.found.names = names
		}
		f.depth++
	case text == ")":
		f.depth--
	case inList("-o -or ,", text) && f.depth == 0:
		f.found = listing{hidden: true}
		f.branches = true
	case inList("-print -print0", text):
		f.printed = append(f.printed, f.found)
	case inList(findFlags, text):
	case inList(findValued, text) && len(rest) > 0:
		f.narrow(text, rest[0])
		rest = rest[1:]
	case text == "-delete":
		f.ReadOnly = false
		item := f.item(true)
		f.discards.addFiles(f.call, []argument{item}, false, false)
		switch {
		case item.listing == nil:
			f.use(tool.Write, true, item)
		case len(item.listing.names) > 0:
			f.use(tool.Write, false, item) // it removes no folder that is not empty
		default:
			f.use(tool.Write, true, f.roots...)
		}
	case inList("-fprint -fprint0 -fprintf -fls", text) && len(rest) > 0:
		f.ReadOnly = false
		f.use(tool.Write, false, rest[0])
		rest = rest[1:]
		if text == "-fprintf" && len(rest) > 0 { // its format
			rest = rest[1:]
		}
	case inList("-exec -execdir -ok -okdir", text):
		rest = f.exec(rest, strings.HasSuffix(text, "dir"))
		f.selective = true // its command may fail
	case text == "":
		f.mayBeAction(first)
	default:
		f.ReadOnly = false
		f.mentionAll()
	}
	f.negated = text == "!" || text == "-not"
	return rest
}

// narrows reports whether each name that gets further has passed the next test.
func (f *findCall) narrows() bool { return f.depth == 0 && !f.negated }

// namePattern returns the glob that -name or -iname matches a name against, or "".
func namePattern(test, operand string) string {
	if test == "-name" {
		return operand
	}
	if test != "-iname" || strings.ContainsFunc(operand, func(r rune) bool { return r == '[' || r == '\\' || r > unicode.MaxASCII }) {
		return ""
	}
	var pattern strings.Builder
	for _, r := range operand {
		if unicode.IsLetter(r) {
			pattern.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
		} else {
			pattern.WriteRune(r)
		}
	}
	return pattern.String()
}

// alternativeNames returns the patterns of "-name a -o -name b )", or nil for any other expression.
func alternativeNames(args []argument) []string {
	var names []string
	for ; len(args) >= 3; args = args[3:] {
		test, _ := args[0].sure()
		operand, _ := args[1].sure()
		name := namePattern(test, operand)
		if name == "" {
			return nil
		}
		names = append(names, name)
		if args[2].is(")") {
			return names
		}
		if !args[2].is("-o") && !args[2].is("-or") {
			return nil
		}
	}
	return nil
}

// narrow notes what a test with an operand says of the names that pass it.
func (f *findCall) narrow(test string, operand argument) {
	if !operand.single && (len(operand.texts) == 0 || operand.mayBeOption()) {
		f.mayBeAction(operand)
	}
	text, _ := operand.sure()
	switch {
	case test == "-maxdepth":
		f.maxDepth, _ = strconv.Atoi(text)
		f.selective = f.selective || f.maxDepth == 0
	case test == "-mindepth" && text == "1":
	case !f.narrows():
		f.selective = true
	case namePattern(test, text) != "":
		f.found.names = []string{namePattern(test, text)}
	case test == "-type" && text == "f":
		f.found.noLinks = true
	default:
		f.selective = true
	}
}

// exec lists the command of an -exec, and returns the arguments after it. moves says that
// the command runs in each file's own directory.
func (f *findCall) exec(args []argument, moves bool) []argument {
	item := f.item(true)
	end := 0
	for ; end < len(args); end++ {
		arg := args[end]
		if arg.is(";") || arg.is("+") && end > 0 && args[end-1].is("{}") {
			break
		}
		mayEndCommand := arg.texts == nil || slices.Contains(arg.texts, ";") || !arg.literal && slices.Contains(arg.texts, "+")
		if mayEndCommand {
			f.mayBeAction(arg)
		}
	}
	f.shell.subshell(func() {
		if moves {
			f.shell.setFlags(dirUnknown)
			item.listing = nil
		}
		words := replacePlaceholder(args[:end], "{}", item)
		if end < len(args) && args[end].is("+") {
			words[end-1].single = false
		}
		f.walker.run(words, nil)
	})
	return args[min(end+1, len(args)):]
}
