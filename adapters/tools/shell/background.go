package shell

import (
	"context"
	"fmt"
	"io"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/tool"
)

const maxLogSize = 64 << 20

// background starts a job that outlives the call, until it exits or is stopped.
func (l launch) background(in input) (tool.Result, error) {
	blob, file, err := l.env.Blobs.Create()
	if err != nil {
		return l.result(""), fmt.Errorf("create the job's log: %w", err)
	}
	log := &jobLog{file: file, room: maxLogSize}
	output := newStream(log)
	process, err := l.start(output)
	if err != nil {
		output.Close()
		log.end(err.Error())
		return l.result("", blob), err
	}
	job := tool.Job{CallID: l.env.CallID, Description: in.Description, Command: in.Command, PID: process.PID(), Log: blob}
	job.Wait = func(ctx context.Context) (how string, succeeded bool) {
		exit, err := process.Wait(ctx)
		output.Close()
		switch {
		case ctx.Err() != nil:
			how = "Stopped"
		case err != nil:
			how = err.Error()
		default:
			how = describeExit(exit)
		}
		log.end(how)
		return how, err == nil && exit == tool.Exit{}
	}
	id, pin, err := l.env.Adopt(job)
	if err != nil {
		return l.result("", blob), err
	}
	report := fmt.Sprintf("Started %s in the background with pid %d and no timeout. "+
		"You will be told when it ends; TaskOutput reads it and TaskStop ends it.\n"+
		"Its output, and a last line when it exits, go to %s", id, job.PID, l.env.Blobs.Path(blob))
	started := l.result(report, blob)
	started.Pin = pin
	return started, nil
}

// jobLog keeps the start of a job's output, and how the job ended.
type jobLog struct {
	file    io.WriteCloser
	room    int   // bytes of output that still fit
	midLine bool  // the last byte written was not a newline
	dropped int64 // bytes of output that were not kept
}

// Write takes whole runes. It never fails, since the job runs on regardless.
func (j *jobLog) Write(p []byte) (int, error) {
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

func (j *jobLog) end(how string) {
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
