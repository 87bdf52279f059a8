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

// LoadAgents returns the agents below a folder, or the agent in one file. Only the origin's
// variables are replaced, because the others belong to a session.
func LoadAgents(files asset.Files, dirOrFile string, o Origin) asset.Found {
	return loadDocuments(files, api.KindAgent, dirOrFile, func(d document, relative string) asset.Found {
		name := o.qualify(plainNameOr(d.fields.String("name"), filepath.Base(relative)))
		return loadAgent(d, name, o)
	})
}

func loadAgent(d document, name string, o Origin) asset.Found {
	agent, err := parseAgent(d, filler{variables: o.Variables})
	if err != nil {
		return configfile.Fault(d.kind, d.path, err)
	}
	hooks, runs, found := d.parseHooks(o)
	agent.Hooks = hooks
	if agent.Mode != "" && agent.Mode != api.ModePlan { // Any other mode may be looser than the parent's.
		runs = append(runs, fmt.Sprintf("works in the permission mode %s", agent.Mode))
	}
	description := d.fields.String("description")
	a := asset.Asset{
		Asset:   api.Asset{Kind: d.kind, Name: name, Description: description, Source: d.path, Runs: strings.Join(runs, "; ")},
		Content: asset.Content{Agent: &agent},
		Digest:  tool.Digest(d.content),
	}
	used := []string{"tools", "disallowedTools", "disallowed-tools", "permissionMode", "maxTurns", "skills", "background"}
	if agent.Worktree {
		used = append(used, "isolation")
	}
	found.Add(asset.Found{Assets: []asset.Asset{a}, Unused: d.unusedKeys(name, used)})
	return found
}

func parseAgent(d document, f filler) (asset.Agent, error) {
	fields := d.fields
	if fields.String("description") == "" {
		return asset.Agent{}, configfile.Errorf(d.path, d.line("description"),
			"an agent needs a description that says when to use it; add one to the front matter")
	}
	mode, _ := api.PermissionMode(fields.String("permissionMode")).Canonical()
	if mode != "" && !slices.Contains(mode.Values(), string(mode)) {
		return asset.Agent{}, configfile.Errorf(d.path, d.line("permissionMode"),
			"there is no permission mode %.40q; use one of %s", mode, strings.Join(mode.Values(), ", "))
	}
	if fields.String("maxTurns") != "" && fields.Int("maxTurns") <= 0 {
		return asset.Agent{}, configfile.Errorf(d.path, d.line("maxTurns"), "maxTurns must be a whole number above 0")
	}
	agent := asset.Agent{
		Prompt:          f.fillText(d.body),
		Model:           d.model(),
		Mode:            mode,
		MaxTurns:        fields.Int("maxTurns"),
		Skills:          fields.List("skills"),
		DisallowedTools: f.fillRules(d.toolRules("disallowedTools", "disallowed-tools")),
		Background:      fields.Bool("background"),
		Worktree:        strings.EqualFold(fields.String("isolation"), "worktree"),
	}
	tools := d.toolRules("tools")
	if fields.String("tools") != "" && !slices.Contains(tools, "*") {
		agent.Tools = append([]string{}, f.fillRules(tools)...) // An empty list allows no tool, but nil allows all.
	}
	if f.overflowed() {
		return asset.Agent{}, errTooLong
	}
	return agent, nil
}
