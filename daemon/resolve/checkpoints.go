package resolve

import (
	"sync"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/workspace/differ"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/adapters/workspace/tracker"
	"github.com/luc-harness/luc/engine/checkpoint"
)

// trackerOwner owns the git processes that the sessions of a workspace share.
const trackerOwner = "checkpoints"

// Checkpoints returns the session's workspace, as checkpoints use it.
func (res *Resolved) Checkpoints() checkpoint.Workspace {
	return res.checkpointsAt(res.Session.Workspace)
}

func (res *Resolved) checkpointsAt(root string) checkpoint.Workspace {
	r := res.resolver
	policy := sync.OnceValue(res.Policy)
	return checkpoint.Workspace{
		Root:     root,
		Tracker:  r.Trackers.For(root, res.TrackerSettings(root)),
		Contents: r.Contents,
		Differ:   differ.Differ{},
		Commands: res.Settings.Checkpoints.Enabled,
		Guarded:  func(path string) bool { return policy().GuardOf(path).Action != "" },
		Sessions: r.Sessions,
		Blobs:    r.Blobs,
	}
}

// TrackerSettings returns how a workspace is to be tracked.
func (res *Resolved) TrackerSettings(root string) tracker.Settings {
	return tracker.Settings{
		Git:          res.trustedGit(root, proc.Owner{Session: trackerOwner, Standby: true}),
		Home:         resolvePath(res.Client.Getenv("HOME")),
		MaxFileBytes: int64(res.Settings.Checkpoints.MaxFileBytes),
		MaxBytes:     int64(res.Settings.Checkpoints.MaxBytes),
	}
}

// trustedGit returns the client's git, or nil if it could run a program in a directory that
// the user has not accepted.
func (res *Resolved) trustedGit(dir string, owner proc.Owner) *gitcmd.Git {
	if res.gitHazard(dir) != "" {
		return nil
	}
	return &gitcmd.Git{Processes: res.resolver.Processes.For(owner), Environ: res.Providers.Environ(), Umask: res.Client.Umask}
}
