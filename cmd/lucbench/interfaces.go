package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
)

// sessionAction is something that a person or a program does with a stored session.
type sessionAction struct {
	label string
	run   func(*fixture, subject) error
	// wholeHistory says that its output holds all of the history, so that its time must grow with that.
	wholeHistory bool
	// onFork gives each run a fork of its own, and once gives the action only one run.
	onFork, once bool
}

// subject is the session that an action is done with.
type subject struct {
	api.Session
	// middleSeq is the prompt in the middle of its conversation.
	middleSeq uint64
}

func sessionActions() []sessionAction {
	return []sessionAction{
		{label: "Continue: `luc -p`", run: lucPrints(answer, "-p", "-r", "ID", onlyAnswer)},
		{label: "Continue: `--remote`", run: lucPrints(answer, "--remote", "host:REPO", "-p", "-r", "ID", onlyAnswer)},
		{label: "Continue: JSON-RPC", run: continueOverRPC},
		{label: "Continue: ACP", run: continueOverACP},
		{label: "Continue: the Agent SDK's protocol", run: continueOverStreamJSON},
		{label: "Open in the terminal", run: openSession},
		{label: "`luc context`", run: lucPrints("tokens", "context", "ID")},
		{label: "`luc usage`", run: lucPrints("", "usage")},
		{label: "`luc trace`", run: lucPrints("", "trace", "ID")},
		{label: "`luc wait`", run: lucPrints(answer, "wait", "ID")},
		{label: "`luc diff`", run: lucPrints("+line", "diff", "ID"), wholeHistory: true},
		{label: "`luc sessions show`", run: lucPrints(answer, "sessions", "show", "ID"), wholeHistory: true},
		{label: "`luc sessions export`", run: lucPrints(answer, "sessions", "export", "ID"), wholeHistory: true},
		{label: "Load in an editor on ACP", run: loadOverACP, wholeHistory: true},
		{label: "Undo", run: lucPrints("", "undo", "ID"), onFork: true},
		{label: "Rewind to the middle", run: lucPrints("", "sessions", "rewind", "ID", "MIDDLE"), onFork: true},
		{label: "Fork", run: lucPrints("-", "sessions", "fork", "ID")},
		{label: "Remove", run: lucPrints("", "sessions", "rm", "ID"), once: true},
	}
}

// lucPrints runs a command that must print a text. Its arguments may hold ID, MIDDLE and REPO.
func lucPrints(text string, args ...string) func(*fixture, subject) error {
	return func(f *fixture, s subject) error {
		values := strings.NewReplacer("ID", s.ID, "MIDDLE", fmt.Sprint(s.middleSeq), "REPO", f.Repo)
		var filled []string
		for _, arg := range args {
			filled = append(filled, values.Replace(arg))
		}
		out, _, err := f.runLuc(filled...)
		if err == nil && !strings.Contains(out, text) {
			return fmt.Errorf("the output lacks %q: %.200s", text, out)
		}
		return err
	}
}

// installLocalSSH puts an ssh on the PATH that runs its command on this machine.
func (f *fixture) installLocalSSH() error {
	bin := filepath.Join(f.Dir, "bin")
	f.World = f.With("PATH=" + bin + ":" + os.Getenv("PATH"))
	script := "#!/bin/sh\nfor command; do :; done\nexec sh -c \"$command\"\n"
	return errors.Join(
		os.MkdirAll(bin, 0o700),
		os.WriteFile(filepath.Join(bin, "ssh"), []byte(script), 0o700),
		os.Symlink(f.program, filepath.Join(bin, "luc")),
	)
}

func continueOverRPC(f *fixture, s subject) error {
	rpc, err := f.startRPC("rpc")
	if err != nil {
		return err
	}
	defer rpc.input.Close()
	if err := rpc.call("session/attach", object{"session_id": s.ID, "after_seq": s.LastSeq}, nil); err != nil {
		return err
	}
	_, err = rpc.callAndAwait("turn/start", object{"session_id": s.ID, "prompt": onlyAnswer}, answer)
	return err
}

// openOverACP starts `luc acp`, and opens a session with one of its two methods for that.
func openOverACP(f *fixture, s subject, method string) (*stdioRPC, error) {
	rpc, err := f.startRPC("acp")
	if err == nil {
		err = rpc.call("initialize", object{"protocolVersion": 1}, nil)
	}
	if err == nil {
		err = rpc.call(method, object{"sessionId": s.ID, "cwd": f.Repo, "mcpServers": []any{}}, nil)
	}
	return rpc, err
}

func continueOverACP(f *fixture, s subject) error {
	rpc, err := openOverACP(f, s, "session/resume")
	if err != nil {
		return err
	}
	defer rpc.input.Close()
	_, err = rpc.callAndAwait("session/prompt", object{"sessionId": s.ID, "prompt": []object{{"type": "text", "text": onlyAnswer}}}, answer)
	return err
}

func loadOverACP(f *fixture, s subject) error {
	rpc, err := openOverACP(f, s, "session/load")
	if err != nil {
		return err
	}
	return rpc.input.Close()
}

func continueOverStreamJSON(f *fixture, s subject) error {
	cmd := f.command("-p", "-r", s.ID, "--input-format", "stream-json", "--output-format", "stream-json")
	cmd.Stdin = strings.NewReader(`{"type": "user", "message": {"role": "user", "content": "` + onlyAnswer + `"}}` + "\n")
	return startProcess(f.ctx, cmd).expect(answer)
}

func openSession(f *fixture, s subject) error {
	shown, err := f.openInTerminal("open", s.ID)
	if err != nil {
		return err
	}
	defer shown.close()
	_, err = shown.await(onlyAnswer, "% context") // That prompt is among the last few.
	return err
}
