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

// A guard is a host with failure_mode: closed. If its manifest cannot be loaded, an asset
// that blocks takes its place. Without that, a typing mistake would let everything through.

// Unreadable returns the asset that blocks in place of a manifest that cannot be read,
// since the manifest may describe a guard.
func Unreadable(path string, cause error) asset.Asset {
	return brokenGuard("", path, nil, configfile.Diagnose(api.KindHost, path, cause))
}

// mentionsClosed reports whether a broken manifest seems to describe a guard. Any failure
// mode but open counts as a misspelling of closed.
func mentionsClosed(data []byte) bool {
	text := configfile.Text(data)
	failureMode := regexp.MustCompile(`(?i)failure_mode["']?[ \t]*:[ \t]*["']?(\w+)`)
	for _, match := range failureMode.FindAllSubmatch(text, -1) {
		if !strings.EqualFold(string(match[1]), "open") {
			return true
		}
	}
	return regexp.MustCompile(`(?i)(^|[^a-z])closed([^a-z]|$)`).Match(text)
}

// brokenGuard returns an asset that blocks every tool call, and every prompt too if the
// manifest mentions input.transform.
func brokenGuard(id, path string, data []byte, diagnostic api.Diagnostic) asset.Asset {
	text := configfile.Text(data)
	if id == "" {
		id = guessID(path, text)
	}
	reason := fmt.Sprintf("The guard %s cannot be loaded, so it blocks everything that it might have checked. %s. "+
		"Correct or remove that file, then run `luc reload`.", id, diagnostic)
	block := func(context.Context, hook.Event) (hook.Outcome, error) {
		return hook.Outcome{Block: true, Reason: reason}, nil
	}
	runs := "blocks every tool call"
	hooks := []hook.Hook{{Name: id, Point: hook.Preflight, Chained: true, Closed: true, Run: block}}
	if bytes.Contains(bytes.ToLower(text), []byte("input.transform")) {
		runs += " and prompt"
		hooks = append(hooks, hook.Hook{Name: id, Point: hook.Input, Chained: true, Closed: true, Run: block})
	}
	return asset.Asset{
		Asset:   api.Asset{Kind: api.KindHost, Name: id, Description: "A guard that cannot be loaded.", Source: path, Runs: runs},
		Content: asset.Content{Extension: func(hook.Session) hook.Instance { return hook.Instance{Hooks: hooks} }},
		Digest:  tool.Digest(data),
	}
}

// guessID looks for the id in a manifest that does not parse. It falls back on the file's name.
func guessID(path string, text []byte) string {
	idField := regexp.MustCompile(`(?im)(?:^id|"id")[ \t]*:[ \t]*["']?([\w./:@-]+)`)
	if match := idField.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return configfile.Stem(path)
}
