package analysis

import (
	"strings"
	"sync"
)

// readerSpec is a program that changes nothing, unless an option says otherwise.
type readerSpec struct {
	grammar
	operands  operandKind
	unsafe    string // options that write, run a program, or read files that are not named
	pattern   string // the first operand is a pattern, unless one of these options is given
	recursive string // options that make it read trees; always if "*"
	follows   string // options that make it follow the links in a tree; always if "*"
	names     string // options that make it print the names of files and no more
	here      bool   // with no operand it looks at the working directory
	filters   string // with only these options, it passes on some whole lines of its input
}

// operandKind says what a reader's operands are.
type operandKind int

const (
	contents   operandKind = iota // files whose content is read
	metadata                      // files of which only names, sizes and the like are shown
	plainWords                    // no files at all
)

// plainVersions only print their version when given --version. Go, cargo, npm
// and others are left out, as a repository can make them fetch or run a toolchain.
const plainVersions = "node python python3 perl ruby gcc g++ cc clang make cmake"

var readers = sync.OnceValue(func() map[string]*readerSpec {
	const digits = "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"
	table := map[string]*readerSpec{
		"head": {filters: "-n " + digits, grammar: grammar{valued: "-n -c --lines --bytes"}},
		"tail": {filters: "-n " + digits, grammar: grammar{valued: "-n -c -s --lines --bytes --pid"}},
		"sort": {filters: "-u -r -n -V -f -z", unsafe: "-o --output -T --temporary-directory --compress-program --files0-from", grammar: grammar{
			valued: "-k -t -S -T --key --field-separator", reads: "--random-source --files0-from", writes: "-o --output"}},
		"uniq":    {filters: "-u -d", grammar: grammar{valued: "-f -s -w"}},
		"cut":     {grammar: grammar{valued: "-b -c -d -f --delimiter --fields"}},
		"paste":   {grammar: grammar{valued: "-d"}},
		"join":    {grammar: grammar{valued: "-a -e -j -o -t -v -1 -2"}},
		"nl":      {grammar: grammar{valued: "-b -d -f -h -i -l -n -s -v -w"}},
		"od":      {grammar: grammar{valued: "-A -j -N -t"}},
		"xxd":     {unsafe: "-r", grammar: grammar{valued: "-c -g -l -o -s -n"}},
		"hexdump": {grammar: grammar{valued: "-e -n -s", reads: "-f"}},
		"column":  {grammar: grammar{valued: "-c -s -o -N"}},
		"strings": {grammar: grammar{valued: "-n -t -e"}},
		"base64":  {unsafe: "-o --output -i --input", grammar: grammar{valued: "-w", writes: "-o --output"}},
		"file": {unsafe: "-C --compile -f --files-from -z -Z --uncompress --uncompress-noreport -m --magic-file", grammar: grammar{
			valued: "-e -F -P"}},
		"diff": {recursive: "*", follows: "*", unsafe: "-l --paginate", grammar: grammar{
			valued: "-C -U -W -x -I -F -L -D -S --label --exclude", reads: "-X --exclude-from --from-file --to-file"}},
		"rg": {pattern: "-e --regexp -f --file --files --type-list", recursive: "*", follows: "-L --follow", here: true,
			names: "-l --files --files-with-matches", unsafe: "--pre --hostname-bin -z --search-zip", grammar: grammar{
				valued: "-e -A -B -C -d -E -g -j -m -M -r -t -T --regexp --glob --iglob --type --type-not --type-add --max-count --max-depth " +
					"--context --after-context --before-context --replace --color --colors --sort --sortr --max-columns --max-filesize --encoding " +
					"--threads --engine --pre --pre-glob --hostname-bin --type-clear --context-separator --path-separator --hyperlink-format " +
					"--field-context-separator --field-match-separator --dfa-size-limit --regex-size-limit --generate --maxdepth",
				reads: "-f --file --ignore-file"}},

		"ls": {operands: metadata, here: true, grammar: grammar{valued: "--ignore --hide --sort --time-style"}},
		"wc": {operands: metadata, unsafe: "--files0-from", grammar: grammar{reads: "--files0-from"}},
		"du": {operands: metadata, here: true, unsafe: "--files0-from", grammar: grammar{
			valued: "-d -B -t --max-depth --exclude", reads: "-X --exclude-from --files0-from"}},
		"stat": {operands: metadata, grammar: grammar{valued: "-c --format --printf"}},
		"tree": {operands: metadata, here: true, grammar: grammar{valued: "--filelimit"},
			unsafe: "-o -R --fromfile --fromtabfile --infofile --gitfile --hintro --houtro"},
		"fd": {operands: metadata, here: true, pattern: "--",
			unsafe: "-x -X --exec --exec-batch -l --list-details --base-directory --search-path", grammar: grammar{
				valued: "-e -t -d -E -S -c -j -o --extension --type --max-depth --exclude", reads: "--ignore-file"}},

		"date":     {operands: plainWords, unsafe: "-s --set", grammar: grammar{valued: "-d --date -r -v", attached: "-I", reads: "-f --file"}},
		"hostname": {operands: plainWords, unsafe: "-F --file -b --boot"},
	}
	grep := &readerSpec{pattern: "-e --regexp -f --file", recursive: "-r -R -d --recursive --dereference-recursive --directories",
		follows: "-R -S --dereference-recursive", names: "-l -L --files-with-matches", filters: "-v -E -F -i -e -w -x", grammar: grammar{
			valued: "-e -A -B -C -m -d -D --regexp --include --exclude --exclude-dir --max-count --after-context --before-context --label " +
				"--context --binary-files --devices --directories --group-separator",
			reads: "-f --file --exclude-from"}}
	for names, shared := range map[string]*readerSpec{
		"grep egrep fgrep": grep,
		"cat tac rev comm cmp fold fmt expand unexpand":                             {},
		"md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum": {unsafe: "-c --check"},
		"readlink realpath df": {operands: metadata},
		"basename dirname tr seq sleep expr yes id groups whoami uname arch": {operands: plainWords},
		"nproc uptime free tty locale getconf printenv which pgrep":          {operands: plainWords},
	} {
		for name := range strings.FieldsSeq(names) {
			table[name] = shared
		}
	}
	return table
})
