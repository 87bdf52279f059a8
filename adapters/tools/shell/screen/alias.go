package screen

import (
	"context"
	"errors"
	"strings"

	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
	"github.com/luc-harness/luc/engine/tool"
)

// alias screens the command that a git alias stands for. No arguments can be inserted into an alias.
func (g *gitScreen) alias(ctx context.Context, dir string) error {
	const mostAliases = 20
	alias := g.search.Alias
	text := ""
	err := g.repository.run(ctx, []string{"config", "--null", "--get", "alias." + alias.Name}, "", 0, func(value string) { text = value })
	if text == "" {
		return ignoreExitUpTo(1, err) // 1 is for no such key
	}
	g.aliases++
	if g.aliases > mostAliases {
		return errors.New("it goes through too many aliases")
	}
	text, isShell := strings.CutPrefix(text, "!")
	if isShell {
		dir = g.top
	} else {
		text = "git " + text
	}
	script, searches := analysis.AnalyzeSearches(text+alias.Arguments, dir, g.env.Getenv)
	for _, search := range searches {
		search.At = 0
	}
	g.check(ctx, searches)
	for _, call := range script.Invocations {
		for _, access := range call.Paths {
			if access.Use == tool.Read && g.env.Hidden(access.Path) {
				g.expose([]string{access.Path})
			}
		}
	}
	if len(script.Unknown) > 0 {
		return g.screenWholeHistory(ctx)
	}
	return nil
}
