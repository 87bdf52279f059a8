package analysis

import "sync"

// writerSpec is a well-known program that changes files.
type writerSpec struct {
	grammar
	shape     operandShape
	recursive string // options that make it work on trees; always if "*"
}

// operandShape says what a writer's operands are.
type operandShape int

const (
	targets     operandShape = iota // each is written
	modeTargets                     // a mode or an owner, then targets
	copies                          // sources that are read, then where they go
	moves                           // sources that are removed, then where they go
	others                          // only its options name files for certain
)

var writers = sync.OnceValue(func() map[string]*writerSpec {
	const destination, recursive = "-t --target-directory -S --suffix", "-R --recursive"
	owner := &writerSpec{shape: modeTargets, recursive: recursive, grammar: grammar{valued: "--reference --from"}}
	return map[string]*writerSpec{
		"rm":       {recursive: "-r " + recursive},
		"rmdir":    {},
		"unlink":   {},
		"tee":      {},
		"shred":    {grammar: grammar{valued: "-n -s", reads: "--random-source"}},
		"touch":    {grammar: grammar{valued: "-d -t -r --date --reference"}},
		"mkdir":    {grammar: grammar{valued: "-m --mode"}},
		"mkfifo":   {grammar: grammar{valued: "-m --mode"}},
		"truncate": {grammar: grammar{valued: "-s -r --size --reference"}},
		"chmod":    owner,
		"chown":    owner,
		"chgrp":    owner,
		"cp":       {shape: copies, recursive: "-r -a --archive " + recursive, grammar: grammar{valued: destination}},
		"install":  {shape: copies, grammar: grammar{valued: destination + " -m -o -g --mode --owner --group"}},
		"ln":       {shape: copies, grammar: grammar{valued: destination}},
		"mv":       {shape: moves, recursive: "*", grammar: grammar{valued: destination}},
		"curl": {shape: others, grammar: grammar{valued: "-H -d -X -u -A -e -F -w -m -x -b -r -E -C",
			reads: "-T --upload-file -K --config", writes: "-o --output -D --dump-header -c --cookie-jar --output-dir --trace --stderr"}},
		"wget": {shape: others, grammar: grammar{valued: "-U -T -t -e",
			reads: "-i --input-file --post-file --body-file", writes: "-O --output-document -o --output-file -a -P --directory-prefix"}},
	}
})
