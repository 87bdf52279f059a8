package daemon

import (
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox"
	"github.com/luc-harness/luc/adapters/tools/ask"
	"github.com/luc-harness/luc/adapters/tools/browser"
	"github.com/luc-harness/luc/adapters/tools/cron"
	"github.com/luc-harness/luc/adapters/tools/files"
	"github.com/luc-harness/luc/adapters/tools/lsp"
	"github.com/luc-harness/luc/adapters/tools/search"
	"github.com/luc-harness/luc/adapters/tools/shell"
	"github.com/luc-harness/luc/adapters/tools/todo"
	"github.com/luc-harness/luc/adapters/tools/web"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/rpc/wire"
	"github.com/luc-harness/luc/store"
)

// largeBufferBytes is what the large work of all sessions may take at one time.
const largeBufferBytes = 384 << 20

// services are the parts that every client shares.
type services struct {
	log         zerolog.Logger
	env         environment // the daemon's own
	own         wire.Places // with State resolved
	config      *config.Loader
	files       *disk.Files
	records     workspace.Records
	sandbox     *sandbox.Sandbox
	store       *store.Store
	sessions    *session.Registry
	subscribers *subscribers
	processes   *proc.Pool
	providers   *providers
	tools       *tool.Set
	memory      *tool.MemoryBudget
	snapshots   *workspace.Snapshots
	servers     *mcp.Pool
	languages   *lsp.Pool
	asyncHooks  luc.Unfinished
	keeper      *task.Keeper
	scheduler   *cron.Scheduler
	attendants  attendants
	reloads     atomic.Int64
}

// openServices opens the store and settles what the last daemon left open.
func openServices(places wire.Places, env environment, version string, log zerolog.Logger) (*services, error) {
	userFiles := disk.OpenFiles(filepath.Join(places.State, "writing"))
	tools, err := tool.NewSet(slices.Concat([]tool.Tool{shell.Bash()}, files.Tools(userFiles), search.Tools(), []tool.Tool{todo.Tool(), ask.Tool(), files.MultiEdit(userFiles), files.NotebookEdit(userFiles), web.Fetch()})...)
	if err != nil {
		return nil, err
	}
	state, err := filepath.EvalSymlinks(places.State) // tools compare resolved paths with those of blobs
	if err != nil {
		return nil, err
	}
	s := &services{
		log: log, env: env, files: userFiles, tools: tools, memory: tool.NewMemoryBudget(largeBufferBytes),
		subscribers: newSubscribers(), processes: proc.NewPool(state), providers: newProviders(provider.NewPool()),
	}
	s.own, s.own.State = places, state
	s.config = config.NewLoader(s.userDirs()...)
	go s.warmUp()
	db, err := store.Open(state)
	if err != nil {
		return nil, err
	}
	if s.store = db; db.Repair != "" {
		log.Warn().Msg(db.Repair)
	}
	s.records, s.sandbox = workspace.Records{Dir: filepath.Join(state, "projects"), Files: userFiles}, sandbox.New(s.processes, filepath.Join(state, "sandbox"))
	s.languages = lsp.NewPool(s.processes.For(proc.Owner{Session: languageOwner, Standby: true}))
	browser.Sweep(s.profilesDir())
	s.snapshots = workspace.NewSnapshots(workspace.Homes{User: places.User, Config: places.Config, Luc: places.Home}, s.builtInAssets())
	s.servers = mcp.NewPool(mcp.Options{
		Processes: s.processes.For(proc.Owner{Session: serverOwner, Standby: true}), Transport: s.providers.pool.Transport, Files: userFiles,
		StateDir: filepath.Join(state, "mcp"), Version: version, Wait: func() time.Duration { return s.ownSettings().MCP.StartTimeout },
	})
	s.sessions = session.NewRegistry(db, db.Blobs, userFiles, session.Hooks{
		StatusChanged: s.subscribers.publish,
		Observed:      s.attendants.observe,
		Panicked:      func(cause any, stack []byte) { log.Error().Any("panic", cause).Bytes("stack", stack).Send() },
	})
	s.keeper = &task.Keeper{Sessions: s.sessions, Blobs: db.Blobs}
	if err := s.sessions.Recover(); err != nil {
		log.Error().Err(err).Msg("some open turns could not be settled yet")
	}
	s.scheduler = cron.Open(filepath.Join(state, "schedules.json"), userFiles, scheduledRuns{s}, func(err error) { log.Error().Err(err).Msg("a schedule failed") })
	return s, nil
}

// warmUp does what the first client would wait for, while the store waits for the disk.
func (s *services) warmUp() {
	s.ownSettings()
	for _, v := range []any{api.InitializeParams{}, api.CreateParams{}, api.SessionCreated{}, api.Attached{}, api.StartParams{}, api.TurnStarted{}, api.AssistantMessage{}, api.TurnEnded{}} {
		_, _ = api.Encode(v) // encoding/json works each type out once
	}
}

// ownSettings are those that shape the daemon itself. A bad file must not lock
// clients out; they meet its error when they start a session or a turn.
func (s *services) ownSettings() *config.Settings {
	if settings, err := s.config.Load(config.Place{}, s.env.get); err == nil {
		return settings
	}
	return config.Defaults()
}

// busy reports whether stopping would interrupt or strand anything.
func (s *services) busy() bool {
	_, active := s.sessions.Count()
	return active > 0 || s.processes.Busy()
}

func (s *services) close() error {
	s.scheduler.Close()
	s.sessions.Close()
	s.attendants.closeIf(func(string) bool { return true })()
	s.asyncHooks.Wait()
	s.servers.Close()
	s.languages.Close()
	s.processes.Close()
	s.sandbox.Close()
	s.providers.pool.Close()
	return s.store.Close()
}
