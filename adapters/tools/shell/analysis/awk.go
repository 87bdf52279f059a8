package analysis

import (
	"regexp"
	"strings"
	"sync"

	"github.com/luc-harness/luc/engine/tool"
)

// awkPlainPrint matches a print statement that visibly ends without a redirection.
var awkPlainPrint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`printf?(?:[^"/>|;}\n#\\]|"(?:[^"\\\n>|]|\\[^\n>|"])*")*[;}]`)
})

// awkOnlyPrints reports whether a program is sure to run no command and open no file by itself.
func awkOnlyPrints(program string) bool {
	if containsAny(program, "system", "getline", "ARG", "SYMTAB", "@") {
		return false
	}
	// Each print is judged on its own, since a print inside a string could hide the next.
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

func describeAwk(c *call) {
	line := c.parse(&grammar{valued: "-F -v", reads: "-f", flags: "--", stopsAtOperand: true})
	texts, files := programs(line, "", "-f")
	onlyPrints := func(text string) bool { return len(text) < 4096 && awkOnlyPrints(text) }
	c.ReadOnly = !line.uncertain && !line.has("-f") && allSatisfy(texts, onlyPrints)
	c.use(tool.Read, false, files...)
	c.readsEnvironment(texts, awkEnvironment())
	if containsAny(joinScript(texts), "system", "getline") {
		c.report.unknown("the program of awk may run a command")
	} else if !c.ReadOnly {
		c.report.unknownPath("the program of awk may use other files")
	}
	if strings.Contains(joinScript(files), "/inet") { // gawk opens a network connection for such a name
		c.ReadOnly = false
	}
}
