package batch

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/term"

	"github.com/luc-harness/luc/api/render"
)

// Progress shows on standard error how a run goes: a line for each task that ends, and on a terminal a status line.
type Progress struct {
	program string
	out     *os.File

	mu                       sync.Mutex
	hasStatusLine            bool
	total, finished, running int
	unsuccessful             int
	spent                    float64
}

// NewProgress returns a Progress whose notices begin with the name of a program.
func NewProgress(program string) *Progress { return &Progress{program: program, out: os.Stderr} }

// Begin announces a run that has to do some of the tasks.
func (p *Progress) Begin(folder *Folder, tasks []Task, pending int) {
	if pending > 0 {
		p.Notice(fmt.Sprintf("%d of %d tasks to do, as the group %s", pending, len(tasks), folder.Group))
	}
	if pending > 0 && slices.ContainsFunc(tasks, func(task Task) bool { return task.Dir != "" }) {
		p.Notice("tasks start from a commit, without the uncommitted changes in their dir")
	}
	p.update(func() {
		p.total = len(tasks)
		p.finished = len(tasks) - pending
		p.hasStatusLine = term.IsTerminal(int(p.out.Fd())) && os.Getenv("TERM") != "dumb"
	})
}

// Notice prints a message.
func (p *Progress) Notice(text string) {
	p.update(func() { fmt.Fprintf(p.out, "%s: %s\n", p.program, render.Safe(text)) })
}

// Running adds to the number of tasks that run.
func (p *Progress) Running(change int) { p.update(func() { p.running += change }) }

// Spent sets what the batch has cost.
func (p *Progress) Spent(dollars float64) { p.update(func() { p.spent = dollars }) }

// Finished prints a task's result.
func (p *Progress) Finished(result Result) {
	p.update(func() {
		p.finished++
		line := fmt.Sprintf("[%d/%d] %s %s", p.finished, p.total, result.ID, result.State)
		if result.State != StateCompleted {
			p.unsuccessful++
			line += ": " + result.Note
		}
		fmt.Fprintln(p.out, line)
	})
}

// End removes the status line.
func (p *Progress) End() { p.update(func() { p.hasStatusLine = false }) }

// update erases the status line, makes a change that may print, and draws the line again.
func (p *Progress) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hasStatusLine {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
	change()
	if !p.hasStatusLine {
		return
	}
	line := fmt.Sprintf("%d of %d finished", p.finished, p.total)
	if p.unsuccessful > 0 {
		line += fmt.Sprintf(" (%d not completed)", p.unsuccessful)
	}
	if p.running > 0 {
		line += fmt.Sprintf(", %d running", p.running)
	}
	if p.spent > 0 {
		line += fmt.Sprintf(", $%.2f", p.spent)
	}
	if width, _, err := term.GetSize(int(p.out.Fd())); err == nil && width > 0 {
		line = render.Prefix(line, width-1)
	}
	fmt.Fprint(p.out, line)
}
