package analysis

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

func (c *call) writer(w *writer) {
	line := c.parse(&w.grammar)
	files, tree := line.operands, w.recursive == "*" || line.mayHave(w.recursive) || line.doubtful && w.recursive != ""
	switch {
	case w.shape == others:
		c.mentionAll()
		return
	case line.doubtful, w.shape >= copies && line.mayHave("--target-directory") && !line.has("--target-directory"):
		c.unknownPath(c.name + " may be given an option that names a file")
	}
	switch {
	case w.shape == targets, c.name == "install" && line.has("-d --directory"):
	case w.shape == modeTargets:
		// A mode such as -x looks like an option.
		if len(files) > 0 && files[0].single && !line.mayHave("--reference -r -w -x -X -s -t") {
			files = files[1:]
		}
	default:
		c.transfer(w, line, tree)
		return
	}
	c.use(tool.Write, tree, files...)
	if among("rm unlink", c.name) {
		c.writeEntries(files)
	}
}

func (c *call) transfer(w *writer, line commandLine, tree bool) {
	sources, destinations := line.operands, line.values("-t --target-directory")
	switch last := len(sources) - 1; {
	case len(destinations) > 0 || last < 0:
	case last == 0 && c.name == "ln":
		destinations = []argument{literalArgument(".")}
	case sources[last].single:
		sources, destinations = sources[:last], sources[last:]
	default:
		destinations = sources[last:]
	}
	c.use(tool.Read, tree, sources...)
	// A hard link is a way to write its source.
	if w.shape == moves || c.name == "ln" && !line.has("-s --symbolic") || c.name == "cp" && line.mayHave("-l --link") {
		c.use(tool.Write, tree, sources...)
		c.writeEntries(sources)
	}
	for _, destination := range destinations {
		if len(destination.texts) != 1 || !c.isDirectory(destination.texts[0]) || line.mayHave("-T --no-target-directory --parents -n") {
			c.use(tool.Write, tree, destination)
			c.writeEntries([]argument{destination})
		}
		for _, dir := range destination.texts {
			if c.isDirectory(dir) {
				c.writeInto(dir, sources, tree)
			}
		}
	}
}

func (c *call) writeInto(dir string, sources []argument, tree bool) {
	for _, source := range sources {
		if source.texts == nil {
			c.use(tool.Write, true, literalArgument(dir))
		}
		for _, text := range source.texts {
			c.use(tool.Write, tree, literalArgument(dir+"/"+path.Base(text)))
		}
	}
}

// writeEntries adds each link that is itself removed or replaced, as its
// resolved path names only what it points to.
func (c *call) writeEntries(files []argument) {
	for _, file := range files {
		for _, text := range file.texts {
			for _, dir := range c.state.dirs {
				if _, err := os.Readlink(from(dir.real, text)); err == nil {
					folder, name := path.Split(text)
					if folder, ok := resolve(dir.real, folder); ok {
						c.Paths = append(c.Paths, tool.Access{Path: path.Join(folder, name), Use: tool.Write})
					}
				}
			}
		}
	}
}

func (c *call) isDirectory(text string) bool {
	return slices.ContainsFunc(c.state.dirs, func(dir place) bool { return enterable(from(dir.real, text)) }) || strings.HasSuffix(text, "/")
}

func (c *call) dd() {
	for _, arg := range c.args {
		if arg.texts == nil {
			c.use(tool.Write, false, arg)
		}
		for _, text := range arg.texts {
			if file, ok := strings.CutPrefix(text, "if="); ok {
				c.use(tool.Read, false, arg.part(file))
			} else if file, ok := strings.CutPrefix(text, "of="); ok {
				c.use(tool.Write, false, arg.part(file))
			}
		}
	}
}
