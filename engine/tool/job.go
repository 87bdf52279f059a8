package tool

import (
	"context"
	"io"
	"time"

	"github.com/luc-harness/luc/api"
)

// Job is a command that outlives its call.
type Job struct {
	CallID, Description string
	// Script is the command, and Dir is where it started.
	Script    *Script
	Dir       string
	Sandboxed bool
	PID       int
	// Log is the blob that its output goes to.
	Log string
	// Terminal is nil unless the job runs in one.
	Terminal Terminal
	// KeepRunning says that the job is to outlive a turn that ends its processes.
	KeepRunning bool
	// AwaitStart, if set, returns once the job seems to be up, or has had a moment to get there.
	AwaitStart func(context.Context)
	// Keep makes its processes the session's rather than the turn's.
	Keep func()
	// Wait is called once. It ends the command if ctx ends first, closes the log,
	// and says how the command ended.
	Wait func(ctx context.Context) JobEnd
}

// JobEnd says how a job ended.
type JobEnd struct {
	// How is the last line of its log.
	How      string
	ExitCode int
	// Succeeded says that it ran to its end, with exit code 0.
	Succeeded bool
	Stopped   bool
}

// Terminal is a job's terminal.
type Terminal interface {
	// Type sends keys to the program. Private ones are a person's, and are kept out of the log.
	Type(keys []byte, private bool) error
	// Settle returns once the program shows a prompt and waits, or has been silent for as long as
	// patience, or has ended.
	Settle(ctx context.Context, patience time.Duration) (ended bool)
	// Flush writes the finished lines to the job's log, and returns what else the screen shows.
	Flush() (rest string)
	Resize(columns, rows int)
	// Screen returns the screen, once its version is another than the given one.
	Screen(ctx context.Context, after uint64) api.Screen
}

// Jobs are the jobs of a call's session.
type Jobs interface {
	// Adopt makes a running command a task of the session. If it fails, the command has been ended.
	// With watch, the call watches the job from its start, and must close the watch.
	Adopt(job Job, watch bool) (JobWatch, error)
	// Find returns a running job, and the line that the model has typed to it without Enter.
	Find(id string) (job Job, typed string, err error)
	// Watch returns a watch on a job, running or not, which the call must close.
	Watch(id string) (JobWatch, error)
	// Foreground notes that a call waits for a command, until done is called. The channel is
	// closed if the user sends the command to the background.
	Foreground(callID string) (toBackground <-chan struct{}, done func())
	// AwaitStarts waits for the start of each job that an earlier call of the same reply has made.
	AwaitStarts(ctx context.Context)
	// EndWithTurn reports whether jobs end with the turn, unless they are kept.
	EndWithTurn() bool
	// CanKeep says why a job cannot outlive the turn, or is nil.
	CanKeep() error
}

// JobWatch is a call's look at a job. If the job ends meanwhile and the call reports that, the
// model is not told again.
type JobWatch interface {
	ID() string
	// Pin is for the result that tells of the job.
	Pin() string
	// Ended is closed when the job has ended.
	Ended() <-chan struct{}
	// Type types for the model.
	Type(text string) error
	// CopyLines writes the lines that the model has not been shown yet.
	CopyLines(out io.Writer) error
	// Report writes those lines, and then what else the job's terminal shows. It returns how
	// the job has ended, or nil if it runs.
	Report(out io.Writer) (*JobEnd, error)
	Close()
}
