package resolve

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/adapters/workspace/overview"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

// system is agent.System under one resolution. Its worktree methods are in worktrees.go.
type system struct{ *Resolved }

func (s system) owner(turnID string) proc.Owner {
	return proc.Owner{Session: s.Session.ID, Turn: turnID}
}

func (s system) ToolEnv(turnID string) tool.Env {
	return tool.Env{
		Dir:         s.Session.Cwd,
		Workspace:   s.Session.Workspace,
		Environ:     s.Providers.Environ(),
		Umask:       s.Client.Umask,
		OutputLimit: s.Settings.Limits.ToolOutputBytes,
		CommandWait: max(s.Settings.Limits.CommandWait, time.Millisecond),
		Processes:   s.resolver.Processes.For(s.owner(turnID)),
		Blobs:       s.resolver.Blobs,
	}
}

func (s system) Overview() string {
	policy := s.Policy()
	w := overview.Workspace{Dir: s.Session.Cwd, Hidden: func(path string) bool { return policy.GuardOf(path).Action != "" }}
	w.Git = s.trustedGit(w.Dir, s.owner(""))
	return w.Describe()
}

func (s system) EndProcesses(turnID string) { s.resolver.Processes.End(s.owner(turnID)) }

func (s system) WarmSandbox() { s.resolver.Sandbox.Warm(s.Session.ID) }

func (system) DirectoryID(path string) string {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFDIR {
		return ""
	}
	return fmt.Sprint(info.Dev, " ", info.Ino)
}

func (s system) Authority(turnID string) loop.Authority {
	return loop.Authority{
		Policy:    sync.OnceValue(s.Policy),
		Limits:    s.Settings.Restrictions.Limits,
		NoSandbox: s.whyNoSandbox,
		Confine:   func(c permission.Confinement, gate tool.HostGate) tool.Processes { return s.confine(turnID, c, gate) },
	}
}

// whyNoSandbox says why commands cannot be confined here, or is "" if they can.
func (s system) whyNoSandbox() string {
	if status := s.resolver.Sandbox.Status(s.Settings.Sandbox.AllowLandlock); status.Level == "" {
		return status.Why
	}
	return ""
}

// confine adds what git needs, and what Claude Code's sandbox settings name.
func (s system) confine(turnID string, c permission.Confinement, gate tool.HostGate) tool.Processes {
	own := s.resolver.Places
	restrictions := s.Settings.Restrictions
	project := s.Places.Workspace
	if repository, found := git.Find(project); found && repository.Root == project {
		project = repository.Identity() // so that its worktrees share their downloads
	}
	policy := sandbox.Policy{
		Writable:      slices.Clone(c.Writable),
		ReadOnly:      slices.Clone(c.ReadOnly),
		Readable:      c.Readable,
		Hidden:        slices.Concat(c.Hidden, expandPatterns(s.Places, restrictions.SandboxHidden), []string{filepath.Dir(own.Socket())}),
		AllowLandlock: s.Settings.Sandbox.AllowLandlock,
		AllowTrustd:   s.Settings.Sandbox.AllowTrustd,
		Caches:        filepath.Join(own.State, "caches", fmt.Sprintf("%.16x", sha256.Sum256([]byte(project)))),
		Network:       s.Settings.SandboxNetwork(),
	}
	policy.Network.Gate = gate
	for _, dir := range c.Writable {
		shared, controls := git.Footprint(dir)
		policy.Writable = append(policy.Writable, shared...)
		policy.ReadOnly = append(policy.ReadOnly, controls...)
	}
	policy.ReadOnly = append(policy.ReadOnly, expandPatterns(s.Places, restrictions.SandboxReadOnly)...)
	return s.resolver.Sandbox.For(s.owner(turnID), policy)
}

func (s system) ServerStates(ctx context.Context, hooks hook.Session, name string, connect bool) []api.ServerState {
	servers := s.Assets.Servers
	if name != "" {
		found, _ := asset.Find(s.Assets.Assets, name, api.KindServer)
		servers = asset.Definitions[mcp.Definition](found)
	}
	states := []api.ServerState{}
	if len(servers) > 0 {
		states = s.resolver.Servers.States(ctx, hooks, servers, connect)
	}
	for i := range states {
		states[i].Error = s.Secrets.Redact(states[i].Error)
	}
	for _, a := range s.Assets.Held {
		if a.Kind != api.KindServer || name != "" && !strings.EqualFold(name, a.Name) {
			continue
		}
		state := api.ServerState{Name: a.Name, Source: a.Source, Status: "untrusted"}
		if definition, ok := a.Definition.(mcp.Definition); ok {
			state.Target = definition.Target()
		}
		states = append(states, state)
	}
	return states
}
