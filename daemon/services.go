package daemon

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox"
	"github.com/luc-harness/luc/adapters/tools/browser"
	"github.com/luc-harness/luc/adapters/tools/cron"
	"github.com/luc-harness/luc/adapters/tools/lsp"
	"github.com/luc-harness/luc/adapters/workspace/content"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/adapters/workspace/tracker"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/importer"
	"github.com/luc-harness/luc/daemon/methods"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/rpc/wire"
	"github.com/luc-harness/luc/store"
)

const (
	// largeBufferBytes is what the large work of all sessions may take at one time.
	largeBufferBytes = 384 << 20
	// These own the processes that sessions share.
	languageServerOwner = "lsp"
	mcpServerOwner      = "mcp"
)

// services are the parts that every client shares.
type services struct {
	log zerolog.Logger
	// variables is the daemon's own environment.
	variables   map[string]string
	store       *store.Store
	resolver    *resolve.Resolver
	sessions    *session.Registry
	extensions  *extension.Runtimes
	agents      *agent.Builder
	closer      *methods.Closer
	history     *methods.History
	scheduler   *cron.Scheduler
	subscribers *subscribers
	recovery    *recovery
	indexer     searchIndexer
	// methods are all but those about the daemon itself and a client's connection.
	methods []methods.Group
}

// openServices opens the store, connects the engine to the adapters, and recovers what
// the last daemon left open.
func openServices(places wire.Places, variables map[string]string, build api.Build, log zerolog.Logger) (*services, error) {
	var err error
	places.State, err = filepath.EvalSymlinks(places.State) // tools compare resolved paths with those of blobs
	if err != nil {
		return nil, err
	}
	s := &services{log: log, variables: variables, subscribers: newSubscribers()}
	s.store, err = store.Open(places.State, fmt.Sprint(build.Version, " ", build.BuiltAt.UnixNano()))
	if err != nil {
		return nil, err
	}
	if s.store.Repair != "" {
		log.Warn().Msg(s.store.Repair)
	}
	s.openAdapters(places, build.Version)
	s.openEngine()
	s.openMethods()
	if err := s.resolver.Init(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	browser.Sweep(s.resolver.BrowserProfilesDir())
	s.recovery = startRecovery(s)
	return s, nil
}

func (s *services) openAdapters(places wire.Places, version string) {
	userFiles := disk.OpenFiles(filepath.Join(places.State, "writing"))
	processes := proc.NewPool(places.State)
	providers := provider.NewPool()
	contents := content.Open(filepath.Join(places.State, "checkpoints", "content"))
	s.resolver = &resolve.Resolver{
		Contents:        contents,
		Places:          places,
		Log:             s.log,
		Settings:        config.NewLoader(resolve.UserDirs(places)...),
		Files:           userFiles,
		Records:         workspace.Records{Dir: filepath.Join(places.State, "projects"), Files: userFiles},
		Blobs:           s.store.Blobs,
		Processes:       processes,
		Sandbox:         sandbox.New(processes, filepath.Join(places.State, "sandbox")),
		Providers:       providers,
		LanguageServers: lsp.NewPool(processes.For(proc.Owner{Session: languageServerOwner, Standby: true})),
		RunningHooks:    &luc.RunningHooks{},
		Servers: mcp.NewPool(mcp.Options{
			Processes: processes.For(proc.Owner{Session: mcpServerOwner, Standby: true}),
			Transport: providers.Transport,
			Files:     userFiles,
			StateDir:  filepath.Join(places.State, "mcp"),
			Version:   version,
			Wait:      func() time.Duration { return s.ownSettings().MCP.StartTimeout },
		}),
	}
	excluded := []string{places.State}
	s.resolver.Indexes = indexpool.New(indexpool.Options{NoEvents: !s.ownSettings().Daemon.FileEvents, Excluded: excluded})
	s.resolver.Trackers = tracker.NewPool(tracker.Options{
		Dir:      filepath.Join(places.State, "checkpoints", "workspaces"),
		Contents: contents,
		Indexes:  s.resolver.Indexes,
		Excluded: excluded,
	})
}

func (s *services) openEngine() {
	logPanic := func(cause any, stack []byte) { s.log.Error().Any("panic", cause).Bytes("stack", stack).Send() }
	s.extensions = &extension.Runtimes{Log: s.store, Panicked: logPanic}
	changed := func(before, after api.Session) {
		s.subscribers.publish(before, after)
		s.indexer.sessionChanged(after)
	}
	hooks := session.Hooks{Changed: changed, Observed: s.extensions.Observe, Panicked: logPanic}
	s.sessions = session.NewRegistry(s.store, s.store.Blobs, hooks)
	s.extensions.Sessions = s.sessions
	s.resolver.Sessions = s.sessions
	s.agents = &agent.Builder{
		Resolver:   s.resolver,
		Sessions:   s.sessions,
		Extensions: s.extensions,
		Jobs:       &task.Jobs{Sessions: s.sessions, Blobs: s.store.Blobs},
		Blobs:      s.store.Blobs,
		Memory:     tool.NewMemoryBudget(largeBufferBytes),
		TurnEnded:  s.logTurn,
	}
}

func (s *services) openMethods() {
	registry := s.sessions
	resolver := s.resolver
	agents := s.agents
	s.closer = &methods.Closer{
		Registry:   registry,
		Log:        s.store,
		Extensions: s.extensions,
		Jobs:       agents.Jobs,
		Release:    s.releaseSession,
		SessionDir: resolver.SessionDir,
	}
	schedules := &methods.Cron{Registry: registry, Log: s.store, Resolver: resolver, Agents: agents, Client: s.ownClient("schedule")}
	logFailure := func(err error) { s.log.Error().Err(err).Msg("a schedule failed") }
	s.scheduler = cron.Open(filepath.Join(resolver.Places.State, "schedules.json"), resolver.Files, schedules, logFailure)
	schedules.Scheduler = s.scheduler
	resolver.Schedules = schedules.For

	runtime := &methods.Runtime{Registry: registry, Resolver: resolver, Agents: agents, Extensions: s.extensions}
	turns := &methods.Turns{Registry: registry, Resolver: resolver, Agents: agents, Blobs: s.store.Blobs}
	trees := &methods.Worktrees{Registry: registry, Store: s.store, Resolver: resolver, Turns: turns, Closer: s.closer}
	s.history = &methods.History{Registry: registry, Store: s.store, Resolver: resolver, Closer: s.closer, Trees: trees}
	s.methods = []methods.Group{
		&methods.Sessions{
			Registry: registry,
			Log:      s.store,
			Resolver: resolver,
			Agents:   agents,
			Jobs:     agents.Jobs,
			Closer:   s.closer,
			Trees:    trees,
			Reindex:  s.indexer.add,
		},
		s.history,
		&methods.Changes{Registry: registry, Log: s.store, Resolver: resolver},
		turns,
		trees,
		&methods.Hosts{Registry: registry, Resolver: resolver, Clients: &s.extensions.Clients},
		&methods.Starter{Store: s.store, Turns: turns, Closer: s.closer},
		&methods.Approvals{Registry: registry, Resolver: resolver, Agents: agents},
		&methods.Tasks{Registry: registry, Jobs: agents.Jobs},
		&methods.Context{Registry: registry, Resolver: resolver, Agents: agents},
		&methods.Forwards{Registry: registry, Sandbox: resolver.Sandbox},
		&methods.Providers{Resolver: resolver, Agents: agents},
		&methods.Settings{Resolver: resolver},
		&methods.Servers{Resolver: resolver, Runtime: runtime},
		&methods.Installs{Resolver: resolver},
		&methods.Migration{Resolver: resolver, Importer: &importer.Importer{Registry: registry, Store: s.store, Delete: s.closer.Delete}},
		runtime,
		schedules,
	}
}

// ownClient is the client for work that no client has asked for. It has only the variables that any daemon has.
func (s *services) ownClient(name string) session.ClientEnv {
	variables := maps.Clone(s.variables)
	maps.DeleteFunc(variables, func(name, _ string) bool { return !wire.DaemonKeeps(name) })
	return session.ClientEnv{Name: name, Variables: variables, Umask: disk.DefaultUmask}
}

// resumeBackground has the background sessions go on that ended with a daemon, in a client's environment.
func (s *services) resumeBackground(client session.ClientEnv) {
	if err := s.sessions.ResumeBackground(s.agents.Caller(client)); err != nil {
		s.log.Warn().Int("code", int(api.CodeOf(err))).Msg("some background sessions cannot go on yet; `luc resume` says why")
	}
}

// releaseSession frees what a session holds outside the engine.
func (s *services) releaseSession(id string) {
	s.resolver.Processes.End(proc.Owner{Session: id})
	s.resolver.Sandbox.EndSession(id)
	s.agents.ForgetProvider(id)
}

// logTurn leaves out the turn's words, and the provider's.
func (s *services) logTurn(t *session.Turn, model string, err error) {
	entry := s.log.Info().Str("session", t.Session.ID).Str("turn", t.ID).Str("model", model)
	if end, named := errors.AsType[*session.End](err); named {
		entry = entry.Str("status", string(end.Status)).Str("reason", string(end.Reason))
	} else if err != nil {
		entry = entry.Str("error", t.Own().Secrets().Redact(err.Error()))
	}
	entry.Dur("ms", time.Since(t.StartedAt)).Msg("turn ended")
}

// ownSettings are those that shape the daemon itself. A bad file must not lock
// clients out; they meet its error when they start a session or a turn.
func (s *services) ownSettings() *config.Settings {
	settings, err := s.resolver.Settings.Load(config.Place{}, getenv(s.variables))
	if err != nil {
		return config.Defaults()
	}
	return settings
}

// busy reports whether stopping would interrupt or strand anything.
func (s *services) busy() bool {
	_, active := s.sessions.Count()
	return active > 0 || !s.recovery.done() || s.resolver.Processes.Busy()
}

func (s *services) close() error {
	s.scheduler.Close()
	s.sessions.Close()
	if s.recovery != nil {
		s.recovery.work.Wait()
	}
	waitForExtensions := s.extensions.CloseIf(func(string) bool { return true })
	waitForExtensions()
	adapters := s.resolver
	adapters.RunningHooks.Wait()
	adapters.Servers.Close()
	adapters.LanguageServers.Close()
	adapters.Trackers.Close()
	adapters.Indexes.Close()
	adapters.Processes.Close()
	adapters.Sandbox.Close()
	adapters.Providers.Close()
	return s.store.Close()
}
