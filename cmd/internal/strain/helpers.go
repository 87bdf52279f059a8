package strain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func bash(command string) scripted.Call {
	return scripted.Tool("Bash", map[string]any{"command": command})
}

// text returns about size bytes of short lines.
func text(size int) string {
	const line = "some \"ordinary\" words, on a line of their own\n"
	return strings.Repeat(line, size/len(line))
}

func (s *trialEnv) answerWith(reply scripted.Reply) {
	s.script.Store(new(func(*scripted.Request) scripted.Reply { return reply }))
}

func (s *trialEnv) writeFile(name, content string) error {
	path := filepath.Join(s.Repo, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// writeHugeFile makes a sparse file of 2 GiB that begins with head.
func (s *trialEnv) writeHugeFile(name, head string) error {
	if err := s.writeFile(name, head); err != nil {
		return err
	}
	return os.Truncate(filepath.Join(s.Repo, name), 2048*mib)
}

func (s *trialEnv) newSession() (api.SessionRef, error) {
	session, err := sdk.Call(s.ctx, s.client, api.SessionCreate, api.CreateParams{PermissionMode: api.ModeAuto})
	return api.SessionRef{SessionID: session.ID}, err
}

// completeTurn runs a turn, and fails with the turn's error unless it completes.
func completeTurn(ctx context.Context, client *sdk.Client, p api.StartParams) error {
	turn, err := sdk.Call(ctx, client, api.TurnStart, p)
	if err != nil {
		return err
	}
	ended, err := sdk.Call(ctx, client, api.TurnWait, api.WaitParams{SessionRef: p.SessionRef, TurnID: turn.TurnID})
	if err == nil && ended.Status != api.TurnCompleted {
		err = fmt.Errorf("the turn is %s: %.500s", ended.Status, ended.Error)
	}
	return err
}

// turn completes a turn in a new session, on a connection of its own.
func (s *trialEnv) turn(p api.StartParams) (err error) {
	p.SessionRef, err = s.newSession()
	if err != nil {
		return err
	}
	client, err := sdk.Dial(s.ctx, s.options())
	if err != nil {
		return err
	}
	defer client.Close()
	return completeTurn(s.ctx, client, p)
}

func atOnce(count int, work func() error) error {
	errs := make([]error, count)
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { errs[i] = work() })
	}
	all.Wait()
	return errors.Join(errs...)
}

func repeat(count int, call func(i int) scripted.Call) (calls []scripted.Call) {
	for i := range count {
		calls = append(calls, call(i))
	}
	return calls
}

// runCalls has the model make the calls in one reply, and returns their results.
func (s *trialEnv) runCalls(calls []scripted.Call) (results []api.ToolFinished, err error) {
	var first sync.Once
	s.script.Store(new(func(*scripted.Request) scripted.Reply {
		reply := scripted.Reply{Text: "ok"}
		first.Do(func() { reply.Calls = calls })
		return reply
	}))
	ref, err := s.newSession()
	if err != nil {
		return nil, err
	}
	p := api.StartParams{SessionRef: ref, Prompt: "go"}
	p.Approvals = api.ApprovalsDeny
	p.AllowedTools = []string{"WebFetch(domain:127.0.0.1)"}
	if err := completeTurn(s.ctx, s.client, p); err != nil {
		return nil, err
	}
	for event, err := range s.client.History(s.ctx, ref.SessionID) {
		if err != nil {
			return nil, err
		}
		payload, _ := event.Payload()
		if result, isResult := payload.(api.ToolFinished); isResult {
			results = append(results, result)
		}
	}
	if len(results) != len(calls) {
		return nil, fmt.Errorf("%d calls have %d results", len(calls), len(results))
	}
	return results, nil
}

// expect requires each call's result to have the status, and to hold the words.
func (s *trialEnv) expect(status api.ToolStatus, words string, calls ...scripted.Call) error {
	results, err := s.runCalls(calls)
	for _, result := range results {
		if result.Status != status || !strings.Contains(result.Content, words) {
			return fmt.Errorf("want %s to be %s with %q, got %s: %.300s", result.Tool, status, words, result.Status, result.Content)
		}
	}
	return err
}

// expectRefusal requires an error that holds the words.
func expectRefusal(err error, words string) error {
	if err == nil || !strings.Contains(err.Error(), words) {
		return fmt.Errorf("want a refusal with %q, got %.300v", words, fmt.Sprint(err))
	}
	return nil
}

// sendRaw sends a message past the checks of the sdk, and requires the answer to hold the words.
func (s *trialEnv) sendRaw(message, words string) error {
	socket, err := sdk.Connect(s.ctx, s.options())
	if err != nil {
		return err
	}
	defer socket.Close()
	stop := context.AfterFunc(s.ctx, func() { _ = socket.Close() })
	defer stop()
	go func() { _ = socket.Send([]byte(message)) }() // The answer may come before all of it is sent.
	for {
		answer, err := socket.Receive()
		if err != nil {
			return err
		}
		if gjson.GetBytes(answer, "method").Exists() { // This is a notification.
			continue
		}
		if !strings.Contains(string(answer), words) {
			return fmt.Errorf("want %q in the answer %.300s", words, answer)
		}
		return nil
	}
}
