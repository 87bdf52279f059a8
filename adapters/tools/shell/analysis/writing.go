package analysis

import (
	"os"
	"path"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

func describeWriter(c *call, spec *writerSpec) {
	line := c.parse(&spec.grammar)
	files := line.operands
	tree := spec.recursive == "*" || line.mayHave(spec.recursive) || line.uncertain && spec.recursive != ""
	hasDestination := spec.shape == copies || spec.shape == moves
	switch {
	case spec.shape == others:
		c.mentionAll()
		return
	case line.uncertain, hasDestination && line.mayHave("--target-directory") && !line.has("--target-directory"):
		c.report.unknownPath(c.name + " may be given an option that names a file")
	}
	switch {
	case spec.shape == targets, c.name == "install" && line.has("-d --directory"):
	case spec.shape == modeTargets:
		// A mode such as -x looks like an option.
		if len(files) > 0 && files[0].single && !line.mayHave("--reference -r -w -x -X -s -t") {
			files = files[1:]
		}
	default:
		describeTransfer(c, spec, line, tree)
		return
	}
	c.use(tool.Write, tree, files...)
	recordRemoval(c, line, tree)
	if inList("rm unlink", c.name) {
		writeLinks(c, files)
	}
}

// describeTransfer describes a writer that takes sources to a destination, such as cp, mv or ln.
func describeTransfer(c *call, spec *writerSpec, line commandLine, tree bool) {
	sources := line.operands
	destinations := line.values("-t --target-directory")
	last := len(sources) - 1
	switch {
	case len(destinations) > 0 || last < 0:
	case last == 0 && c.name == "ln":
		destinations = []argument{literalArgument(".")}
	case sources[last].single:
		destinations = sources[last:]
		sources = sources[:last]
	default:
		destinations = sources[last:]
	}
	c.use(tool.Read, tree, sources...)
	if inList("cp mv", c.name) {
		recordOverwrites(c, line, sources, destinations, tree)
	}
	// A hard link is a way to write its source.
	if spec.shape == moves || c.name == "ln" && !line.has("-s --symbolic") || c.name == "cp" && line.mayHave("-l --link") {
		c.use(tool.Write, tree, sources...)
		writeLinks(c, sources)
	}
	for _, destination := range destinations {
		isDirectory := len(destination.texts) == 1 && c.files.isDirectory(destination.texts[0])
		if !isDirectory || line.mayHave("-T --no-target-directory --parents -n") {
			c.use(tool.Write, tree, destination)
			writeLinks(c, []argument{destination})
		}
		for _, dir := range destination.texts {
			if c.files.isDirectory(dir) {
				writeInto(c, dir, sources, tree)
			}
		}
	}
}

// writeInto records the files that the sources become in a directory.
func writeInto(c *call, dir string, sources []argument, tree bool) {
	for _, source := range sources {
		if source.texts == nil {
			c.use(tool.Write, true, literalArgument(dir))
		}
		for _, text := range source.texts {
			c.use(tool.Write, tree, literalArgument(dir+"/"+path.Base(text)))
		}
	}
}

// writeLinks records each link that is itself removed or replaced, since the link's
// resolved path names only what it points to.
func writeLinks(c *call, files []argument) {
	for _, file := range files {
		for _, text := range file.texts {
			for _, dir := range c.shell.state.dirs {
				if _, err := os.Readlink(joinPath(dir.real, text)); err != nil {
					continue
				}
				folder, name := path.Split(text)
				if folder, ok := resolve(dir.real, folder); ok {
					c.Paths = append(c.Paths, tool.Access{Path: path.Join(folder, name), Use: tool.Write})
				}
			}
		}
	}
}

func describeDd(c *call) {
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
