package shell

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

const maxLogSize = 64 << 20

// background starts a job that outlives the call, until it exits or is stopped.
func (l launch) background() (tool.Result, error) {
	log, err := l.newJobLog()
	if err != nil {
		return l.result(""), err
	}
	output := newStream(log)
	r, err := l.start(tool.Command{Env: environ(l.env), Output: output})
	if err != nil {
		output.Close()
		log.end(err.Error())
		return l.result("", log.blob), err
	}
	job := l.job(r, log, output.Close)
	started := time.Now()
	job.AwaitStart = func(ctx context.Context) { awaitStart(ctx, r, output, started) }
	return l.adopt(job, "Started %s in the background with pid %d and no timeout.")
}

// awaitStart gives a server time to listen: until it has printed something and paused, or
// for two seconds. A model often tries a server in the same reply that starts it.
func awaitStart(ctx context.Context, r *running, output *stream, started time.Time) {
	const pause, longest = 300 * time.Millisecond, 2 * time.Second
	for time.Since(started) < longest && !output.hasPaused(pause) {
		select {
		case <-time.After(pause / 10):
		case <-r.exited:
			return
		case <-ctx.Done():
			return
		}
	}
}

// continueAsJob makes a job of a command that its call no longer waits for.
func (l launch) continueAsJob(r *running, output *stream, why string) (tool.Result, error) {
	log, err := l.newJobLog()
	if err != nil {
		r.end()
		output.Close()
		return l.result(""), fmt.Errorf("%s, and was ended: %w", why, err)
	}
	output.redirect(log)
	result, err := l.adopt(l.job(r, log, output.Close), why+". It goes on as %s, with pid %d, and its outcome is not known yet.")
	if err != nil {
		err = fmt.Errorf("%s, and was ended: %w", why, err)
	}
	return result, err
}

// job describes a running command. closeOutput writes the last of its output to the log.
func (l launch) job(r *running, log *jobLog, closeOutput func()) tool.Job {
	r.notices.sendTo(log.note)
	return tool.Job{
		CallID:      l.env.CallID,
		Description: l.in.Description,
		Script:      l.script,
		Dir:         l.env.Dir,
		Sandboxed:   l.env.Sandboxed,
		PID:         r.process.PID(),
		Log:         log.blob,
		KeepRunning: l.in.KeepRunning,
		Keep:        func() { proc.Keep(r.process) },
		Wait: func(ctx context.Context) tool.JobEnd {
			select {
			case <-r.exited:
			case <-ctx.Done():
			}
			end := tool.JobEnd{}
			switch {
			case r.end():
				end = tool.JobEnd{How: "Stopped", Stopped: true}
			case r.err != nil:
				end.How = r.err.Error()
			default:
				end = tool.JobEnd{How: describeExit(r.exit), ExitCode: r.exit.Code, Succeeded: r.exit == tool.Exit{}}
			}
			closeOutput()
			log.end(end.How)
			return end
		},
	}
}

// adopt hands a job to the session, and tells the model. opening has places for its id and pid.
func (l launch) adopt(job tool.Job, opening string) (tool.Result, error) {
	adopted, err := l.env.Jobs.Adopt(job, false)
	if err != nil {
		return l.result("", job.Log), err
	}
	future := "You will be told when it ends."
	switch {
	case job.KeepRunning:
		future = "It keeps running after you have finished."
	case l.env.Jobs.EndWithTurn():
		future = "It is stopped when you end your turn, so if you need its result, wait for it."
	}
	report := fmt.Sprintf(opening, adopted.ID(), job.PID) + " " + future +
		" TaskOutput reads it or waits for it, and TaskStop ends it.\n" +
		"Its output, and a last line when it exits, go to " + l.env.Blobs.Path(job.Log)
	result := l.result(report, job.Log)
	result.Pin = adopted.Pin()
	result.Job = adopted.ID()
	return result, nil
}

// jobLog keeps the start of a job's output, and how the job ended.
type jobLog struct {
	blob string

	mu      sync.Mutex
	ended   bool
	file    io.WriteCloser
	room    int   // bytes of output that still fit
	midLine bool  // the last byte written was not a newline
	dropped int64 // bytes of output that were not kept
}

func (l launch) newJobLog() (*jobLog, error) {
	blob, file, err := l.env.Blobs.Create()
	if err != nil {
		return nil, fmt.Errorf("create the job's log: %w", err)
	}
	return &jobLog{blob: blob, file: file, room: maxLogSize}, nil
}

// Write takes whole runes. It never fails, since the job runs on regardless.
func (j *jobLog) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.dropped > 0 {
		j.dropped += int64(len(p))
		return len(p), nil
	}
	n, err := j.file.Write(text.Prefix(p, j.room))
	if n > 0 {
		j.room -= n
		j.midLine = p[n-1] != '\n'
	}
	j.dropped = int64(len(p) - n)
	if err != nil {
		j.writeNote("Later output is dropped: " + err.Error())
	} else if j.dropped > 0 {
		j.writeNote("The log is full; later output is dropped")
	}
	return len(p), nil
}

// note adds a line of luc's own to the output.
func (j *jobLog) note(words string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.ended {
		j.writeNote(words)
	}
}

func (j *jobLog) end(how string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ended = true
	if j.dropped > 0 {
		how += fmt.Sprintf("; %d bytes of output dropped", j.dropped)
	}
	j.writeNote(how)
	j.file.Close()
}

func (j *jobLog) writeNote(words string) {
	line := "[" + words + "]\n"
	if j.midLine {
		line = "\n" + line
		j.midLine = false
	}
	_, _ = io.WriteString(j.file, line)
}
