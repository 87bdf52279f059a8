package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// agentServer is an agent in its server mode, in which it stays up between sessions.
type agentServer interface {
	newSession() (id string, err error)
	// runTurn sends the prompt, and returns the message that ends the turn.
	runTurn(session string) ([]byte, error)
}

// serverMode returns a trial that times a session of two turns. It runs the trial once to warm the server up.
func serverMode(f *fixture) (trial, error) {
	if f.serve == nil {
		return nil, nil
	}
	server, err := f.serve(f)
	if err != nil {
		return nil, err
	}
	run := func() ([]float64, error) {
		began := time.Now()
		session, err := server.newSession()
		if err != nil {
			return nil, err
		}
		model := f.readingModel(medianRounds)
		firstRequest, err := f.serverTurn(server, session, model)
		if err != nil {
			return nil, err
		}
		gaps, last := model.take()
		if err := model.checkResults(last); err != nil {
			return nil, err
		}
		beganAgain := time.Now()
		nextRequest, err := f.serverTurn(server, session, &roundsModel{})
		return []float64{milliseconds(firstRequest.Sub(began)), milliseconds(nextRequest.Sub(beganAgain)), gaps.median()}, err
	}
	_, err = run()
	return run, err
}

// serverTurn runs a turn against a model, and returns when its first request arrived.
func (f *fixture) serverTurn(server agentServer, session string, model *roundsModel) (time.Time, error) {
	first := make(chan time.Time, 1)
	f.setScript(func(r *scripted.Request) scripted.Reply {
		select {
		case first <- r.Received:
		default:
		}
		return model.script(r)
	})
	ending, err := server.runTurn(session)
	if err == nil && !bytes.Contains(ending, []byte(answer)) {
		err = fmt.Errorf("the turn ended without the answer: %.500s", ending)
	}
	if err := errors.Join(err, f.checkRequests(model.count+1)); err != nil {
		return time.Time{}, err
	}
	return <-first, nil
}

type lucServer struct{ rpc *stdioRPC }

func serveLuc(f *fixture) (agentServer, error) {
	rpc, err := f.startRPC("rpc")
	return lucServer{rpc}, err
}

// newSession also attaches to the session, since the peers' servers stream their events too.
func (s lucServer) newSession() (string, error) {
	var session struct{ ID string }
	if err := s.rpc.call("session/create", object{"permission_mode": "auto"}, &session); err != nil {
		return "", err
	}
	return session.ID, s.rpc.call("session/attach", object{"session_id": session.ID}, nil)
}

func (s lucServer) runTurn(session string) ([]byte, error) {
	return s.rpc.callAndAwait("turn/start", object{"session_id": session, "prompt": prompt}, `"turn.ended"`)
}

type codexServer struct{ rpc *stdioRPC }

func serveCodex(f *fixture) (agentServer, error) {
	rpc, err := f.startRPC("app-server")
	if err != nil {
		return nil, err
	}
	if err := rpc.call("initialize", object{"clientInfo": object{"name": "lucbench", "version": "1"}}, nil); err != nil {
		return nil, err
	}
	return codexServer{rpc}, rpc.requests.Encode(object{"method": "initialized"})
}

func (s codexServer) newSession() (string, error) {
	var started struct{ Thread struct{ ID string } }
	err := s.rpc.call("thread/start", object{}, &started)
	return started.Thread.ID, err
}

func (s codexServer) runTurn(session string) ([]byte, error) {
	input := []object{{"type": "text", "text": prompt}}
	return s.rpc.callAndAwait("turn/start", object{"threadId": session, "input": input}, `"turn/completed"`)
}

const opencodePassword = "dummy"

type opencodeServer struct {
	ctx context.Context
	url string
}

func serveOpencode(f *fixture) (agentServer, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	_ = free.Close()
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	cmd := f.command("serve", "--port", port)
	cmd.Env = f.With("OPENCODE_SERVER_PASSWORD=" + opencodePassword).Env
	stdout, err := f.startServer(cmd)
	if err != nil {
		return nil, err
	}
	for {
		line, err := stdout.ReadString('\n')
		if err != nil {
			return nil, err
		}
		if strings.Contains(line, "listening on") {
			return opencodeServer{ctx: f.ctx, url: "http://" + free.Addr().String()}, nil
		}
	}
}

func (s opencodeServer) newSession() (string, error) {
	created, err := s.send(http.MethodPost, "/api/session", object{})
	if err != nil {
		return "", err
	}
	var session struct{ Data struct{ ID string } }
	err = json.Unmarshal(created, &session)
	return session.Data.ID, err
}

func (s opencodeServer) runTurn(session string) ([]byte, error) {
	if _, err := s.send(http.MethodPost, "/api/session/"+session+"/prompt", object{"text": prompt}); err != nil {
		return nil, err
	}
	if _, err := s.send(http.MethodPost, "/api/experimental/session/"+session+"/wait", nil); err != nil {
		return nil, err
	}
	return s.send(http.MethodGet, "/api/session/"+session+"/message?type=assistant&order=desc&limit=1", nil)
}

func (s opencodeServer) send(method, path string, body object) ([]byte, error) {
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // It holds only strings.
	}
	request, err := http.NewRequestWithContext(s.ctx, method, s.url+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth("opencode", opencodePassword)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %.500s", method, path, response.Status, text)
	}
	return text, err
}

// startServer starts a command that is killed when the row ends, and returns its output.
func (f *fixture) startServer(cmd *exec.Cmd) (*bufio.Reader, error) {
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	context.AfterFunc(f.ctx, func() { _ = cmd.Process.Kill() })
	f.cleanups = append(f.cleanups, func() error {
		_ = cmd.Wait() // It has been killed.
		return nil
	})
	return bufio.NewReader(stdout), nil
}

// stdioRPC is JSON-RPC with a child, one message a line and one call at a time. It
// decodes as little as it can, because its own time counts against the agent.
type stdioRPC struct {
	input    io.Closer
	requests *json.Encoder
	messages *bufio.Reader
	lastID   int
}

func (f *fixture) startRPC(args ...string) (*stdioRPC, error) {
	cmd := f.command(args...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := f.startServer(cmd)
	return &stdioRPC{input: stdin, requests: json.NewEncoder(stdin), messages: stdout}, err
}

func (r *stdioRPC) call(method string, params object, result any) error {
	response, err := r.callAndAwait(method, params, `"result"`)
	if err != nil {
		return err
	}
	return json.Unmarshal(response, &struct{ Result any }{result})
}

// callAndAwait sends a request, and reads until it has seen both the response and
// a message that holds a text. It returns that message.
func (r *stdioRPC) callAndAwait(method string, params object, text string) ([]byte, error) {
	r.lastID++
	if err := r.requests.Encode(object{"jsonrpc": "2.0", "id": r.lastID, "method": method, "params": params}); err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	var awaited []byte
	answered := false
	for !answered || awaited == nil {
		line, err := r.messages.ReadBytes('\n')
		if err != nil {
			return nil, fmt.Errorf("%s: %w", method, err)
		}
		if bytes.Contains(line, []byte(text)) {
			awaited = line
		}
		var response struct {
			ID    int
			Error *struct{ Message string }
		}
		if answered || json.Unmarshal(line, &response) != nil || response.ID != r.lastID {
			continue
		}
		if response.Error != nil {
			return nil, fmt.Errorf("%s: %s", method, response.Error.Message)
		}
		answered = true
	}
	return awaited, nil
}
