package analysis

import (
	"regexp"
	"strings"
	"sync"

	"github.com/luc-harness/luc/engine/tool"
)

// sedPrinting matches one sed command that only edits the stream.
var sedPrinting = sync.OnceValue(func() *regexp.Regexp {
	// In brackets a first ] is text, and so are a backslash and the delimiter.
	const class = `\[:[a-z]+:\]`
	const brackets = `\[(?:\^(?:` + class + `|[^\[\n])|` + class + `|[^\[\n^])(?:` + class + `|[^\]\[\n])*\]`
	pattern := func(d string) string { return `(?:[^\\\n\[` + d + `]|\\[^\n]|` + brackets + `)*` }
	address := `(?:[0-9]+(?:~[0-9]+)?|\$|/` + pattern("/") + `/I?)`
	appends := `[aic](?:\\\n)?(?:[^\\\n]|\\[^\n]|\\\n)*(?:\n|$)`
	commands := []string{`[pPdDnNgGhHxlz=}]`, `[qQ] *[0-9]*`, `y/[^\\\n/]*/[^\\\n/]*/`}
	for _, d := range []string{"/", `\|`, "#", ",", "@", "!", "%", ":"} {
		commands = append(commands, `s`+d+pattern(d)+d+`(?:[^\\\n`+d+`]|\\[^\n])*`+d+`[gpiImM0-9]*`)
	}
	addresses := `(?:` + address + `(?: *, *(?:` + address + `|[+~][0-9]+))?)?`
	command := `(?:\{|` + appends + `|(?:` + strings.Join(commands, "|") + `)[ }]*(?:[;\n]|$))`
	return regexp.MustCompile(`^[\s;]*` + addresses + ` *!? *` + command + `[\s;]*`)
})

// sedOnlyPrints reports whether a script is sure to run no command and open no file by itself.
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

func describeSed(c *call) {
	line := c.parse(&grammar{valued: "-e --expression", reads: "-f --file", attached: "-i -I --in-place",
		flags: "-n -E -r -s -u -z --quiet --silent --regexp-extended --separate --null-data --posix"})
	inPlace := line.mayHave("-i -I --in-place")
	if inPlace && len(line.operands) > 0 && line.operands[0].is("") { // the empty suffix of BSD's -i
		line.operands = line.operands[1:]
	}
	scripts, files := programs(line, "-e --expression", "-f --file")
	prints := !line.uncertain && !line.has("-f --file") && allSatisfy(scripts, sedOnlyPrints)
	c.ReadOnly = prints && !inPlace
	c.use(tool.Read, false, files...)
	if inPlace {
		c.use(tool.Write, false, files...)
	}
	for _, suffix := range line.values("-i -I --in-place") {
		if text, ok := suffix.sure(); ok {
			prints = prints && !strings.ContainsAny(text, "/*")
			for _, file := range files {
				backup := c.words.concatenate([]piece{{value: file.value}, {value: suffix.value}})
				c.use(tool.Write, false, argument{value: backup, shown: file.shown})
			}
		}
	}
	if !prints {
		c.report.unknown("the script of sed may use other files or run a command")
	}
}
