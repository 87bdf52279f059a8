package skill

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// LoadAgents returns the agents below a folder, or the one that a file is. Of the
// variables, only the origin's are replaced: the others belong to a session.
func LoadAgents(files asset.Files, dirOrFile string, o Origin) asset.Found {
	return loadEach(files, api.KindAgent, dirOrFile, func(d document, relative string) asset.Found {
		agent, err := parseAgent(d, values{variables: o.Variables})
		if err != nil {
			return configfile.Fault(d.kind, d.path, err)
		}
		hooks, runs, notes := d.hooks(o)
		agent.Hooks = hooks
		if agent.Mode != "" && agent.Mode != api.ModePlan { // any other may be looser than its parent's
			runs = append(runs, fmt.Sprintf("works in the permission mode %s", agent.Mode))
		}
		name := o.qualify(tokenOr(d.String("name"), filepath.Base(relative)))
		used := []string{"tools", "disallowedTools", "disallowed-tools", "permissionMode", "maxTurns", "skills", "background"}
		if agent.Worktree {
			used = append(used, "isolation")
		}
		return asset.Found{Diagnostics: notes.Diagnostics, Unused: append(notes.Unused, d.unused(name, used...)...), Assets: []asset.Asset{{
			Asset: api.Asset{
				Kind: d.kind, Name: name,
				Description: d.String("description"), Source: d.path, Runs: strings.Join(runs, "; "),
			},
			Content: asset.Content{Agent: &agent}, Digest: tool.Digest(d.content),
		}}}
	})
}

func parseAgent(d document, v values) (asset.Agent, error) {
	if d.String("description") == "" {
		return asset.Agent{}, configfile.Errorf(d.path, d.line("description"), "an agent needs a description that says when to use it; add one to the front matter")
	}
	mode, _ := api.PermissionMode(d.String("permissionMode")).Canonical()
	if mode != "" && !slices.Contains(mode.Values(), string(mode)) {
		return asset.Agent{}, configfile.Errorf(d.path, d.line("permissionMode"), "there is no permission mode %.40q; use one of %s", mode, strings.Join(mode.Values(), ", "))
	}
	if d.String("maxTurns") != "" && d.Int("maxTurns") <= 0 {
		return asset.Agent{}, configfile.Errorf(d.path, d.line("maxTurns"), "maxTurns must be a whole number above 0")
	}
	agent := asset.Agent{
		Prompt: v.inText(d.body), Model: d.model(), Mode: mode, MaxTurns: d.Int("maxTurns"), Skills: d.List("skills"),
		DisallowedTools: v.inRules(toolRules(append(d.List("disallowedTools"), d.List("disallowed-tools")...))),
		Background:      d.Bool("background"), Worktree: strings.EqualFold(d.String("isolation"), "worktree"),
	}
	if tools := toolRules(d.List("tools")); d.String("tools") != "" && !slices.Contains(tools, "*") {
		agent.Tools = append([]string{}, v.inRules(tools)...) // an empty list allows none
	}
	if v.overflowed() {
		return asset.Agent{}, errTooLong
	}
	return agent, nil
}
