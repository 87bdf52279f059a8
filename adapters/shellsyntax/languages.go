package shellsyntax

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/engine/tool"
)

// sedPrinting matches one sed command that only edits the stream. A bracket
// expression may not hold a delimiter, as versions of sed disagree on that.
var sedPrinting = sync.OnceValue(func() *regexp.Regexp {
	pattern := func(d string) string {
		return `(?:[^\\\n\[` + d + `]|\\[^\n]|\[\^?\]?(?:\[:[a-z]+:\]|[^\]\[\n` + d + `])*\])*`
	}
	address := `(?:[0-9]+(?:~[0-9]+)?|\$|/` + pattern("/") + `/I?)`
	commands := []string{`[pPdDnNgGhHxlz=}]`, `[qQ] *[0-9]*`}
	for _, d := range []string{"/", `\|`, "#", ",", "@", "!", "%"} {
		commands = append(commands, `[sy]`+d+pattern(d)+d+`(?:[^\\\n`+d+`]|\\[^\n])*`+d+`[gpiImM0-9]*`)
	}
	return regexp.MustCompile(`^[\s;]*(?:` + address + `(?: *, *(?:` + address + `|[+~][0-9]+))?)? *!? *(?:\{|(?:` + strings.Join(commands, "|") + `)[ }]*(?:[;\n]|$))[\s;]*`)
})

func sedOnlyPrints(script string) bool {
	if strings.TrimLeft(script, "0123456789,$") == "p" {
		return true
	}
	for script != "" {
		command := sedPrinting().FindString(script)
		if command == "" {
			return false
		}
		script = script[len(command):]
	}
	return true
}

// programs returns the texts that options give, or else the first operand, and the files after them.
func programs(line commandLine, inline, fromFile string) (texts, files []argument) {
	if texts = line.values(inline); len(texts) > 0 || line.has(fromFile) || len(line.operands) == 0 {
		return texts, line.operands
	}
	return line.operands[:1], line.operands[1:]
}

func allSatisfy(programs []argument, ok func(string) bool) bool {
	return !slices.ContainsFunc(programs, func(g argument) bool {
		return !g.single || g.texts == nil || slices.ContainsFunc(g.texts, func(text string) bool { return !ok(text) })
	})
}

func (c *call) sed() {
	line := c.parse(&grammar{texts: "-e --expression", reads: "-f --file", attached: "-i -I --in-place",
		flags: "-n -E -r -s -u -z --quiet --silent --regexp-extended --separate --null-data --posix"})
	if len(line.operands) > 0 && line.operands[0].is("") { // the empty suffix of BSD's -i
		line.operands = line.operands[1:]
	}
	scripts, files := programs(line, "-e --expression", "-f --file")
	inPlace := line.mayHave("-i -I --in-place")
	prints := !line.doubtful && !line.has("-f --file") && allSatisfy(scripts, sedOnlyPrints)
	c.ReadOnly = prints && !inPlace
	if c.use(tool.Read, false, files...); inPlace {
		c.use(tool.Write, false, files...)
	}
	if !prints || slices.ContainsFunc(line.values("-i -I --in-place"), func(g argument) bool { return strings.Contains(spelt([]argument{g}), "/") }) {
		c.unknownPath("the script of sed may use other files or run a command")
	}
}

// awkPlainPrint matches a print statement that is seen to end with no redirection.
var awkPlainPrint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`printf?(?:[^"/>|;}\n#\\]|"(?:[^"\\\n>|]|\\[^\n>|"])*")*[;}]`)
})

func awkOnlyPrints(program string) bool {
	if containsAny(program, "system", "getline", "ARG", "SYMTAB", "@") {
		return false
	}
	// Each print is judged on its own, as one that is in a string could hide the next.
	for rest := program; ; {
		i := strings.Index(rest, "print")
		if i < 0 {
			return !containsAny(program, "extension", "\\\n")
		}
		rest = rest[i:]
		if !strings.ContainsAny(rest, ">|") {
			rest = ""
			continue
		}
		if at := awkPlainPrint().FindStringIndex(rest); at == nil || at[0] != 0 {
			return false
		}
		rest = rest[1:]
	}
}

func (c *call) awk() {
	line := c.parse(&grammar{texts: "-F -v", reads: "-f", flags: "--", ordered: true})
	texts, files := programs(line, "", "-f")
	c.ReadOnly = !line.doubtful && !line.has("-f") && allSatisfy(texts, func(text string) bool { return len(text) < 4096 && awkOnlyPrints(text) })
	if c.use(tool.Read, false, files...); containsAny(spelt(texts), "system", "getline") {
		c.unknown("the program of awk may run a command")
	}
	if strings.Contains(spelt(files), "/inet") {
		c.ReadOnly = false
	}
}

func (c *call) jq() {
	// These options take a name and then a value.
	var args []argument
	plain := true
	for rest := c.args; len(rest) > 0; rest = rest[1:] {
		text, _ := rest[0].sure()
		if !among("--arg --argjson --slurpfile --rawfile", text) || len(rest) < 3 {
			args = append(args, rest[0])
			continue
		}
		if plain = plain && rest[1].single && rest[2].single; strings.HasSuffix(text, "file") {
			c.use(tool.Read, false, rest[2])
		}
		rest = rest[2:]
	}
	line := (&grammar{texts: "--indent", flags: "-r -c -e -n -s -j -a -R -S -C -M --raw-output --compact-output --exit-status " +
		"--null-input --slurp --join-output --raw-input --sort-keys --tab --stream --version"}).parse(args)
	filter, files := programs(line, "", "")
	if line.doubtful {
		files = line.operands
	}
	c.ReadOnly = plain && !line.doubtful && allSatisfy(filter, func(text string) bool { return !jqModules().MatchString(text) })
	c.use(tool.Read, false, files...)
}

var jqModules = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^.\w])(?:import|include|modulemeta)\b`)
})
