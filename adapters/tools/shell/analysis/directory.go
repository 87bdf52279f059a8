package analysis

import (
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

func (a *analyzer) start(dir string) {
	real, ok := resolve("", dir)
	if !ok || !path.IsAbs(dir) {
		a.raise(adrift)
		return
	}
	here := place{real, real}
	// Bash keeps the environment's name for the directory, if it is one.
	if pwd := a.getenv("PWD"); pwd != real && path.IsAbs(pwd) {
		if target, _ := resolve("", pwd); target == real {
			here.logical = path.Clean(pwd)
		}
	}
	a.state.dirs = []place{here}
	a.trail = a.state
}

func workingDirectory(s state) value {
	v := value{noOption: true}
	if !s.has(adrift) {
		for _, dir := range s.dirs {
			v.texts = append(v.texts, dir.logical)
		}
	}
	return v
}

func (s state) realDirs() (dirs []string) {
	if !s.has(adrift) {
		for _, dir := range s.dirs {
			dirs = append(dirs, dir.real)
		}
	}
	return dirs
}

// moved returns the state after a change of directory, and whether the change
// is sure to succeed. A logical one takes ".." from the name, as cd does.
func (a *analyzer) moved(target argument, logical bool) (next state, sure bool) {
	next, sure = a.state, target.single
	a.ever |= adrift
	if len(target.texts) == 0 || len(target.texts) > maxDirs {
		next.flags |= adrift
		return next, false
	}
	next.dirs = nil
	lost := false
	for _, text := range target.texts {
		lost = lost || a.state.has(adrift) && !path.IsAbs(text)
		for _, dir := range a.state.dirs {
			name := path.Clean(from(dir.logical, text))
			real, ok := resolve("", name)
			if !logical || !ok || !enterable(real) || strings.Contains(text, "..") && !enterable(from(dir.logical, text)) {
				if logical && ok {
					next.dirs, sure = union(next.dirs, []place{{name, real}}), false
				}
				real, ok = resolve(dir.real, text)
				name, sure = real, sure && enterable(real)
			}
			if lost = lost || !ok; ok {
				next.dirs = union(next.dirs, []place{{name, real}})
			}
		}
	}
	if next.flags &^= adrift; lost || len(next.dirs) == 0 || len(next.dirs) > maxDirs {
		next.dirs, next.flags = next.dirs[:min(len(next.dirs), maxDirs)], next.flags|adrift
	}
	return next, sure && !lost
}

func enterable(dir string) bool { return unix.Access(dir+"/", unix.X_OK) == nil }

// cd also serves pushd and popd, whose stack is not followed.
func (c *call) cd() {
	c.ReadOnly = true
	parsed := c.parse(&grammar{flags: "-L -P", ordered: true})
	target := argument{}
	switch {
	case parsed.doubtful, len(parsed.operands) > 1, c.name == "popd":
	case len(parsed.operands) == 1:
		target = parsed.operands[0]
	case c.name == "cd":
		target = argument{value: c.variable("HOME")}
	}
	searched := c.variable("CDPATH")
	searches := len(searched.texts) != 1 || searched.texts[0] != ""
	lost := parsed.has("-L") && parsed.has("-P")
	for _, text := range target.texts {
		if text == "-" || strings.HasPrefix(text, "+") {
			target = argument{}
		}
		lost = lost || searches && text != "." && text != ".." && !hasAnyPrefix(text, "/", "./", "../")
	}
	next, sure := c.moved(target, !parsed.has("-P"))
	if lost {
		next.flags, sure = next.flags|adrift, false
	}
	c.end = &outcome{success: next, failure: next}
	if !sure {
		c.end.failure = c.state
	}
	c.become(c.join(c.end.success, c.end.failure))
}
