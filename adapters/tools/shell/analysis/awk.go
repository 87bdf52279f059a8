package analysis

import (
	"regexp"
	"strings"
	"sync"

	"github.com/luc-harness/luc/engine/tool"
)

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
	c.use(tool.Read, false, files...)
	c.readsEnvironment(texts, awkEnvironment())
	if containsAny(spelt(texts), "system", "getline") {
		c.unknown("the program of awk may run a command")
	} else if !c.ReadOnly {
		c.unknownPath("the program of awk may use other files")
	}
	if strings.Contains(spelt(files), "/inet") {
		c.ReadOnly = false
	}
}
