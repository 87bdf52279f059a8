package shellsyntax

import (
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/engine/tool"
)

// writer is a well-known program that changes files.
type writer struct {
	grammar
	shape     shape
	recursive string // options that make it work on trees; always if "*"
}

// shape says what a writer's operands are.
type shape int

const (
	targets     shape = iota // each is written
	modeTargets              // a mode or an owner, then targets
	copies                   // sources that are read, then where they go
	moves                    // sources that are removed, then where they go
	others                   // only its options name files for certain
)

var writers = sync.OnceValue(func() map[string]*writer {
	const destination, recursive = "-t --target-directory -S --suffix", "-R --recursive"
	owner := &writer{shape: modeTargets, recursive: recursive, grammar: grammar{texts: "--reference --from"}}
	return map[string]*writer{
		"rm":       {recursive: "-r " + recursive},
		"rmdir":    {},
		"unlink":   {},
		"tee":      {},
		"shred":    {grammar: grammar{texts: "-n -s", reads: "--random-source"}},
		"touch":    {grammar: grammar{texts: "-d -t -r --date --reference"}},
		"mkdir":    {grammar: grammar{texts: "-m --mode"}},
		"mkfifo":   {grammar: grammar{texts: "-m --mode"}},
		"truncate": {grammar: grammar{texts: "-s -r --size --reference"}},
		"chmod":    owner,
		"chown":    owner,
		"chgrp":    owner,
		"cp":       {shape: copies, recursive: "-r -a --archive " + recursive, grammar: grammar{texts: destination}},
		"install":  {shape: copies, grammar: grammar{texts: destination + " -m -o -g --mode --owner --group"}},
		"ln":       {shape: copies, grammar: grammar{texts: destination}},
		"mv":       {shape: moves, recursive: "*", grammar: grammar{texts: destination}},
		"curl": {shape: others, grammar: grammar{texts: "-H -d -X -u -A -e -F -w -m -x -b -r -E -C",
			reads: "-T --upload-file -K --config", writes: "-o --output -D --dump-header -c --cookie-jar --output-dir --trace --stderr"}},
		"wget": {shape: others, grammar: grammar{texts: "-U -T -t -e",
			reads: "-i --input-file --post-file --body-file", writes: "-O --output-document -o --output-file -a -P --directory-prefix"}},
	}
})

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
	return strings.HasSuffix(text, "/") || slices.ContainsFunc(c.state.dirs, func(dir place) bool { return enterable(from(dir.real, text)) })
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
