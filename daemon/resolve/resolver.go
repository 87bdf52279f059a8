// Package resolve works out, once for a request, all that holds for one client in one
// workspace: settings, trust, rules, assets, providers and secrets. It binds the adapters
// to that, and hands the engine the result as an agent.Config.
package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox"
	"github.com/luc-harness/luc/adapters/tools/cron"
	"github.com/luc-harness/luc/adapters/tools/lsp"
	"github.com/luc-harness/luc/adapters/workspace/content"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/adapters/workspace/tracker"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/worktree"
	"github.com/luc-harness/luc/rpc/wire"
	"github.com/luc-harness/luc/store"
)

// Resolver reads the files, and has the long-lived adapters that every client shares.
type Resolver struct {
	// Places are the daemon's own, with the links in State resolved.
	Places   wire.Places
	Log      zerolog.Logger
	Settings *config.Loader
	Files    *disk.Files
	Records  workspace.Records
	Blobs    store.Blobs
	Sessions *session.Registry

	Contents        *content.Store
	Indexes         *indexpool.Pool
	Trackers        *tracker.Pool
	Processes       *proc.Pool
	Sandbox         *sandbox.Sandbox
	Providers       *provider.Pool
	Servers         *mcp.Pool
	LanguageServers *lsp.Pool
	// RunningHooks are the asynchronous hooks that the daemon waits for before it exits.
	RunningHooks *luc.RunningHooks
	// Schedules returns the schedules as a client may use them.
	Schedules func(session.ClientEnv) cron.Service

	snapshots       *workspace.Snapshots
	standaloneTools *tool.Set
	toolCatalog     *tool.Set
	reloads         atomic.Int64
	checkouts       worktree.Locks
}

// Init makes luc's own tools and assets. It must be called once, when the fields are set.
func (r *Resolver) Init() error {
	builtIn, err := r.initTools()
	if err != nil {
		return err
	}
	homes := workspace.Homes{User: r.Places.User, Config: r.Places.Config, Luc: r.Places.Home}
	r.snapshots = workspace.NewSnapshots(homes, slices.Concat(task.BuiltInTypes(), builtIn, command.Assets()))
	return nil
}

// UserDirs returns the user's own folders of settings, of which later ones win.
func UserDirs(places wire.Places) []string {
	return []string{filepath.Join(places.User, ".claude"), places.Config, places.Home}
}

// claudeDir is Claude Code's folder, as a client has it.
func (r *Resolver) claudeDir(client session.ClientEnv) string {
	return config.ClaudeDir(UserDirs(r.Places)[0], client.Getenv)
}

// Resolved is what holds for one client in one workspace, now. Of the project's own
// settings and assets, it includes only what is trusted. It does not change.
type Resolved struct {
	Client  session.ClientEnv
	Session api.Session
	Options api.TurnOptions

	Settings *config.Settings
	Trusted  bool
	Snapshot *workspace.Snapshot
	Assets   *workspace.Assets
	// Rules are the permission rules beyond the built-in ones, and Places what they are read against.
	Rules  []permission.Rule
	Places permission.Places
	// Notes tell the user what was left out.
	Notes   []string
	Secrets tool.Secrets

	Providers provider.Setup
	// Model is for sessions that name none. UnusedModel is the model in Claude Code's
	// settings, if that does not count.
	Model, UnusedModel string

	resolver *Resolver
	place    workspace.Place
	record   workspace.Record
	// variables is the client's environment, with the variables of the settings on top.
	variables map[string]string
	// agent is the type of a subagent's session.
	agent asset.Agent
	// reloads is how many there had been when the assets were read.
	reloads int64
}

// Resolve reads what holds for a session, or for one that might be made.
func (r *Resolver) Resolve(client session.ClientEnv, s api.Session, options api.TurnOptions) (*Resolved, error) {
	return withDeadline(s.Home(), func() (*Resolved, error) { return r.read(client, s, options, true) })
}

// ResolveQuickly is Resolve, but the assets may be as the last turn found them.
func (r *Resolver) ResolveQuickly(client session.ClientEnv, s api.Session, options api.TurnOptions) (*Resolved, error) {
	return withDeadline(s.Home(), func() (*Resolved, error) { return r.read(client, s, options, false) })
}

// ResolveAt is Resolve for a directory, by default the client's.
func (r *Resolver) ResolveAt(client session.ClientEnv, dir string) (*Resolved, error) {
	s, err := Locate(client, dir)
	if err != nil {
		return nil, err
	}
	return r.Resolve(client, s, api.TurnOptions{})
}

// ResolveForTurn is Resolve for a session whose directory is there, or is one that a turn can check out.
func (r *Resolver) ResolveForTurn(client session.ClientEnv, s api.Session, options api.TurnOptions) (*Resolved, error) {
	exists, err := withDeadline(s.Cwd, func() (bool, error) { return disk.IsDir(s.Cwd) || awaitsCheckout(s), nil })
	if err != nil {
		return nil, err
	}
	if !exists {
		return nil, agent.DirectoryGone(s)
	}
	return r.Resolve(client, s, options)
}

// ConfigFor implements agent.Resolver.
func (r *Resolver) ConfigFor(client session.ClientEnv, s api.Session, options api.TurnOptions) (*agent.Config, error) {
	resolved, err := r.ResolveForTurn(client, s, options)
	if err != nil {
		return nil, err
	}
	return resolved.Config(), nil
}

// Reloads implements agent.Resolver.
func (r *Resolver) Reloads() int64 { return r.reloads.Load() }

// Reload reads a session's extensions anew, and has every session follow. It changes
// nothing while the settings are wrong.
func (r *Resolver) Reload(client session.ClientEnv, s api.Session, options api.TurnOptions) (api.Reloaded, error) {
	_, place, err := r.LoadSettings(client, s, options.Extras)
	if err != nil {
		return api.Reloaded{}, err
	}
	before, after := r.snapshots.Reload(place)
	resolved, err := r.ResolveQuickly(client, s, options)
	if err != nil {
		return api.Reloaded{}, err
	}
	r.reloads.Add(1)
	r.Servers.Retry()
	changes := asset.Changes(before.Assets(resolved.Trusted).Registry, after.Assets(resolved.Trusted).Registry)
	changes.Added = slices.DeleteFunc(changes.Added, func(a api.Asset) bool { return a.Layer == api.BuiltIn })
	changes.Diagnostics = resolved.Diagnostics()
	return changes, nil
}

// LoadSettings reads a session's settings, and returns the place of its extensions. Neither
// is ever in a worktree, which lacks what is not committed, and which the model may write.
func (r *Resolver) LoadSettings(client session.ClientEnv, s api.Session, extras api.Extras) (*config.Settings, workspace.Place, error) {
	place := workspace.Place{
		Root:    s.Home(),
		Cwd:     s.Cwd,
		Claude:  r.claudeDir(client),
		Managed: config.ManagedDirs(client.Getenv),
		Extras:  extras,
	}
	if s.Worktree != nil {
		place.Cwd = s.Worktree.FromCwd
	}
	settings, err := r.Settings.Load(config.Place{Root: place.Root, Cwd: place.Cwd, File: extras.Settings, Skip: extras.SkipSources}, client.Getenv)
	if err != nil {
		return nil, place, err
	}
	place.Restrictions = settings.Restrictions.Assets
	return settings, place, nil
}

// TrustItems returns all that a workspace needs to be trusted for.
func (r *Resolver) TrustItems(client session.ClientEnv, s api.Session) ([]string, error) {
	settings, place, err := r.LoadSettings(client, s, api.Extras{})
	if err != nil {
		return nil, err
	}
	return slices.Concat(settings.Held, r.snapshots.Get(place, true).TrustItems, workspace.GitItems(s.Workspace)), nil
}

// read does the work of Resolve. Without checkAssets, it does not look for changes to them.
func (r *Resolver) read(client session.ClientEnv, s api.Session, options api.TurnOptions, checkAssets bool) (*Resolved, error) {
	res, err := r.readSources(client, s, options, checkAssets)
	if err != nil {
		return nil, err
	}
	if s.Subagent != nil { // a type that is gone must not leave the session without its restrictions
		found, err := res.Assets.Lookup(s.Subagent.Type, api.KindAgent)
		if err != nil {
			return nil, err
		}
		res.agent = *found.Agent
	}
	res.Rules, err = rulesOf(res)
	if err != nil {
		return nil, err
	}
	res.Places, err = placesOf(res)
	if err != nil {
		return nil, err
	}
	return res, nil
}

// readSources reads the settings, assets, providers and secrets. It works out no permissions.
func (r *Resolver) readSources(client session.ClientEnv, s api.Session, options api.TurnOptions, checkAssets bool) (*Resolved, error) {
	if err := checkExtras(options.Extras); err != nil {
		return nil, err
	}
	settings, place, err := r.LoadSettings(client, s, options.Extras)
	if err != nil {
		return nil, err
	}
	if source := settings.Restrictions.NoSideloading; source != "" && len(options.PluginDirs)+len(options.MCPConfigs)+len(options.AgentDirs) > 0 {
		return nil, agent.Forbidden("--plugin-dir and --mcp-config are", source)
	}
	record, err := r.Records.Get(place.Root)
	if err != nil {
		return nil, err
	}
	res := &Resolved{
		Client:   client,
		Session:  s,
		Options:  options,
		Settings: settings,
		resolver: r,
		place:    place,
		record:   record,
		reloads:  r.reloads.Load(),
	}
	res.Snapshot = r.snapshots.Get(place, checkAssets)
	for _, d := range res.Snapshot.Diagnostics {
		if slices.Contains(options.MCPConfigs, d.Source) {
			return nil, api.Errorf(api.CodeBadConfig, "--mcp-config: %s", d)
		}
	}

	held := slices.Concat(settings.Held, res.Snapshot.TrustItems)
	pending := record.Pending(held)
	res.Trusted = len(pending) == 0 || options.Trust
	if res.Trusted {
		res.Settings = cmp.Or(settings.Trusted, settings)
	} else {
		res.Notes = []string{untrustedNote(held, pending)}
	}
	res.Assets = res.Snapshot.Assets(res.Trusted)
	res.Notes = slices.Concat(res.Notes, firstDiagnostics(res.Diagnostics()), res.Settings.Ignored)
	res.variables = withVariables(client.Variables, res.Settings.Variables)

	if err := setUpProviders(res); err != nil {
		return nil, err
	}
	res.Secrets = res.Secrets.Plus(secretsIn(res.variables, s.Cwd, place.Cwd, r.Places.State)).Plus(gitSecrets(place.Root))
	return res, nil
}

// Diagnostics returns the faults of the assets, and one for policies that the settings leave idle.
func (res *Resolved) Diagnostics() []api.Diagnostic {
	all := append([]api.Diagnostic{}, res.Snapshot.Diagnostics...)
	if policies := res.Assets.Of(api.KindPolicy); len(policies) > 0 && res.Settings.UI.ApprovalsMode != config.ByPolicy {
		const message = "approval policies are off; `luc config set ui.approvals_mode policy` turns them on"
		all = append(all, api.Diagnostic{Kind: api.KindPolicy, Source: policies[0].Source, Message: message})
	}
	return all
}

func (res *Resolved) getenv(name string) string { return res.variables[name] }

// withVariables returns an environment with the variables of the settings on top.
func withVariables(environment map[string]string, variables []config.Variable) map[string]string {
	if len(variables) == 0 {
		return environment
	}
	all := map[string]string{}
	maps.Copy(all, environment)
	for _, v := range variables {
		all[v.Name] = v.Value
	}
	return all
}

func checkExtras(e api.Extras) error {
	byFlag := map[string][]string{
		"--plugin-dir": e.PluginDirs,
		"--mcp-config": e.MCPConfigs,
		"--agents":     e.AgentDirs,
		"--settings":   {cmp.Or(e.Settings, "/")},
	}
	for flag, paths := range byFlag {
		for _, path := range paths {
			if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
				return api.Errorf(api.CodeInvalidParams,
					"%s: %.200s is not the absolute path of something that exists; save the content and give its path", flag, path)
			}
		}
	}
	return nil
}

// firstDiagnostics returns the first few as notes.
func firstDiagnostics(diagnostics []api.Diagnostic) []string {
	const most = 3
	var notes []string
	for _, d := range diagnostics[:min(len(diagnostics), most)] {
		notes = append(notes, d.String())
	}
	if len(diagnostics) > most {
		notes = append(notes, fmt.Sprintf("`luc inspect` shows %d more faults of extensions.", len(diagnostics)-most))
	}
	return notes
}

func untrustedNote(held, pending []string) string {
	state := "This workspace is not trusted"
	if len(pending) < len(held) {
		state = "This workspace has changed since you trusted it"
	}
	more := ""
	if len(held) > 1 {
		more = fmt.Sprintf(", and %d more", len(held)-1)
	}
	return fmt.Sprintf("%s, so luc ignores some of its settings and extensions (%.200s%s). Run `luc trust` to review and accept them.",
		state, pending[0], more)
}
