package protocol

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/engine/hook"
)

// Session describes a session to a program.
type Session struct {
	ID       string `json:"session_id"`
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// SessionOf describes a session as it is now.
func SessionOf(s hook.Session) Session {
	name := s.Facts().Model
	provider, model, found := strings.Cut(name, "/")
	if !found {
		return Session{ID: s.ID, Model: name}
	}
	return Session{ID: s.ID, Provider: provider, Model: model}
}

// Workspace describes to a program where its session works.
type Workspace struct {
	// Root is the session's directory, which need not be the git root.
	Root      string `json:"root"`
	ProjectID string `json:"project_id"`
	// Branch is empty outside a repository, and for a detached HEAD.
	Branch string `json:"branch"`
}

// WorkspaceOf describes a session's workspace as it is now. It reads a few files.
func WorkspaceOf(s hook.Session) Workspace {
	sum := sha1.Sum([]byte(s.Dir))
	return Workspace{Root: s.Dir, ProjectID: hex.EncodeToString(sum[:8]), Branch: currentBranch(s.Dir)}
}

func currentBranch(dir string) string {
	const maxHead = 4 << 10
	repository, found := git.Find(dir)
	if !found {
		return ""
	}
	file, info, err := disk.Open(filepath.Join(repository.Dir, "HEAD"))
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := disk.ReadUpTo(file, info.Size(), maxHead) // A HEAD that cannot be read names no branch.
	_, name, _ := strings.Cut(strings.TrimSpace(string(head)), "refs/heads/")
	if name == ".invalid" { // A repository with a reftable has this placeholder.
		return ""
	}
	return name
}

// AgentID returns the subagent's id for the session of a subagent, and otherwise "root".
func AgentID(s hook.Session) string { return cmp.Or(s.Agent.ID, "root") }
