package extension

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/tool"
)

// instanceKey is the part of a Setup that calls for other instances when it changes.
type instanceKey struct {
	assets          *asset.Registry
	reloads         int64
	cwd             string
	hooks, policies bool
	hosted          uint64
}

func keyOf(s Setup) instanceKey {
	return instanceKey{
		assets:   s.Assets,
		reloads:  s.Reloads,
		cwd:      s.Session.Cwd,
		hooks:    s.HooksEnabled,
		policies: s.PoliciesEnabled,
		hosted:   s.hosted.Seq,
	}
}

// Instances is the extensions of one session between two reloads. It is safe for concurrent use.
type Instances struct {
	// Session is what the extensions may ask of their session.
	Session hook.Session

	key      instanceKey
	adapters Adapters
	builtins []hook.Instance
	contain  func(func())
	// shared has the values of hook.Session.Shared.
	shared sync.Map
	// list is replaced, never changed. It only grows, at its start, when hooks join the session.
	list atomic.Pointer[[]instance]

	mu sync.Mutex
	// carried has, by key, the hooks that have joined and that the next Instances takes over.
	carried map[string]hook.Extension
}

// instance is one running extension, with the asset that it came from.
type instance struct {
	api.Asset
	hook.Instance
}

// startInstances starts the extensions of a setup. previous, if set, are those that they replace.
func startInstances(r *Runtime, setup Setup, previous *Instances, reloaded bool) *Instances {
	in := &Instances{
		Session:  newHookSession(r, setup),
		key:      keyOf(setup),
		adapters: setup.Adapters,
		builtins: r.builtins,
		contain:  r.runtimes.contain,
		carried:  map[string]hook.Extension{},
	}
	in.list.Store(&[]instance{})
	in.Session.Shared = in.share
	in.Session.Extend = func(key string, extension hook.Extension) {
		kind, name, _ := strings.Cut(key, ":")
		fromSkill := kind == string(api.KindSkill) || kind == string(api.KindCommand)
		if fromSkill { // the log has these, so that they outlast the daemon
			sessionAccess{r}.addRules(api.Granted{Rules: []string{}, Hooks: key, By: name})
		}
		in.join(key, extension, !fromSkill)
	}
	setup.Adapters.Prepare(in.Session, reloaded)

	var list, policies []instance
	for _, a := range setup.Assets.Assets {
		switchedOff := a.Kind == api.KindHook && !setup.HooksEnabled && a.Layer != api.ManagedAssets
		switch {
		case a.Extension == nil || switchedOff:
		case a.Kind != api.KindPolicy:
			list = append(list, instance{a.Asset, a.Extension(in.Session)})
		case setup.PoliciesEnabled:
			policies = append(policies, instance{a.Asset, a.Extension(in.Session)})
		}
	}
	if servers := setup.Adapters.Servers(); servers != nil {
		list = append(list, instance{api.Asset{Kind: api.KindServer}, servers(in.Session)})
	}
	for _, set := range setup.hosted.Sets {
		for _, extension := range setup.Adapters.Hosted(set, askClient(&r.runtimes.Clients, setup, set.Host)) {
			list = append(list, instance{api.Asset{Kind: api.KindServer, Name: set.Host}, extension(in.Session)})
		}
	}
	in.list.Store(new(append(list, policies...))) // policies come last, to judge a call as the others have left it
	if setup.AgentHooks != nil {
		in.join("agent", setup.AgentHooks, false)
	}
	if previous != nil {
		previous.mu.Lock()
		carried := maps.Clone(previous.carried)
		previous.mu.Unlock()
		for key, extension := range carried {
			in.join(key, extension, true)
		}
	}
	return in
}

// askClient returns the way for a session's extensions to reach one of its hosts.
func askClient(clients *Clients, setup Setup, host string) hook.AskClient {
	return func(ctx context.Context, request api.HostRequest) (api.HostAnswer, error) {
		request.SessionID = setup.Session.Family()
		request.Host = host
		if setup.Session.Subagent != nil {
			request.SubagentID = setup.Session.ID
		}
		return clients.Ask(ctx, request)
	}
}

func (in *Instances) all() []instance { return *in.list.Load() }

func (in *Instances) share(key string, create func() any) any {
	stored, _ := in.shared.LoadOrStore(key, sync.OnceValue(create))
	value, _ := stored.(func() any)
	return value()
}

// join adds hooks to the session, once for each key. With carry they outlast a reload.
func (in *Instances) join(key string, extension hook.Extension, carry bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if carry {
		in.carried[key] = extension
	}
	hasJoined := slices.ContainsFunc(in.all(), func(i instance) bool { return i.Kind == "" && i.Name == key })
	if in.key.hooks && !hasJoined {
		joined := instance{api.Asset{Name: key}, extension(in.Session)}
		in.list.Store(new(slices.Concat([]instance{joined}, in.all())))
	}
}

// RestoreSkillHooks adds the hooks that skills brought into the session before these
// instances were started. Each key is KIND:NAME.
func (in *Instances) RestoreSkillHooks(keys []string) {
	for _, key := range keys {
		kind, name, _ := strings.Cut(key, ":")
		found, _ := asset.Find(in.key.assets.Assets, name, api.AssetKind(kind))
		if found.Skill != nil && found.Skill.Hooks != nil {
			in.join(key, found.Skill.Hooks, false)
		}
	}
}

// Hooks returns the hooks of all the extensions, in order.
func (in *Instances) Hooks() loop.Hooks {
	var list []hook.Hook
	for _, i := range in.all() {
		list = append(list, i.Hooks...)
	}
	for _, builtin := range in.builtins {
		for _, k := range builtin.Hooks {
			k.LeavesFiles = true
			list = append(list, k)
		}
	}
	if in.Session.Agent.ID != "" { // a subagent has no user, and points of its own for its start and stop
		mainOnly := []hook.Point{hook.SessionStart, hook.Input, hook.Stop, hook.SessionEnd}
		list = slices.DeleteFunc(list, func(k hook.Hook) bool { return slices.Contains(mainOnly, k.Point) })
	}
	return loop.Hooks{List: list}
}

// Policies returns the hooks of the approval policies alone.
func (in *Instances) Policies() loop.Hooks {
	var policies loop.Hooks
	for _, i := range in.all() {
		if i.Kind == api.KindPolicy {
			policies.List = append(policies.List, i.Hooks...)
		}
	}
	return policies
}

// Environ returns the environment of the model's commands, as the extensions change it.
func (in *Instances) Environ(environ []string) []string {
	for _, i := range in.all() {
		if i.Environ != nil {
			environ = i.Environ(slices.Clone(environ))
		}
	}
	return environ
}

// Instructions returns what the extensions add to the system prompt.
func (in *Instances) Instructions() string {
	var texts []string
	for _, i := range in.all() {
		if i.Instructions != nil {
			texts = append(texts, i.Instructions())
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// Commands returns the commands that only running extensions know, such as the prompts of MCP servers.
func (in *Instances) Commands(ctx context.Context) []hook.Command {
	var commands []hook.Command
	for _, i := range in.all() {
		if i.Commands != nil {
			commands = append(commands, i.Commands(ctx)...)
		}
	}
	return commands
}

// BuiltinTools returns the tools of luc's own extensions.
func (in *Instances) BuiltinTools() []tool.Tool { return ToolsOf(in.builtins) }

// ToolsOf returns the tools of some of luc's own extensions, which never wait for them.
func ToolsOf(builtins []hook.Instance) []tool.Tool {
	var tools []tool.Tool
	for _, builtin := range builtins {
		if builtin.Tools != nil {
			tools = append(tools, builtin.Tools(context.Background())...)
		}
	}
	return tools
}

func (in *Instances) observe(e api.Event, p api.Payload) {
	for _, i := range in.all() {
		if i.Observe != nil {
			i.Observe(e, p)
		}
	}
}

func (in *Instances) close(why hook.Closing) {
	var closing sync.WaitGroup
	for _, i := range in.all() {
		if i.Close != nil {
			closing.Go(func() { in.contain(func() { i.Close(why) }) })
		}
	}
	closing.Wait()
}
