package analysis

import (
	"regexp"
	"strings"
	"sync"

	"github.com/luc-harness/luc/engine/tool"
)

func describeJq(c *call) {
	// Options that take both a name and a value fit no grammar, so they are removed first.
	var args []argument
	plain := true
	for rest := c.args; len(rest) > 0; rest = rest[1:] {
		text, _ := rest[0].sure()
		if !inList("--arg --argjson --slurpfile --rawfile", text) || len(rest) < 3 {
			args = append(args, rest[0])
			continue
		}
		plain = plain && rest[1].single && rest[2].single
		if strings.HasSuffix(text, "file") {
			c.use(tool.Read, false, rest[2])
		}
		rest = rest[2:]
	}
	line := (&grammar{valued: "--indent", flags: "-r -c -e -n -s -j -a -R -S -C -M --raw-output --compact-output --exit-status " +
		"--null-input --slurp --join-output --raw-input --sort-keys --tab --stream --version"}).parse(args)
	filter, files := programs(line, "", "")
	if line.uncertain {
		files = line.operands
	}
	c.ReadOnly = plain && !line.uncertain && allSatisfy(filter, func(text string) bool { return !jqModules().MatchString(text) })
	c.use(tool.Read, false, files...)
	c.readsEnvironment(filter, jqEnvironment())
}

// jqModules matches a filter that loads other files.
var jqModules = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^.\w])(?:import|include|modulemeta)\b`)
})
