package exthost

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// mentionsClosed also takes a failure mode that is anything but open for a misspelt one.
func mentionsClosed(data []byte) bool {
	for _, mode := range regexp.MustCompile(`(?i)failure_mode["']?[ \t]*:[ \t]*["']?(\w+)`).FindAllSubmatch(configfile.Text(data), -1) {
		if !strings.EqualFold(string(mode[1]), "open") {
			return true
		}
	}
	return regexp.MustCompile(`(?i)(^|[^a-z])closed([^a-z]|$)`).Match(configfile.Text(data))
}

// brokenGuard stands in for a host that was to fail closed and cannot be loaded.
// Without it, a typing mistake would let everything through.
func brokenGuard(id, path string, data []byte, fault api.Diagnostic) asset.Asset {
	if id == "" {
		id = guessID(path, configfile.Text(data))
	}
	reason := fmt.Sprintf("The guard %s cannot be loaded, so it blocks everything that it might have checked. %s. Correct or remove that file, then run `luc reload`.", id, fault)
	block := func(context.Context, hook.Event) (hook.Outcome, error) {
		return hook.Outcome{Block: true, Reason: reason}, nil
	}
	runs, hooks := "blocks every tool call", []hook.Hook{{Name: id, Point: hook.Preflight, Chained: true, Closed: true, Run: block}}
	if bytes.Contains(bytes.ToLower(configfile.Text(data)), []byte("input.transform")) {
		runs, hooks = runs+" and prompt", append(hooks, hook.Hook{Name: id, Point: hook.Input, Chained: true, Closed: true, Run: block})
	}
	return asset.Asset{
		Asset:   api.Asset{Kind: api.KindHost, Name: id, Description: "A guard that cannot be loaded.", Source: path, Runs: runs},
		Content: asset.Content{Extension: func(hook.Session) hook.Instance { return hook.Instance{Hooks: hooks} }},
		Digest:  tool.Digest(data),
	}
}

// guessID looks for the id in a file that does not parse, and else takes its stem.
func guessID(path string, source []byte) string {
	if match := regexp.MustCompile(`(?im)(?:^id|"id")[ \t]*:[ \t]*["']?([\w./:@-]+)`).FindSubmatch(source); match != nil {
		return string(match[1])
	}
	return configfile.Stem(path)
}

// Unreadable stands in for a host whose manifest cannot be read, and so may be a guard's.
func Unreadable(path string, cause error) asset.Asset {
	return brokenGuard("", path, nil, configfile.Diagnose(api.KindHost, path, cause))
}
