package task

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// maxNewsBytes bounds what one look at a job reads of its log.
const maxNewsBytes = 1 << 20

// jobWatch implements tool.JobWatch.
type jobWatch struct {
	jobs *Jobs
	key  jobKey
	job  *job
	// held says that the job waits for this watch before it records its end.
	held bool
}

// watch returns a watch on a job, which may have ended long ago.
func (js *Jobs) watch(s *session.Session, ref string) (*jobWatch, error) {
	task, err := s.Tasks.Get(ref)
	if err != nil {
		return nil, err
	}
	if task.Kind != api.TaskJob {
		return nil, api.Errorf(api.CodeInvalidParams, "%s is not a job", task.ID)
	}
	w := &jobWatch{jobs: js, key: jobKey{s.ID, task.ID}}
	js.mu.Lock()
	defer js.mu.Unlock()
	w.job = js.running[w.key]
	if w.job == nil {
		w.job = newJob(tool.Job{Log: task.Log})
		w.job.end = tool.JobEnd{Succeeded: task.Status == api.TaskCompleted}
		close(w.job.exited)
		return w, nil
	}
	w.held = !w.job.hasExited()
	if w.held {
		w.job.watches.Add(1)
	}
	return w, nil
}

func (w *jobWatch) ID() string             { return w.key.task }
func (w *jobWatch) Pin() string            { return Pin + w.key.task }
func (w *jobWatch) Ended() <-chan struct{} { return w.job.exited }

func (w *jobWatch) Type(text string) error {
	if w.job.hasExited() || w.job.Terminal == nil {
		return fmt.Errorf("%s has ended, so nothing was typed", w.ID())
	}
	w.jobs.mu.Lock()
	typed := w.job.typed + text
	w.job.typed = typed[strings.LastIndexAny(typed, "\r\n\x03\x04\x1b")+1:]
	w.jobs.mu.Unlock()
	// Enter sends a carriage return, and a program that reads single keys wants just that.
	keys := strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)
	return w.job.Terminal.Type([]byte(keys), false)
}

func (w *jobWatch) CopyLines(out io.Writer) error {
	w.job.flush()
	return w.copyLog(out)
}

func (w *jobWatch) Report(out io.Writer) (*tool.JobEnd, error) {
	ended := w.job.hasExited() // before the log is read, so that the log is whole if it has
	rest := w.job.flush()
	if err := w.copyLog(out); err != nil {
		return nil, err
	}
	if ended {
		w.job.reported.Store(true)
		return &w.job.end, nil
	}
	_, err := io.WriteString(out, rest)
	return nil, err
}

func (w *jobWatch) copyLog(out io.Writer) error {
	js := w.jobs
	js.mu.Lock()
	from := js.shown[w.key]
	js.mu.Unlock()
	end, err := js.copyLog(out, w.job.Log, from, maxNewsBytes)
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.shown == nil {
		js.shown = map[jobKey]int64{}
	}
	js.shown[w.key] = max(end, js.shown[w.key])
	return err
}

// Close returns once the end that it has reported, if any, is recorded.
func (w *jobWatch) Close() {
	if !w.held {
		return
	}
	w.held = false
	w.job.watches.Done()
	if w.job.reported.Load() {
		<-w.job.recorded
	}
}

// copyLog writes a job's log from an offset, but only its last so many bytes, and returns
// where the log ended.
func (js *Jobs) copyLog(out io.Writer, blob string, from, most int64) (end int64, err error) {
	file, err := js.Blobs.Open(blob)
	if err != nil {
		return from, err
	}
	defer file.Close()
	log, seeks := file.(io.ReadSeeker)
	if !seeks {
		return from, fmt.Errorf("the log %s cannot be read in parts", blob)
	}
	end, err = log.Seek(0, io.SeekEnd)
	if err != nil {
		return from, err
	}
	start := max(from, end-most)
	if _, err := log.Seek(start, io.SeekStart); err != nil {
		return from, err
	}
	lines := bufio.NewReader(io.LimitReader(log, end-start))
	if start > from {
		fmt.Fprintln(out, "[earlier output is left out]")
		if first, _ := lines.Peek(int(min(most/2, 1000))); strings.Contains(string(first), "\n") {
			_, _ = lines.ReadString('\n') // the rest of a line
		}
	}
	_, err = lines.WriteTo(out)
	return end, err
}
