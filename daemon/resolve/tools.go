package resolve

import (
	"context"
	"slices"
	"sync"

	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/ask"
	"github.com/luc-harness/luc/adapters/tools/cron"
	"github.com/luc-harness/luc/adapters/tools/files"
	"github.com/luc-harness/luc/adapters/tools/search"
	"github.com/luc-harness/luc/adapters/tools/shell"
	"github.com/luc-harness/luc/adapters/tools/todo"
	"github.com/luc-harness/luc/adapters/tools/web"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/mode"
	"github.com/luc-harness/luc/engine/tool"
)

// This file lists luc's own tools. A new tool is one more entry in standaloneTools, or in
// sessionTools if it needs its turn or the settings. All else is declared on the tool.Tool.
// The model is told of the tools in this order.

// standaloneTools are made once, and serve every session.
func standaloneTools(userFiles *disk.Files, indexes *indexpool.Pool) []tool.Tool {
	tools := slices.Concat([]tool.Tool{shell.Bash()}, files.Tools(userFiles), search.Tools(indexes))
	return append(tools,
		shell.TaskInput(),
		todo.Tool(),
		ask.Tool(),
		files.MultiEdit(userFiles),
		files.ApplyPatch(userFiles),
		files.NotebookEdit(userFiles),
		web.FetchTool(),
	)
}

// sessionTools are made for each turn.
func sessionTools(res *Resolved, c agent.ToolContext) []tool.Tool {
	tools := append(c.Spawner.Tools(),
		mode.ExitPlan(c.Turn),
		mode.EnterPlan(c.Turn),
		mode.EnterWorktree(c.Turn, system{res}),
		mode.ExitWorktree(c.Turn, system{res}),
		mode.Brief(c.Turn),
		webSearchTool(res),
		configTool(res),
	)
	return append(tools, cron.Tools(func() cron.Service {
		return sessionSchedules{res.resolver.Schedules(res.Client), c.Session(), c.Options}
	})...)
}

// extensionTools lead to what extensions add. They are not listed as assets.
func extensionTools(res *Resolved, c agent.ToolContext) []tool.Tool {
	find := func(name string) (string, asset.Skill, bool) {
		found, ok := asset.Find(res.Assets.Skills, name, api.KindSkill, api.KindCommand)
		if !ok {
			return "", asset.Skill{}, false
		}
		return found.Name, *found.Skill, true
	}
	names := func() []string {
		var forModel []string
		for _, a := range res.Assets.Skills {
			if a.Skill.ForModel {
				forModel = append(forModel, a.Name)
			}
		}
		return forModel
	}
	pinned := func(key string) string { return c.Turn.Conversation.Pinned(key) }
	return []tool.Tool{skill.Tool(c.Hooks, find, names, pinned), skill.ResourceTool(find), luc.ListTools(c.Specs)}
}

// tools returns luc's own tools under this resolution's settings.
func (res *Resolved) tools() agent.Tools {
	return agent.Tools{
		Standalone: res.resolver.standaloneTools,
		ForTurn:    res.turnTools,
		Catalog:    res.resolver.toolCatalog,
		Unusable:   map[string]bool{"WebSearch": res.Settings.Web.Search.Provider == ""},
	}
}

// turnTools is agent.Tools.ForTurn.
func (res *Resolved) turnTools(c agent.ToolContext) []tool.Tool {
	return append(extensionTools(res, c), sessionTools(res, c)...)
}

// ToolNames returns the names of luc's own tools.
var ToolNames = sync.OnceValue(func() []string {
	var r Resolver
	if _, err := r.initTools(); err != nil {
		panic(err) // a tool is declared wrongly, so no daemon could start either
	}
	return r.toolCatalog.Names()
})

// initTools makes the standalone tools and the catalog. It returns the tools as assets, so
// that one which an extension replaces shows as replaced.
func (r *Resolver) initTools() ([]asset.Asset, error) {
	var err error
	r.standaloneTools, err = tool.NewSet(standaloneTools(r.Files, r.Indexes)...)
	if err != nil {
		return nil, err
	}
	nobody := &Resolved{resolver: r}
	builtins := extensionAdapters{nobody}.StartBuiltins(hook.Session{}, nil)
	listed := r.standaloneTools.With(append(sessionTools(nobody, agent.ToolContext{}), extension.ToolsOf(builtins)...)...).Searchable()
	r.toolCatalog = listed.With(extensionTools(nobody, agent.ToolContext{})...)
	var assets []asset.Asset
	for _, name := range listed.Names() {
		assets = append(assets, asset.Asset{Asset: api.Asset{Kind: api.KindTool, Name: name, Layer: api.BuiltIn}})
	}
	return assets, nil
}

func webSearchTool(res *Resolved) tool.Tool {
	key := func(ctx context.Context) (string, error) {
		variable, stored := res.Settings.Web.Search.KeyName()
		return res.toolSecret(ctx, variable, stored)
	}
	return web.SearchTool(func() web.SearchSettings { return res.Settings.Web.Search }, key)
}

// sessionSchedules is the cron.Service of a session, whose runs may do no more than it may now.
type sessionSchedules struct {
	cron.Service
	session api.Session
	options api.TurnOptions
}

func (s sessionSchedules) Create(spec api.ScheduleSpec) (api.Schedule, error) {
	spec.Cwd = s.session.Cwd
	if s.session.Worktree != nil {
		spec.Cwd = s.session.Worktree.FromCwd
	}
	spec.Model = s.session.Model
	spec.Permissions = s.options.Permissions
	spec.PermissionMode = s.session.PermissionMode
	spec.Trust = false
	spec.MaxTurns = s.options.MaxTurns
	spec.MaxCostUSD = s.options.MaxCostUSD
	spec.TimeoutMS = s.options.TimeoutMS
	if spec.MaxTurns == 0 {
		spec.MaxTurns = s.session.MaxTurns
	}
	return s.Service.Create(spec)
}
