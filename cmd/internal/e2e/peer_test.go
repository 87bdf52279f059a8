package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// peer is a client that uses nothing of luc but the protocol. It reads only when
// asked to, so one that is left alone is a stalled client.
type peer struct {
	w      *world
	out    io.WriteCloser
	in     *bufio.Reader
	source io.Closer // of in
	lastID int
	// messages is all that has been read; cursor is how far event has looked.
	messages []gjson.Result
	cursor   int
}

// editor returns a client behind `luc rpc`.
func (w *world) editor(name string) *peer {
	w.t.Helper()
	cmd := w.Command("rpc")
	stdin, err := cmd.StdinPipe()
	must(w.t, err)
	stdout, err := cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, cmd.Start())
	w.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	p := &peer{w: w, out: stdin, in: bufio.NewReader(stdout), source: stdout}
	p.call("initialize", obj{"client": obj{"name": name}})
	return p
}

// socket returns a client on the socket itself, which has sent nothing.
func (w *world) socket() *peer {
	w.t.Helper()
	if !w.json("daemon", "status").Get("running").Bool() {
		w.luc(0, "sessions", "list")
	}
	conn, err := net.Dial("unix", w.json("daemon", "status").Get("socket").Str)
	must(w.t, err)
	w.t.Cleanup(func() { _ = conn.Close() })
	return &peer{w: w, out: conn, in: bufio.NewReader(conn)}
}

// client returns a client on the socket with this shell's directory and environment.
func (w *world) client(name string) *peer {
	w.t.Helper()
	env := obj{}
	for _, entry := range w.Env {
		key, value, _ := strings.Cut(entry, "=")
		env[key] = value
	}
	p := w.socket()
	p.call("initialize", obj{"client": obj{"name": name}, "cwd": w.Repo, "env": env})
	return p
}

func (p *peer) sendRaw(text string) {
	p.w.t.Helper()
	_, err := io.WriteString(p.out, text)
	must(p.w.t, err)
}

func (p *peer) send(method string, params obj) int {
	p.w.t.Helper()
	p.lastID++
	line, err := json.Marshal(obj{"jsonrpc": "2.0", "id": p.lastID, "method": method, "params": params})
	must(p.w.t, err)
	p.sendRaw(string(line) + "\n")
	return p.lastID
}

// find returns the first message from an index on that matches, reading more if need be.
func (p *peer) find(from int, what string, match func(gjson.Result) bool) int {
	p.w.t.Helper()
	for i := from; ; i++ {
		if i == len(p.messages) {
			line := make(chan string, 1)
			go func() { text, _ := p.in.ReadString('\n'); line <- text }()
			text := receive(p.w.t, line, what)
			if !gjson.Valid(text) {
				p.w.t.Fatalf("waiting for %s, got %q", what, text)
			}
			p.messages = append(p.messages, gjson.Parse(text))
		}
		if match(p.messages[i]) {
			return i
		}
	}
}

func (p *peer) response(id int) gjson.Result {
	p.w.t.Helper()
	i := p.find(0, fmt.Sprint("response ", id), func(m gjson.Result) bool { return m.Get("id").Raw == fmt.Sprint(id) })
	return p.messages[i]
}

func (p *peer) call(method string, params obj) gjson.Result {
	p.w.t.Helper()
	response := p.response(p.send(method, params))
	if !response.Get("result").Exists() {
		p.w.t.Fatalf("%s: %s", method, response.Raw)
	}
	return response.Get("result")
}

// fails makes a call that must fail with the given code, and returns its message.
func (p *peer) fails(code int64, method string, params obj) string {
	p.w.t.Helper()
	response := p.response(p.send(method, params))
	if response.Get("error.code").Int() != code {
		p.w.t.Fatalf("%s: want error %d, got %.500s", method, code, response.Raw)
	}
	return response.Get("error.message").Str
}

// notice returns the parameters of the next notification that matches.
func (p *peer) notice(method, path, value string) gjson.Result {
	p.w.t.Helper()
	p.cursor = 1 + p.find(p.cursor, method+" "+value, func(m gjson.Result) bool {
		return m.Get("method").Str == method && m.Get("params."+path).String() == value
	})
	return p.messages[p.cursor-1].Get("params")
}

func (p *peer) event(eventType string) gjson.Result {
	p.w.t.Helper()
	return p.notice("event", "type", eventType)
}

// events returns those read so far of the given types, or all stored ones.
func (p *peer) events(types ...string) (events []gjson.Result) {
	for _, m := range p.messages {
		e := m.Get("params")
		if m.Get("method").Str == "event" && (slices.Contains(types, e.Get("type").Str) || len(types) == 0 && e.Get("seq").Exists()) {
			events = append(events, e)
		}
	}
	return events
}

func (p *peer) wantNoGap(after int64) {
	p.w.t.Helper()
	for i, e := range p.events() {
		if want := after + int64(i) + 1; e.Get("seq").Int() != want {
			p.w.t.Fatalf("want event %d, got %.300s", want, e.Raw)
		}
	}
}

// on returns params for the session named "s".
func on(params obj) obj {
	if params == nil {
		params = obj{}
	}
	params["session_id"] = "s"
	return params
}

// open creates the session "s" and attaches to it.
func (p *peer) open(mode string) *peer {
	p.w.t.Helper()
	p.call("session/create", obj{"name": "s", "permission_mode": mode})
	return p.attach()
}

func (p *peer) attach() *peer {
	p.w.t.Helper()
	p.call("session/attach", on(nil))
	return p
}

func (p *peer) start(prompt string) string {
	p.w.t.Helper()
	return p.call("turn/start", on(obj{"prompt": prompt})).Get("turn_id").Str
}

func (p *peer) wait(turn string) gjson.Result {
	p.w.t.Helper()
	return p.call("turn/wait", on(obj{"turn_id": turn}))
}

func (p *peer) allow(request gjson.Result) {
	p.w.t.Helper()
	p.call("approval/answer", obj{"approval_id": request.Get("data.approval_id").Str, "decision": "allow"})
}
