// Package sandbox runs commands that can change only what a Policy allows.
package sandbox

import (
	"errors"

	"github.com/luc-harness/luc/adapters/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// Policy says what commands may touch. Paths are absolute.
type Policy struct {
	Writable, ReadOnly, Hidden, Readable []string
	Caches                               string
	AllowLandlock                        bool
}

// Status says what the sandbox can do on this machine.
type Status struct {
	Level                 string
	Enforced, NotEnforced []string
	Why                   string
}

// Sandbox confines the commands of all sessions.
type Sandbox struct{}

// New starts nothing. dir is a private folder.
func New(*proc.Pool, string) *Sandbox { return &Sandbox{} }

// Status reports the level that commands get.
func (s *Sandbox) Status(bool) Status { return Status{Why: "this build has no sandbox"} }

// For returns a way to start confined programs that belong to o.
func (s *Sandbox) For(proc.Owner, Policy) tool.Processes { return refusal{} }

// EndSession removes a session's temporary folder. Call it after Pool.End.
func (s *Sandbox) EndSession(string) {}

// Close removes every temporary folder. Call it after Pool.Close.
func (s *Sandbox) Close() {}

type refusal struct{}

func (refusal) Start(tool.Command) (tool.Process, error) {
	return nil, errors.New("this build has no sandbox")
}
