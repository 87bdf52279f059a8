package analysis

import (
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// discardList finds the files whose content a command throws away. It lists only what exists.
type discardList struct {
	report *report
	shell  *shell
	// files has a budget of its own, so that a large tree does not make the rest of the command unknown.
	files *fileResolver
}

func newDiscardList(findings *report, sh *shell) *discardList {
	return &discardList{report: findings, shell: sh, files: &fileResolver{budget: &budget{}, shell: sh}}
}

// add records a discard of a call, unless it reaches nothing here or is a repeat.
func (d *discardList) add(c *call, discard tool.Discard) {
	const window = 64
	if len(discard.Paths) == 0 || d.shell.state.has(filesElsewhere) {
		return
	}
	discard.Command = strings.Join(c.Words, " ")
	discard.Paths = slices.Compact(slices.Sorted(slices.Values(discard.Paths)))
	found := d.report.script.Discards
	same := func(other tool.Discard) bool { return reflect.DeepEqual(discard, other) }
	if !slices.ContainsFunc(found[max(0, len(found)-window):], same) {
		d.report.script.Discards = append(d.report.script.Discards, discard)
	}
}

// addFiles records that a call throws away the files that args name. With trees, that includes
// directories. With follow, it is what a link points to that is lost, and not the link.
func (d *discardList) addFiles(c *call, args []argument, trees, follow bool) {
	var named []string
	for _, arg := range args {
		if l := arg.listing; l != nil {
			d.add(c, tool.Discard{Paths: d.listed(l, trees), Tracked: !l.onlyUntracked, Untracked: !l.onlyTracked})
		}
		for _, text := range arg.texts {
			named = append(named, d.existing(text, follow)...)
		}
	}
	if !trees {
		named = slices.DeleteFunc(named, isRealDirectory)
	}
	d.add(c, tool.Discard{Paths: named, Tracked: true, Untracked: true})
}

// existing returns what text names in each directory that the shell may be in.
func (d *discardList) existing(text string, follow bool) (paths []string) {
	if text == "" || d.shell.state.has(dirUnknown) && !path.IsAbs(text) {
		return nil
	}
	folder, name := path.Split(text)
	if follow || name == "." || name == ".." {
		folder = text
		name = ""
	}
	for _, dir := range d.shell.state.dirs {
		d.files.budget.paths++
		if d.files.budget.paths > maxPaths {
			break
		}
		resolved, ok := resolveBelow(dir.real, folder)
		full := path.Join(resolved, name)
		info, err := os.Lstat(full)
		if ok && err == nil && info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) == 0 {
			paths = append(paths, full)
		}
	}
	return paths
}

// listed returns the paths that a listing stands for, or nothing if they cannot be told.
func (d *discardList) listed(l *listing, trees bool) (paths []string) {
	if !l.predictable || !slices.Equal(l.dirs, d.shell.state.dirs) {
		return nil
	}
	trees = trees && !l.noLinks // -type f leaves the directories out too
	for _, text := range l.roots {
		for _, root := range d.existing(text, false) {
			takesAll := len(l.names) == 0 && l.maxDepth == 0
			if takesAll || l.mayName(path.Base(text)) && (trees || !isRealDirectory(root)) {
				paths = append(paths, root)
				continue
			}
			d.walk(root, func(below string, isDir bool) bool {
				matches := l.mayName(path.Base(below)) && (trees || !isDir)
				if matches {
					paths = append(paths, path.Join(root, below))
				}
				return !matches && strings.Count(below, "/")+1 != l.maxDepth
			})
		}
	}
	return paths
}

// walk visits what is below root, but for .git, by its path from there. visit says whether to enter
// a directory. The result is false if the tree was too large to see all of it.
func (d *discardList) walk(root string, visit func(below string, isDir bool) (enter bool)) bool {
	for pending := []string{""}; len(pending) > 0; pending = pending[1:] {
		for _, entry := range d.files.readDir(path.Join(root, pending[0])) {
			below := path.Join(pending[0], entry.Name())
			if entry.Name() != ".git" && visit(below, entry.IsDir()) && entry.IsDir() {
				pending = append(pending, below)
			}
		}
	}
	return d.files.budget.entries <= maxEntries
}

func isRealDirectory(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// recordRemoval records what a writer such as rm throws away.
func recordRemoval(c *call, line commandLine, tree bool) {
	isZero := func(size argument) bool { return size.is("0") }
	switch {
	case inList("rm unlink", c.name):
		c.discards.addFiles(c, line.operands, tree, false)
	case c.name == "shred", c.name == "truncate" && slices.ContainsFunc(line.values("-s --size"), isZero):
		c.discards.addFiles(c, line.operands, false, true)
	}
}

// recordOverwrites records the files that cp or mv replaces.
func recordOverwrites(c *call, line commandLine, sources, destinations []argument, tree bool) {
	updatesNone := slices.ContainsFunc(line.values("--update"), func(arg argument) bool { return arg.is("none") })
	if updatesNone || line.mayHave("-n --no-clobber -b --backup") {
		return
	}
	var lost []argument
	for _, destination := range destinations {
		for _, target := range destination.texts {
			if !c.files.isDirectory(target) {
				lost = append(lost, literalArgument(target))
				continue
			}
			for _, source := range sources {
				for _, text := range source.texts {
					lost = append(lost, replacedIn(c, line, target, text, tree)...)
				}
			}
		}
	}
	c.discards.addFiles(c, lost, false, c.name == "cp")
}

// replacedIn returns the names that a source takes when it is copied or moved into a directory.
func replacedIn(c *call, line commandLine, dir, source string, tree bool) []argument {
	target := dir + "/" + path.Base(source)
	if line.mayHave("-T --no-target-directory") {
		target = dir
	} else if line.mayHave("--parents") {
		target = dir + "/" + source
	}
	names := []argument{literalArgument(target)}
	if c.name != "cp" || !tree {
		return names
	}
	for _, root := range c.discards.existing(source, false) {
		c.discards.walk(root, func(below string, _ bool) bool {
			exists := c.files.exists(target + "/" + below)
			if exists {
				names = append(names, literalArgument(target+"/"+below))
			}
			return exists
		})
	}
	return names
}
