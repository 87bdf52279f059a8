package analysis

import (
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// start puts the shell in its first directory.
func (sh *shell) start(dir string) {
	real, ok := resolve("", dir)
	if !ok || !path.IsAbs(dir) {
		sh.setFlags(dirUnknown)
		return
	}
	here := workDir{real, real}
	// Bash keeps the environment's PWD as the directory's name, if that leads to the directory.
	if pwd := sh.getenv("PWD"); pwd != real && path.IsAbs(pwd) {
		if target, _ := resolve("", pwd); target == real {
			here.logical = path.Clean(pwd)
		}
	}
	sh.state.dirs = []workDir{here}
	sh.visited = sh.state
}

// workingDirectory returns the value of $PWD.
func workingDirectory(s state) value {
	v := value{noOption: true}
	if !s.has(dirUnknown) {
		for _, dir := range s.dirs {
			v.texts = append(v.texts, dir.logical)
		}
	}
	return v
}

// realDirs returns the resolved directories that the shell may be in, or nil if they are not all known.
func (s state) realDirs() (dirs []string) {
	if !s.has(dirUnknown) {
		for _, dir := range s.dirs {
			dirs = append(dirs, dir.real)
		}
	}
	return dirs
}

// afterChdir returns the state after a change of directory, and whether the change is sure to
// succeed. A logical change applies ".." to the directory's name, as cd does, and not to
// the directory that links lead to.
func (sh *shell) afterChdir(target argument, logical bool) (next state, sure bool) {
	next = sh.state
	sh.everSet |= dirUnknown
	if len(target.texts) == 0 || len(target.texts) > maxDirs {
		next.flags |= dirUnknown
		return next, false
	}
	next.dirs = nil
	sure = target.single
	lost := false // it may end in a directory that is not known
	for _, text := range target.texts {
		if sh.state.has(dirUnknown) && !path.IsAbs(text) {
			lost = true
		}
		for _, dir := range sh.state.dirs {
			name := path.Clean(joinPath(dir.logical, text))
			real, ok := resolve("", name)
			if logical && ok {
				next.dirs = union(next.dirs, []workDir{{name, real}})
				if canEnter(real) && (!strings.Contains(text, "..") || canEnter(joinPath(dir.logical, text))) {
					continue
				}
				sure = false
			}
			// The change is physical, or bash tries that after the logical change fails.
			real, ok = resolve(dir.real, text)
			sure = sure && canEnter(real)
			if ok {
				next.dirs = union(next.dirs, []workDir{{real, real}})
			} else {
				lost = true
			}
		}
	}
	next.flags &^= dirUnknown
	if lost || len(next.dirs) == 0 || len(next.dirs) > maxDirs {
		next.dirs = next.dirs[:min(len(next.dirs), maxDirs)]
		next.flags |= dirUnknown
	}
	return next, sure && !lost
}

func canEnter(dir string) bool { return unix.Access(dir+"/", unix.X_OK) == nil }

// describeCd describes cd, and also pushd and popd, whose stack is not followed.
func describeCd(c *call) {
	c.ReadOnly = true
	parsed := c.parse(&grammar{flags: "-L -P", stopsAtOperand: true})
	target := argument{}
	switch {
	case parsed.uncertain, len(parsed.operands) > 1, c.name == "popd":
	case len(parsed.operands) == 1:
		target = parsed.operands[0]
	case c.name == "cd":
		target = argument{value: c.shell.variable("HOME")}
	}
	cdPath := c.shell.variable("CDPATH")
	mayHaveCDPath := len(cdPath.texts) != 1 || cdPath.texts[0] != ""
	lost := parsed.has("-L") && parsed.has("-P")
	for _, text := range target.texts {
		if text == "-" || strings.HasPrefix(text, "+") {
			target = argument{}
		}
		ignoresCDPath := text == "." || text == ".." || hasAnyPrefix(text, "/", "./", "../")
		if mayHaveCDPath && !ignoresCDPath {
			lost = true
		}
	}
	next, sure := c.shell.afterChdir(target, !parsed.has("-P"))
	if lost {
		next.flags |= dirUnknown
		sure = false
	}
	c.end = &outcome{success: next, failure: next}
	if !sure {
		c.end.failure = c.shell.state
	}
	c.shell.setState(c.shell.join(c.end.success, c.end.failure))
}
