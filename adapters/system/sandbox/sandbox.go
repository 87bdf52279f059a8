// Package sandbox runs commands that can change only what a Policy allows.
//
// On Linux each session's commands share user, pid, network and IPC namespaces,
// and each gets its own view of the file system. Where that cannot be had,
// Landlock alone is a weaker level. On macOS the level is sandbox-exec.
// A command's only way out is a proxy of its own in the daemon, except under Landlock, which has none.
package sandbox

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
	"github.com/luc-harness/luc/engine/tool"
)

// Policy says what commands may touch. Paths are absolute and need not exist.
// Where they nest, the deepest decides; on one path, Hidden beats ReadOnly
// beats Writable. What is not named can be read.
type Policy struct {
	// Writable is the workspace and then the added folders.
	Writable []string
	// ReadOnly lies inside the Writable folders, and cannot be changed, moved or created.
	ReadOnly []string
	// Hidden files and folders cannot be read or connected to.
	Hidden []string
	// Readable makes exceptions inside Hidden folders.
	Readable []string
	// Caches is a writable folder for build caches and downloads, created on demand.
	Caches string
	// AllowLandlock accepts the weaker level when namespaces cannot be had.
	AllowLandlock bool
	// Network says which hosts the proxy lets commands reach.
	Network netproxy.Access
	// AllowTrustd lets commands on macOS use the service that verifies certificates.
	AllowTrustd bool
}

// Sandbox confines the commands of all sessions. It is safe for concurrent use.
type Sandbox struct {
	pool        *proc.Pool
	tempDirs    *tempDirs
	landlockABI int
	hostPorts   hostPorts
	forwards    forwards
	// latest has, by session, the turn and directory of the latest command.
	latest sync.Map
	// tryFull and tryLandlock say why their level does not work. Each runs its trial only once.
	tryFull, tryLandlock func() error
}

// New starts nothing. dir is a private folder, which a Policy should hide.
func New(pool *proc.Pool, dir string) *Sandbox {
	s := &Sandbox{pool: pool, tempDirs: newTempDirs(dir), landlockABI: confine.LandlockABI()}
	s.hostPorts.ports = map[portKey]*hostPort{}
	s.tryFull = sync.OnceValue(func() error { return s.try(fullLevel()) })
	s.tryLandlock = sync.OnceValue(func() error { return s.try(Landlock) })
	return s
}

// For returns a way to start confined programs that belong to o. Its Start
// fails if the sandbox cannot be had.
func (s *Sandbox) For(o proc.Owner, p Policy) tool.Processes { return starter{s, o, p} }

// Warm does ahead of time what would make a session's first command slow.
func (s *Sandbox) Warm(session string) {
	if level, _ := s.level(false); level == Namespaces {
		s.pool.WarmNamespaces(session)
	}
}

// EndSession removes a session's temporary folder, and stops its forwards. Call it after Pool.End.
func (s *Sandbox) EndSession(session string) {
	s.StopForwards(session, 0)
	s.latest.Delete(session)
	s.tempDirs.remove(session)
}

// Close removes every temporary folder, and stops every forward. Call it after Pool.Close.
func (s *Sandbox) Close() {
	s.forwards.stop(func(*forward) bool { return true })
	s.tempDirs.removeAll()
}

// starter is the tool.Processes of one owner under one policy.
type starter struct {
	sandbox *Sandbox
	owner   proc.Owner
	policy  Policy
}

func (s starter) Start(cmd tool.Command) (tool.Process, error) {
	level, why := s.sandbox.level(s.policy.AllowLandlock)
	if level == "" {
		return nil, fmt.Errorf("the command was not run, as there is no sandbox: %s", why)
	}
	return s.startAt(level, cmd)
}

func (s starter) startAt(level string, cmd tool.Command) (tool.Process, error) {
	policy := s.policy
	policy.Readable = slices.Concat(policy.Readable, cmd.Reads)
	temp, err := s.sandbox.tempDirs.of(s.owner.Session)
	if err == nil && policy.Caches != "" {
		policy.Writable = append(slices.Clip(policy.Writable), policy.Caches)
		err = os.MkdirAll(policy.Caches, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make the sandbox's folders: %w", err)
	}
	if level != Namespaces {
		policy.Writable = append(slices.Clip(policy.Writable), temp)
	}
	paths, err := resolve(policy)
	if err != nil {
		return nil, err
	}

	if level == Landlock { // with no network there is nothing to add to Go's modules, so they are read in place
		confinement, err := planLandlock(paths, s.sandbox.landlockABI)
		if err != nil {
			return nil, fmt.Errorf("set up the sandbox: %w", err)
		}
		cmd.Env = sandboxEnviron(cmd.Env, temp, policy.Caches)
		if cmd.Notice != nil && !s.followsOneIn(cmd.Dir) {
			cmd.Notice("On this machine the sandbox has no network at all, not even localhost")
			s.noteCommandIn(cmd.Dir)
		}
		return s.sandbox.pool.StartConfined(s.owner, cmd, confinement, nil)
	}
	golang := readGoSettings(cmd.Env)
	env := cmd.Env
	if policy.Caches != "" {
		s.lendModules(golang, cmd.Dir)
		env = golang.environ(env, policy.Caches)
	}
	if level == SandboxExec {
		return s.startUnderProfile(cmd, sandboxEnviron(env, temp, policy.Caches), paths)
	}
	confinement, err := planMounts(paths, temp, outsideSockets(cmd.Env), s.sandbox.landlockABI)
	if err != nil {
		return nil, fmt.Errorf("set up the sandbox: %w", err)
	}
	return s.startInNamespaces(cmd, sandboxEnviron(env, "/tmp", policy.Caches), confinement, golang.proxy)
}

// lendModules links Go's modules once for each turn and directory, which spares most commands the search.
func (s starter) lendModules(golang goSettings, dir string) {
	if s.followsOneIn(dir) {
		return
	}
	dirs := []string{dir}
	if len(s.policy.Writable) > 0 && s.policy.Writable[0] != dir {
		dirs = append(dirs, s.policy.Writable[0])
	}
	golang.lend(s.policy.Caches, dirs)
	s.noteCommandIn(dir)
}

// followsOneIn reports whether the session's latest command was of the same turn, and in dir.
func (s starter) followsOneIn(dir string) bool {
	latest, _ := s.sandbox.latest.Load(s.owner.Session)
	return latest == [...]string{s.owner.Turn, dir}
}

func (s starter) noteCommandIn(dir string) {
	s.sandbox.latest.Store(s.owner.Session, [...]string{s.owner.Turn, dir})
}
