package server

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// peer is the client of a served connection.
type peer struct {
	*net.UnixConn
	t       *testing.T
	in      *bufio.Reader
	conn    *Conn
	served  chan struct{}
	release chan struct{} // lets a call of "wait" return
	count   atomic.Int64
}

func connect(t *testing.T, limits Limits) *peer {
	dir := must(os.MkdirTemp("", "luc")) // t.TempDir can be too long for a socket
	defer os.RemoveAll(dir)
	address := &net.UnixAddr{Net: "unix", Name: filepath.Join(dir, "s")}
	listener := must(net.ListenUnix("unix", address))
	defer listener.Close()
	p := &peer{UnixConn: must(net.DialUnix("unix", nil, address)), t: t, served: make(chan struct{}), release: make(chan struct{})}
	if pid := must(wire.CheckPeer(p.UnixConn)); pid != os.Getpid() {
		t.Errorf("the peer is process %d", pid)
	}
	p.in, p.conn = bufio.NewReader(p), NewConn(must(listener.AcceptUnix()), limits, zerolog.Nop())
	_ = p.SetDeadline(time.Now().Add(time.Minute))
	go func() { defer close(p.served); p.conn.Serve(p.router()) }()
	t.Cleanup(func() { p.Close(); <-p.served })
	return p
}

var roomy = Limits{MessageBytes: 1 << 20, JSONDepth: 16, QueueBytes: 1 << 20}

//nolint:unparam // Router sets the handlers' signature
func (p *peer) router() Router {
	nothing := func(*Call, json.RawMessage) (any, error) { return nil, nil }
	r := Router{
		"update": nothing, "notify_hello": nothing, "notify_sum": nothing,
		"get_data": func(*Call, json.RawMessage) (any, error) { return []any{"hello", 5}, nil },
		"subtract": func(_ *Call, raw json.RawMessage) (any, error) {
			var named struct{ Minuend, Subtrahend int }
			if json.Unmarshal(raw, &[]*int{&named.Minuend, &named.Subtrahend}) != nil {
				_ = json.Unmarshal(raw, &named)
			}
			return named.Minuend - named.Subtrahend, nil
		},
		"echo":  func(_ *Call, raw json.RawMessage) (any, error) { return raw, nil },
		"size":  func(_ *Call, raw json.RawMessage) (any, error) { return len(raw), nil },
		"count": func(*Call, json.RawMessage) (any, error) { return p.count.Add(1), nil },
		"large": func(*Call, json.RawMessage) (any, error) { p.count.Add(1); return strings.Repeat("x", 64<<10), nil },
		"panic": func(*Call, json.RawMessage) (any, error) { panic("boom") },
		"busy": func(*Call, json.RawMessage) (any, error) {
			return nil, fmt.Errorf("wrapped: %w", api.Errorf(api.CodeBusy, "busy"))
		},
		"close": func(*Call, json.RawMessage) (any, error) { p.conn.Close(); return "bye", nil },
		"after": func(c *Call, raw json.RawMessage) (any, error) {
			c.After(func() { p.conn.Outbox.Notify("later", raw[:2]) }) // panics without params
			return "first", nil
		},
		"wait": func(c *Call, _ json.RawMessage) (any, error) {
			if err := c.Yield(); err != nil {
				return nil, err
			}
			select {
			case <-p.release:
				return "released", nil
			case <-c.Context.Done():
				return nil, c.Context.Err()
			}
		},
	}
	Handle(r, api.Method[[]int, int]{Name: "sum"}, func(_ *Call, terms []int) (sum int, _ error) {
		for _, term := range terms {
			sum += term
		}
		return sum, nil
	})
	Handle(r, api.TurnStart, func(_ *Call, p api.StartParams) (api.TurnRef, error) { return api.TurnRef{TurnID: p.Prompt}, nil })
	return r
}

func (p *peer) send(lines ...string) { must(io.WriteString(p, strings.Join(lines, "\n")+"\n")) }

var errorText = regexp.MustCompile(`,"message":"(\\.|[^"\\])+"`)

// expect compares the next lines, without the errors' messages.
func (p *peer) expect(lines ...string) {
	p.t.Helper()
	for _, want := range lines {
		if got, err := p.in.ReadString('\n'); errorText.ReplaceAllString(got, "") != want+"\n" {
			p.t.Fatalf("got  %.300s (%v)\nwant %.300s", got, err, want)
		}
	}
}

func (p *peer) expectEnd() {
	p.t.Helper()
	if rest, err := io.ReadAll(p.in); len(rest) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatalf("in place of the end: %.300s, %v", rest, err)
	}
	<-p.served
}

func call(id any, method string, params ...string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":%q%s}`, id, method, strings.Join(append([]string{""}, params...), `,"params":`))
}

func result(id, value any) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"result":%v}`, id, value)
}

func failure(id any, code api.Code) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"error":{"code":%d}}`, id, code)
}

func array(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

// answers checks each message's answer ("" for none), and that the connection goes on.
func answers(t *testing.T, cases [][2]string) {
	p := connect(t, roomy)
	for i, c := range cases {
		if p.send(c[0], call(`"next"`, "count")); c[1] != "" {
			p.expect(c[1])
		}
		p.expect(result(`"next"`, i+1))
	}
}

// The examples are those of section 7 of https://www.jsonrpc.org/specification.
func TestTheExamplesOfTheSpecification(t *testing.T) {
	invalid := failure("null", -32600)
	answers(t, [][2]string{
		{`{"jsonrpc": "2.0", "method": "subtract", "params": [42, 23], "id": 1}`, result(1, 19)},
		{`{"jsonrpc": "2.0", "method": "subtract", "params": [23, 42], "id": 2}`, result(2, -19)},
		{`{"jsonrpc": "2.0", "method": "subtract", "params": {"subtrahend": 23, "minuend": 42}, "id": 3}`, result(3, 19)},
		{`{"jsonrpc": "2.0", "method": "subtract", "params": {"minuend": 42, "subtrahend": 23}, "id": 4}`, result(4, 19)},
		{`{"jsonrpc": "2.0", "method": "update", "params": [1,2,3,4,5]}`, ""},
		{`{"jsonrpc": "2.0", "method": "foobar"}`, ""},
		{`{"jsonrpc": "2.0", "method": "foobar", "id": "1"}`, failure(`"1"`, -32601)},
		{`{"jsonrpc": "2.0", "method": "foobar, "params": "bar", "baz]`, failure("null", -32700)},
		{`{"jsonrpc": "2.0", "method": 1, "params": "bar"}`, invalid},
		{`[{"jsonrpc": "2.0", "method": "sum", "params": [1,2,4], "id": "1"}, {"jsonrpc": "2.0", "method"]`, failure("null", -32700)},
		{`[]`, invalid},
		{`[1]`, array(invalid)},
		{`[1,2,3]`, array(invalid, invalid, invalid)},
		{
			array(call(`"1"`, "sum", "[1,2,4]"), `{"jsonrpc": "2.0", "method": "notify_hello", "params": [7]}`, call(`"2"`, "subtract", "[42,23]"),
				`{"foo": "boo"}`, call(`"5"`, "foo.get", `{"name": "myself"}`), call(`"9"`, "get_data")),
			array(result(`"1"`, 7), result(`"2"`, 19), invalid, failure(`"5"`, -32601), result(`"9"`, `["hello",5]`)),
		},
		{`[{"jsonrpc": "2.0", "method": "notify_sum", "params": [1,2,4]}, {"jsonrpc": "2.0", "method": "notify_hello", "params": [7]}]`, ""},
	})
}

func TestIDsComeBackAsSent(t *testing.T) {
	var cases [][2]string
	for _, id := range []string{"null", "0", "-1", "1.50", "1e400", "123456789012345678901234567890", `""`, `"1"`, `"é\u0041<"`} {
		cases = append(cases, [2]string{call(id, "update"), result(id, "null")})
	}
	answers(t, cases)
}

func TestOddMessages(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	many := func(message string, n int) string { return "[" + strings.Repeat(message+",", n-1) + message + "]" }
	answers(t, [][2]string{
		{"\ufeff" + call(1, "update") + "\r\n\r\n  ", result(1, "null")},
		{`{"jsonrpc":"2.0","id":1,`, failure("null", api.CodeParse)},
		{"\x00\xff", failure("null", api.CodeParse)},
		{call("{}", "update"), failure("null", api.CodeInvalidRequest)},
		{call(1, "size", `["`+strings.Repeat("x", 2<<20)+`"]`), failure("null", api.CodeOverLimit)},
		{call(1, "size", nested(15)), result(1, 30)},
		{call(1, "size", nested(16)), failure("null", api.CodeOverLimit)},
		{many(call(1, "update"), wire.MaxBatch), many(result(1, "null"), wire.MaxBatch)},
		{many(call(1, "count"), wire.MaxBatch+1), failure("null", api.CodeOverLimit)},
		{call("\"\u2028\"", "echo", "[\"\u2028\u2029<\"]"), result(`"\u2028"`, `["\u2028\u2029<"]`)},
		{call(1, "panic"), failure(1, api.CodeInternal)},
		{call(1, "busy"), failure(1, api.CodeBusy)},
	})
}

func TestATenMegabyteLine(t *testing.T) {
	t.Parallel()
	p := connect(t, Limits{32 << 20, 16, 4096})
	p.send(call(1, "size", `["`+strings.Repeat("x", 10<<20)+`"]`))
	p.expect(result(1, 10<<20+4))
}

func TestBadParamsAreNamed(t *testing.T) {
	p := connect(t, roomy)
	for params, want := range map[string]string{
		`{"session_id":"s","prompt":"hi","later":1}`: `"result":{"turn_id":"hi"}`,
		`null`:              `-32602,"message":"session_id is required"`,
		`[]`:                `-32602,"message":"session_id is required"`,
		`["s"]`:             `-32602,"message":"params must be given by name`,
		`{"session_id":1}`:  `-32602,"message":"session_id must be a string, not number"`,
		`{"max_turns":1.5}`: `-32602,"message":"max_turns must be a whole number`,
	} {
		if p.send(call(1, "turn/start", params)); !strings.Contains(must(p.in.ReadString('\n')), want) {
			t.Errorf("%s does not give %s", params, want)
		}
	}
}

func TestCallsRunInOrder(t *testing.T) {
	p := connect(t, roomy)
	var calls, want []string
	for i := 1; i <= 500; i++ {
		calls = append(calls, call(i, "count"), call(0, "after", "[]"))
		want = append(want, result(i, i), result(0, `"first"`), string(wire.Notice("later", []byte("[]"))))
	}
	p.send(calls...)
	p.expect(want...)
}

func TestYieldAndHalfClose(t *testing.T) {
	p := connect(t, roomy)
	p.send(array(call(1, "wait"), call(2, "count")), call(3, "count"))
	_ = p.CloseWrite()
	p.expect(result(3, 2))
	p.release <- struct{}{}
	p.expect(array(result(2, 1), result(1, `"released"`)))
	p.expectEnd()
}

func TestAClientThatLeavesEndsItsCalls(t *testing.T) {
	p := connect(t, roomy)
	for range maxWaiting {
		p.send(call(1, "wait"))
	}
	p.send(call(2, "wait"))
	p.expect(failure(2, api.CodeOverLimit))
	p.Close()
	<-p.served // only Call.Context can have ended the handlers
}

func TestClose(t *testing.T) {
	t.Parallel()
	p := connect(t, roomy)
	p.send(call(1, "wait"), call(2, "close"), call(3, "count"))
	p.expect(result(2, `"bye"`))
	if p.expectEnd(); p.count.Load() != 0 {
		t.Error("a call ran after Close")
	}
	idle := connect(t, roomy)
	idle.conn.Close()
	idle.expectEnd()
}

func TestAClientThatDoesNotRead(t *testing.T) {
	t.Parallel()
	const calls = 100
	stall := func() *peer {
		p := connect(t, Limits{1 << 20, 16, 4096})
		p.send(strings.Repeat(call(1, "large")+"\n", calls))
		must(p.in.Peek(1))
		return p
	}
	p := stall()
	for range calls {
		if line := must(p.in.ReadString('\n')); len(line) < 64<<10 {
			t.Fatal(line)
		}
	}
	p = stall()
	p.conn.Close()
	if <-p.served; p.count.Load() > calls/2 {
		t.Errorf("%d calls ran although no answer was read", p.count.Load())
	}
}
