package analysis

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// describePs describes ps. An option that prints the environments of processes counts as reading them.
func describePs(c *call) {
	c.ReadOnly = true
	line := (&grammar{valued: "-o -O -p -q -C -G -g -U -u -s -t --format --pid --ppid --sort --user --group --cols --width"}).parse(c.args)
	showsEnvironment := line.has("-E")
	for _, format := range line.values("-o -O --format") {
		showsEnvironment = showsEnvironment || strings.Contains(joinScript([]argument{format}), "env")
	}
	known := true
	isValue := false
	for _, operand := range line.operands {
		text, sure := operand.sure()
		known = known && (sure || operand.number)
		if isValue {
			isValue = false
			showsEnvironment = showsEnvironment || strings.Contains(text, "env")
			continue
		}
		// Options in the style of BSD have no dash, and end at a letter that takes a value.
		letters := text
		if i := strings.IndexAny(text, "oOpqtUk"); i >= 0 {
			letters = text[:i]
			isValue = i == len(text)-1
		}
		showsEnvironment = showsEnvironment || strings.Contains(letters, "e") || strings.Contains(text, "env")
	}
	switch {
	case showsEnvironment:
		c.Paths = append(c.Paths, tool.Access{Path: "/proc/*/environ", Use: tool.Read})
	case !known || psMayFallBack(line, c.args):
		c.report.reveal(wholeEnvironment, "ps may take an argument for its option e")
	}
}

// psMayFallBack reports whether ps may refuse a -e, which selects every process.
// On Linux it then reads the line again in the style of BSD, where e shows the environment.
func psMayFallBack(line commandLine, args []argument) bool {
	hasE := slices.ContainsFunc(args, func(arg argument) bool {
		text, _ := arg.sure()
		letters, _, _ := strings.Cut(text, "o")
		return strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "--") && strings.Contains(letters, "e")
	})
	const common = "-e -w -A --sort --no-headers --no-header "
	for _, accepted := range []string{"-o -H --forest", "-o -L", "-f -F -l -H --forest", "-f -F -l -L"} {
		if len(line.operands) == 0 && line.only(common+accepted) {
			return false
		}
	}
	return hasE
}
