package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/terminal"
	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// terminalWait is how long a call waits for a terminal that keeps printing, and
	// terminalPatience for one that is silent without a prompt.
	terminalWait     = 15 * time.Second
	terminalPatience = 3 * time.Second
	maxTypedBytes    = 64 << 10
)

// inTerminal starts the command as a job in a terminal.
func (l launch) inTerminal(ctx context.Context, out io.Writer) (tool.Result, error) {
	log, err := l.newJobLog()
	if err != nil {
		return l.result(""), err
	}
	screen, programEnd, err := terminal.Open(log)
	if err != nil {
		log.end(err.Error())
		return l.result("", log.blob), err
	}
	r, err := l.start(tool.Command{Env: terminalEnviron(l.env), Terminal: programEnd})
	programEnd.Close()
	if err != nil {
		screen.Close()
		log.end(err.Error())
		return l.result("", log.blob), err
	}
	job := l.job(r, log, screen.Close)
	job.Terminal = screen
	toBackground, done := l.env.Jobs.Foreground(l.env.CallID)
	defer done()
	watch, err := l.env.Jobs.Adopt(job, true)
	if err != nil {
		return l.result("", log.blob), err
	}
	defer watch.Close()
	switch {
	case l.env.ByPerson:
		follow(ctx, watch, toBackground, out)
	case !l.in.Background:
		settle(ctx, watch, screen, toBackground, l.in.TimeoutMS)
	}
	if ctx.Err() != nil {
		r.end()
		<-watch.Ended()
	}
	report, err := reportOn(watch, out)
	result := l.result(report.Text, log.blob)
	result.ExitCode = report.ExitCode
	result.Pin = report.Pin
	if report.Pin != "" {
		result.Job = watch.ID()
	}
	return result, cmp.Or(ctx.Err(), err)
}

// follow copies a job's lines to out until it ends or is sent to the background.
func follow(ctx context.Context, watch tool.JobWatch, toBackground <-chan struct{}, out io.Writer) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			_ = watch.CopyLines(out) // the report that follows has the error
		case <-watch.Ended():
			return
		case <-toBackground:
			return
		case <-ctx.Done():
			return
		}
	}
}

// settle waits until a terminal wants input or falls silent. With a timeout, silence does not count.
func settle(ctx context.Context, watch tool.JobWatch, t tool.Terminal, toBackground <-chan struct{}, timeoutMS float64) {
	wait := terminalWait
	patience := terminalPatience
	if timeoutMS > 0 {
		wait = milliseconds(timeoutMS)
		patience = math.MaxInt64
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	go func() {
		select {
		case <-toBackground:
			cancel()
		case <-ctx.Done():
		}
	}()
	if t.Settle(ctx, patience) {
		<-watch.Ended()
	}
}

// reportOn writes what is new in a job's terminal to out, and returns the words that follow it.
func reportOn(watch tool.JobWatch, out io.Writer) (tool.Result, error) {
	end, err := watch.Report(out)
	if end != nil {
		return tool.Result{ExitCode: end.ExitCode}, err // the last line of its log says how it ended
	}
	return tool.Result{Text: fmt.Sprintf("[%s is running. TaskInput types into it]", watch.ID()), Pin: watch.Pin()}, err
}

type typing struct {
	ID        string  `json:"task_id" also:"id,job_id,session_id"`
	Text      string  `json:"text" also:"chars,input,keys"`
	TimeoutMS float64 `json:"timeout,omitempty" also:"timeout_ms,yield_time_ms" jsonschema:"Milliseconds to wait for the next prompt, if that takes long"`
}

// TaskInput returns the tool that types into a job's terminal.
func TaskInput() tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "TaskInput",
		Description: "Types into a job that was started with tty, and returns what it shows next. " +
			`A line break is Enter, \u0003 Ctrl+C, \u0004 Ctrl+D, \u001b Esc and \u001b[B the down arrow. Empty text only waits.`,
	}, prepareTyping)
	t.Family = "Bash"
	t.GoesWith = "Bash"
	t.Aliases = []string{"write_stdin"}
	return t
}

func prepareTyping(env *tool.Env, in typing) (tool.Call, error) {
	if len(in.Text) > maxTypedBytes {
		return tool.Call{}, errors.New("text is over the limit of 64 KiB; write it to a file, and have the program read that")
	}
	if env.Jobs == nil {
		return tool.Call{}, errors.New("there are no jobs here")
	}
	in.Text = unescapeKeys(in.Text)
	job, typedBefore, err := env.Jobs.Find(in.ID)
	if err != nil && in.Text == "" { // it may have ended since the last look
		return tool.Call{Run: func(_ context.Context, out io.Writer) (tool.Result, error) { return lastReport(env, in.ID, out) }}, nil
	}
	if err != nil {
		return tool.Call{}, err
	}
	if job.Terminal == nil {
		return tool.Call{}, fmt.Errorf("%s has no terminal, and so takes no input; stop it, and start it again with tty", in.ID)
	}
	call := tool.Call{Effects: tool.Effects{Ordered: true, AwaitsJob: true}}
	if strings.Trim(in.Text, "\x03") != "" { // Ctrl+C does no more than TaskStop
		call = typedCommand(env, job, typedBefore+in.Text)
	}
	call.Run = func(ctx context.Context, out io.Writer) (tool.Result, error) {
		watch, err := env.Jobs.Watch(in.ID)
		if err != nil {
			return tool.Result{}, err
		}
		defer watch.Close()
		if in.Text != "" {
			err = watch.Type(in.Text)
		}
		toBackground, done := env.Jobs.Foreground(env.CallID)
		defer done()
		settle(ctx, watch, job.Terminal, toBackground, in.TimeoutMS)
		result, reportErr := reportOn(watch, out)
		result.Pin = "" // the result that started the job has it
		if result.Text != "" && in.Text != "" && !strings.ContainsAny(in.Text, "\r\n\x03\x04\x1b") && len(in.Text) > 1 {
			result.Text += " [The text had no line break, so Enter was not pressed]"
		}
		return result, cmp.Or(err, reportErr)
	}
	return call, nil
}

// lastReport shows the rest of what a job printed before it ended.
func lastReport(env *tool.Env, id string, out io.Writer) (tool.Result, error) {
	watch, err := env.Jobs.Watch(id)
	if err != nil {
		return tool.Result{}, err
	}
	defer watch.Close()
	_, err = watch.Report(out)
	return tool.Result{Text: "[" + watch.ID() + " has ended]"}, err
}

// unescapeKeys understands a text that is only the name of a control key, with its
// backslash escaped once too often.
func unescapeKeys(text string) string {
	keys := map[string]string{`\n`: "\n", `\r`: "\r", `\u0003`: "\x03", `\x03`: "\x03", `\u0004`: "\x04", `\x04`: "\x04", `\u001b`: "\x1b"}
	return cmp.Or(keys[text], text)
}

// typedCommand returns a call with the effects of typing a text into a job. Any program may
// pass it to a shell, so rules and hooks see it as a command.
func typedCommand(env *tool.Env, job tool.Job, text string) tool.Call {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	script := analysis.Analyze(text, job.Dir, env.Getenv)
	script.Unscreen()
	isShell := len(job.Script.Unknown) > 0 // what a shell will read from its terminal is unknown
	if !isShell {
		script.Unknown = nil // the text is in some other language, like the argument of python -c
	}
	var programs []string
	for _, call := range job.Script.Invocations {
		if name := filepath.Base(call.Words[0]); name != "cd" && !slices.Contains(programs, name) {
			programs = append(programs, name)
		}
	}
	asBash, _ := api.Encode(map[string]string{"command": text}) // plain text
	return tool.Call{
		Effects: tool.Effects{Script: script, Typed: true, Subject: strings.Join(programs, " "), Unconfined: !job.Sandboxed},
		Parts:   []api.ToolCall{{Tool: "Bash", Input: asBash}},
	}
}
