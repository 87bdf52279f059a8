package daemon

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/tool"
)

// roster is all that decides which extensions a session runs.
type roster struct {
	assets          *workspace.Assets
	reloads         int64
	cwd             string
	hooks, policies bool
}

func rosterOf(p patron) roster {
	t := p.terms
	return roster{t.assets, t.reloads, p.session.Cwd, t.Extensions.HooksEnabled, t.UI.ApprovalsMode == config.ByPolicy}
}

// crew is the instances of one roster in one session.
type crew struct {
	roster
	session hook.Session
	shared  sync.Map
	// carried has, by key, what hooks have added to the session. The next crew takes it over.
	carried sync.Map
	contain func(func())
	// fixtures are the attendant's, and outlast the crew.
	fixtures []hook.Instance
	// members only grows, when a skill brings hooks.
	members atomic.Pointer[[]member]
	adding  sync.Mutex
}

type member struct {
	api.Asset
	hook.Instance
}

func newCrew(at *attendant, r roster, reloaded bool) *crew {
	c := &crew{roster: r, fixtures: at.fixtures, contain: at.contain}
	c.members.Store(&[]member{})
	c.session = at.hookSession(at.patron().session)
	c.session.Shared = c.share
	c.session.Extend = func(key string, extension hook.Extension) {
		if kind, name, _ := strings.Cut(key, ":"); kind == string(api.KindSkill) || kind == string(api.KindCommand) {
			at.addRules(api.Granted{Rules: []string{}, Hooks: key, By: name}) // so that they outlast the daemon
		} else {
			c.carried.Store(key, extension)
		}
		c.extend(key, extension)
	}
	c.share(hooks.TransportKey, func() any { return at.providers.pool.Transport })
	c.share(hooks.LimitsKey, func() any { return r.assets.HookLimits })
	c.share(luc.UnfinishedKey, func() any { return &at.asyncHooks })
	if reloaded {
		protocol.Reloaded(c.session, int(r.reloads))
	}
	var members, policies []member // policies come last, to judge a call as the others have left it
	for _, a := range r.assets.Assets {
		switch extension := a.Extension; {
		case extension == nil || a.Kind == api.KindHook && !r.hooks && a.Layer != api.ManagedAssets:
		case a.Kind != api.KindPolicy:
			members = append(members, member{a.Asset, extension(c.session)})
		case r.policies:
			policies = append(policies, member{a.Asset, extension(c.session)})
		}
	}
	if len(r.assets.Servers) > 0 {
		members = append(members, member{api.Asset{Kind: api.KindServer}, at.servers.Extension(r.assets.Servers)(c.session)})
	}
	c.members.Store(new(append(members, policies...)))
	if own := at.patron().terms.agent.Hooks; own != nil {
		c.extend("agent", own)
	}
	return c
}

func (c *crew) all() []member { return *c.members.Load() }

func (c *crew) share(key string, create func() any) any {
	stored, _ := c.shared.LoadOrStore(key, sync.OnceValue(create))
	value, _ := stored.(func() any)
	return value()
}

func (c *crew) extend(key string, extension hook.Extension) {
	c.adding.Lock()
	defer c.adding.Unlock()
	if c.roster.hooks && !slices.ContainsFunc(c.all(), func(m member) bool { return m.Kind == "" && m.Name == key }) {
		c.members.Store(new(slices.Concat([]member{{api.Asset{Name: key}, extension(c.session)}}, c.all())))
	}
}

// restoreSkillHooks adds the hooks that skills brought into the session before this crew was made.
func (c *crew) restoreSkillHooks(keys []string) {
	for _, key := range keys {
		kind, name, _ := strings.Cut(key, ":")
		found, _ := asset.Find(c.assets.Assets, name, api.AssetKind(kind))
		if known := found.Skill; known != nil && known.Hooks != nil {
			c.extend(key, known.Hooks)
		}
	}
}

func (c *crew) hooks() loop.Hooks {
	var hooks loop.Hooks
	for _, m := range c.all() {
		hooks.List = append(hooks.List, m.Hooks...)
	}
	for _, fixture := range c.fixtures {
		hooks.List = append(hooks.List, fixture.Hooks...)
	}
	if c.session.Agent.ID != "" { // it has no user, and points of its own for its start and stop
		hooks.List = slices.DeleteFunc(hooks.List, func(k hook.Hook) bool {
			return slices.Contains([]hook.Point{hook.SessionStart, hook.Input, hook.Stop, hook.SessionEnd}, k.Point)
		})
	}
	return hooks
}

func (c *crew) observe(e api.Event, p api.Payload) {
	for _, m := range c.all() {
		if m.Observe != nil {
			m.Observe(e, p)
		}
	}
}

func (c *crew) environ(environ []string) []string {
	for _, m := range c.all() {
		if m.Environ != nil {
			environ = m.Environ(slices.Clone(environ))
		}
	}
	return environ
}

// instructions returns what the members add to the system prompt.
func (c *crew) instructions() string {
	var texts []string
	for _, m := range c.all() {
		if m.Instructions != nil {
			texts = append(texts, m.Instructions())
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// offer is the tools of each member, in their order.
type offer [][]tool.Tool

func (c *crew) offer(ctx context.Context) (o offer) {
	for _, m := range c.all() {
		var tools []tool.Tool
		if m.Tools != nil {
			tools = m.Tools(ctx)
		}
		o = append(o, tools)
	}
	return o
}

func (o offer) same(other offer) bool {
	return slices.EqualFunc(o, other, func(a, b []tool.Tool) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) })
}

// tools adds what is offered to the built-in tools. Only a manifest may replace
// one of those, and its calls are then judged as the built-in's would be too.
func (c *crew) tools(builtIn *tool.Set, o offer) *tool.Set {
	var declared, dynamic []tool.Tool
	members := c.all()
	members = members[len(members)-len(o):] // any that have joined since come first
	for i, tools := range o {
		for _, t := range tools {
			original, replaces := builtIn.Get(t.Spec.Name)
			switch {
			case members[i].Kind != api.KindTool:
			case replaces:
				declared = append(declared, luc.Replace(original, t))
			default:
				declared = append(declared, t)
			}
		}
	}
	for i, tools := range o {
		for _, t := range tools {
			taken := func(other tool.Tool) bool { return other.Spec.Name == t.Spec.Name }
			_, isBuiltIn := builtIn.Get(t.Spec.Name)
			switch m := members[i]; {
			case m.Kind == api.KindTool:
			case m.Kind != api.KindServer && (isBuiltIn || strings.HasPrefix(t.Spec.Name, "mcp__") || slices.ContainsFunc(declared, taken) || slices.ContainsFunc(dynamic, taken)):
				c.session.Report(api.Diagnostic{Kind: m.Kind, Source: m.Source, Message: "its tool " + t.Spec.Name + " is left out, since another has that name; rename it"})
			default:
				dynamic = append(dynamic, t)
			}
		}
	}
	return builtIn.With(append(declared, deferIfLarge(dynamic)...)...)
}

// deferIfLarge keeps the tools of MCP servers out of requests if they would fill 16 KiB of each.
func deferIfLarge(tools []tool.Tool) []tool.Tool {
	size := 0
	for _, t := range tools {
		if strings.HasPrefix(t.Spec.Name, "mcp__") {
			size += len(t.Spec.Name) + len(t.Spec.Description) + len(t.Spec.InputSchema)
		}
	}
	for i, t := range tools {
		tools[i].Deferred = t.Deferred || size > 16<<10 && strings.HasPrefix(t.Spec.Name, "mcp__")
	}
	return tools
}

func (c *crew) close(why hook.Closing) {
	var closing sync.WaitGroup
	for _, m := range c.all() {
		if m.Close != nil {
			closing.Go(func() { c.contain(func() { m.Close(why) }) })
		}
	}
	closing.Wait()
}
