package analysis

import (
	"regexp"
	"strings"
	"sync"

	"github.com/luc-harness/luc/engine/tool"
)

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
	c.readsEnvironment(filter, jqEnvironment())
}

var jqModules = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^.\w])(?:import|include|modulemeta)\b`)
})
