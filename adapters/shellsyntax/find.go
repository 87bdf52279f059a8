package shellsyntax

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	findValued = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype -size " +
		"-perm -user -group -uid -gid -links -inum -mtime -atime -ctime -mmin -amin -cmin -newer -anewer -cnewer -newermt " +
		"-samefile -maxdepth -mindepth -fstype -printf"
	findFlags = "( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -empty -depth -xdev -mount -true -false " +
		"-readable -writable -executable -nouser -nogroup -daystart -noleaf -follow -H -L -P -E"
)

func (c *call) find() {
	c.ReadOnly = true
	args := c.args
	mentions := func(names string) bool {
		return slices.ContainsFunc(c.args, func(g argument) bool { text, _ := g.sure(); return among(names, text) })
	}
	for len(args) > 0 && (args[0].is("-H") || args[0].is("-L") || args[0].is("-P") || args[0].is("-E")) {
		args = args[1:]
	}
	count := slices.IndexFunc(args, func(g argument) bool { return g.mayBeOption() || g.is("(") || g.is("!") })
	if count < 0 {
		count = len(args)
	}
	roots, args := args[:count], args[count:]
	if count == 0 {
		roots = []argument{literalArgument(".")}
	}
	c.use(tool.List, false, roots...)

	// A test narrows what is found only where nothing can go round it.
	narrows, follows := !mentions("-o -or ,"), mentions("-L -follow")
	found := listing{hidden: true}
	each := func(whole bool) argument {
		l := found
		l.whole = whole
		if names := c.listed(roots, l); names != nil && !follows {
			return argument{value: names.lines, shown: "{}"}
		}
		return argument{value: value{noOption: true}, shown: "{}"}
	}
	for negated := false; len(args) > 0; {
		text, _ := args[0].sure()
		shown := args[0].shown
		args = args[1:]
		switch {
		case among(findFlags, text):
			narrows = narrows && !among("-print -print0", text) && (!negated || text != "(")
		case among(findValued, text) && len(args) > 0:
			operand, _ := args[0].sure()
			if !args[0].single && (len(args[0].texts) == 0 || args[0].mayBeOption()) {
				c.unknown("find is given " + brief(args[0].shown) + ", which could be an action")
			}
			if narrows && !negated && text == "-name" {
				found.name = operand
			}
			found.noLinks = found.noLinks || narrows && !negated && text == "-type" && operand == "f"
			args = args[1:]
		case text == "-delete":
			c.ReadOnly = false
			if item := each(true); item.listing != nil {
				c.use(tool.Write, true, roots...)
			} else {
				c.use(tool.Write, true, item)
			}
		case among("-fprint -fprint0 -fprintf -fls", text) && len(args) > 0:
			c.ReadOnly = false
			c.use(tool.Write, false, args[0])
			if args = args[1:]; text == "-fprintf" && len(args) > 0 {
				args = args[1:]
			}
		case among("-exec -execdir -ok -okdir", text):
			args = c.findExec(args, each(true), strings.HasSuffix(text, "dir"))
		case text == "":
			c.unknown("find is given " + brief(shown) + ", which could be an action")
		default:
			c.ReadOnly = false
			c.mentionAll()
		}
		negated = text == "!" || text == "-not"
	}
	if item := each(false); c.ReadOnly && item.listing != nil && !mentions("-printf -ls -exec -execdir -ok -okdir") {
		c.output = &stream{lines: item.value}
	}
}

// findExec lists the command of an -exec, and returns the arguments after it.
func (c *call) findExec(args []argument, item argument, moves bool) []argument {
	end := 0
	for ; end < len(args) && !args[end].is(";") && (end == 0 || !args[end].is("+") || !args[end-1].is("{}")); end++ {
		if g := args[end]; g.texts == nil || slices.Contains(g.texts, ";") || !g.literal && slices.Contains(g.texts, "+") {
			c.unknown("find is given " + brief(g.shown) + ", which could be an action")
		}
	}
	c.subshell(func() {
		if moves {
			c.raise(adrift)
			item.listing = nil
		}
		words := replaced(args[:end], "{}", item)
		if end < len(args) && args[end].is("+") {
			words[end-1].single = false
		}
		c.run(words, nil)
	})
	return args[min(end+1, len(args)):]
}
