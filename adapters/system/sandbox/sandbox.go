// Package sandbox runs commands that can change only what a Policy allows.
//
// On Linux each session's commands share user, pid, network and IPC namespaces,
// and each gets its own view of the file system. Where that cannot be had,
// Landlock alone is a weaker level. On macOS the level is sandbox-exec.
package sandbox

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
	"github.com/luc-harness/luc/engine/tool"
)

// Policy says what commands may touch. Paths are absolute and need not exist.
// Where they nest, the deepest decides; on one path, Hidden beats ReadOnly
// beats Writable. What is not named can be read.
type Policy struct {
	// Writable is the workspace and the added folders.
	Writable []string
	// ReadOnly lies inside the Writable folders, and cannot be changed, moved or created.
	ReadOnly []string
	// Hidden files and folders cannot be read or connected to.
	Hidden []string
	// Readable makes exceptions inside Hidden folders.
	Readable []string
	// Caches is a writable folder for build caches, created on demand.
	Caches string
	// AllowLandlock accepts the weaker level when namespaces cannot be had.
	AllowLandlock bool
}

// Sandbox confines the commands of all sessions. It is safe for concurrent use.
type Sandbox struct {
	pool        *proc.Pool
	tempDirs    *tempDirs
	landlockABI int
	// tryFull and tryLandlock say why their level does not work. Each runs its trial only once.
	tryFull, tryLandlock func() error
}

// New starts nothing. dir is a private folder, which a Policy should hide.
func New(pool *proc.Pool, dir string) *Sandbox {
	s := &Sandbox{pool: pool, tempDirs: newTempDirs(dir), landlockABI: confine.LandlockABI()}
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

// EndSession removes a session's temporary folder. Call it after Pool.End.
func (s *Sandbox) EndSession(session string) { s.tempDirs.remove(session) }

// Close removes every temporary folder. Call it after Pool.Close.
func (s *Sandbox) Close() { s.tempDirs.removeAll() }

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

	var confinement *proc.Confinement
	switch level {
	case SandboxExec:
		cmd.Env = sandboxEnviron(cmd.Env, temp, policy.Caches)
		return s.sandbox.pool.For(s.owner).Start(underProfile(cmd, paths))
	case Landlock:
		cmd.Env = sandboxEnviron(cmd.Env, temp, policy.Caches)
		confinement, err = planLandlock(paths, s.sandbox.landlockABI)
	default:
		confinement, err = planMounts(paths, temp, outsideSockets(cmd.Env), s.sandbox.landlockABI)
		cmd.Env = sandboxEnviron(cmd.Env, "/tmp", policy.Caches)
	}
	if err != nil {
		return nil, fmt.Errorf("set up the sandbox: %w", err)
	}
	return s.sandbox.pool.StartConfined(s.owner, cmd, confinement)
}
