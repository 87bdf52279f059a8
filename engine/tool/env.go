package tool

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
)

// Env is all that a call may know of its surroundings. The daemon's own working
// directory and environment belong to nobody, so a tool never consults them.
type Env struct {
	// Dir is the session's directory and Workspace the git root above it, else
	// Dir. Both are absolute, with links resolved.
	Dir, Workspace string
	// Environ is the client's environment as KEY=value, without provider keys.
	Environ []string
	// Umask is the client's.
	Umask fs.FileMode
	// OutputLimit is how many bytes of a result the model is shown whole.
	OutputLimit int
	// LargeOutputLimit takes the place of OutputLimit for a Call that is Large.
	LargeOutputLimit int
	Processes        Processes
	Blobs            Blobs
	// Memory is for a call that learns only as it runs how much it needs. Such a call
	// declares no Call.Memory, and reserves once.
	Memory *MemoryBudget
	// Session is the call's way to its own session.
	Session Session
	CallID  string
	// Jobs is nil outside a turn.
	Jobs Jobs
	// CommandWait is how long a command without a timeout runs before it becomes a job.
	// It is zero for a call whose maker needs the command's outcome.
	CommandWait time.Duration
	// ByPerson says that a person gave the command, and is there to use its terminal.
	ByPerson bool
	// Sandboxed says that Processes confines what it starts. It is set when the call runs.
	Sandboxed bool
	// View is set for a call that fills a view.
	View *api.View
	// Hidden, if set, reports the files and directories, absolute and resolved,
	// that a search or a command must pass over because a rule guards them. They
	// need not exist. It is safe for concurrent use. A tool reads it when the call
	// runs, not when it is prepared.
	Hidden func(path string) bool
	// Readable, if set, reports whether a Read of a path would run unasked. A message that quotes
	// or names a file that the call was not allowed to read checks this first. Preview may use it.
	Readable func(path string) bool
}

// Getenv returns a variable of the client's environment.
func (e *Env) Getenv(key string) string { return Getenv(e.Environ, key) }

// Getenv returns a variable of an environment.
func Getenv(environ []string, key string) string {
	for _, entry := range environ {
		if k, v, _ := strings.Cut(entry, "="); k == key {
			return v
		}
	}
	return ""
}

// Setenv returns a copy of an environment with a variable set.
func Setenv(environ []string, name, value string) []string {
	others := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return append(others, name+"="+value)
}

// Session is what a call may ask of the session that made it.
type Session interface {
	// Seen returns what the model knows of a file.
	Seen(path string) Seen
	// CheckOverwrite says why a file's content may not be replaced by another. A tool that
	// gets an error leaves the file alone.
	CheckOverwrite(path string, before, after []byte) error
	// Authorize judges effects that turn up while the call runs, such as the host of
	// a redirect, and asks the user if need be. Its error says why they may not be had.
	Authorize(ctx context.Context, effects Effects) error
	// Ask puts questions to the user and returns one answer for each. It fails
	// if nobody can answer or the user declines.
	Ask(ctx context.Context, questions []api.Question) ([]string, error)
}

// HostRequest is a connection that a sandboxed command wants to make.
type HostRequest struct {
	// Host is a name in lower case, or an address without brackets.
	Host string
	Port int
	// Private says that the host's address is on this machine or its network.
	Private bool
	// Listed says that sandbox.allowed_hosts has it. Only a deny or ask rule then stands in the way.
	Listed bool
	// Companions are the other hosts of the same service, such as the one that serves a registry's
	// files. A yes to this host covers those too.
	Companions []string
}

// Address returns the host with its port.
func (r HostRequest) Address() string {
	if strings.Contains(r.Host, ":") {
		return fmt.Sprintf("[%s]:%d", r.Host, r.Port)
	}
	return fmt.Sprintf("%s:%d", r.Host, r.Port)
}

// HostGate decides on a connection, and asks the user if need be. Its error says why the
// connection may not be made. It is safe for concurrent use, and asks once for each host of a
// command. The question is withdrawn when ctx ends, which must be when the command and all that
// it has started are gone, and not before.
type HostGate func(ctx context.Context, request HostRequest) error

// Blobs keeps large data beside the log.
type Blobs interface {
	// Create returns a new blob's id and a writer for it. Close makes it durable.
	Create() (id string, w io.WriteCloser, err error)
	// Path returns where the blob can be read.
	Path(id string) string
}

// Processes starts programs on behalf of one turn.
type Processes interface {
	// Start runs a program in a process session of its own.
	// What it leaves in the background lives until the harness ends it.
	Start(cmd Command) (Process, error)
}

// Command is a program to run.
type Command struct {
	// Path is absolute; Args starts with the program's name.
	Path  string
	Args  []string
	Dir   string
	Env   []string
	Umask fs.FileMode
	// Reads lists files that the program needs even if a sandbox hides their folder.
	Reads []string
	// Scratch, if set, is the absolute path of a private folder that must not exist. It is
	// made for the program, and removed when its last descendant is gone, even if the daemon is.
	Scratch string
	// HoldsLocks says that KILL would leave the program's lock files behind. If the daemon dies, it then gets TERM first.
	HoldsLocks bool
	// Output receives standard output and standard error, in the order written,
	// until Process.Wait returns. Later output is dropped.
	Output io.Writer
	// Errors, if set, receives standard error in place of Output.
	Errors io.Writer
	// Input, if set, is copied to standard input, which is closed at its end. A
	// program that stops reading is no error, and Wait does not wait for the copy.
	Input io.Reader
	// Terminal, if set, is the program's end of a pseudo-terminal. It takes the place of
	// the three streams, and becomes the program's controlling terminal.
	Terminal fs.File
	// Notice, if set, is given what a sandbox has to say of the program, such as that it was refused
	// a host. It is called from another goroutine, and must not wait.
	Notice func(text string)
}

// Process is a started program. Wait must be called, once.
type Process interface {
	PID() int
	// Wait returns when the program itself has exited, even if its children
	// still hold its output open. If ctx ends first, Wait ends the program and
	// all its descendants (TERM, then KILL) and returns the context's error.
	// A program that is found to have exited by then gets its own result.
	Wait(ctx context.Context) (Exit, error)
}

// Exit says how a program ended.
type Exit struct {
	Code int
	// Signal names the signal that killed it, such as "SIGSEGV", if one did.
	Signal string
}
