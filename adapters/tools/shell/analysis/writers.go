package analysis

import "sync"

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
