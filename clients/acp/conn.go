package acp

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/rpc/wire"
)

const (
	maxMessageBytes = 32 << 20
	maxDepth        = 128
	// outboxBytes is how far the editor may fall behind before events wait for it.
	outboxBytes = 4 << 20
	// codeNotFound is ACP's. Its codes from -32000 down do not mean what luc's do.
	codeNotFound api.Code = -32002
)

type object = map[string]any

// conn is JSON-RPC with the editor. What is sent keeps its order, and no sender waits.
type conn struct {
	out *wire.Outbox
	// command is how a suggested command begins, as in sdk.Options.Command.
	command string

	mu      sync.Mutex
	lastID  int
	waiting map[string]func(result json.RawMessage)
}

func newConn() *conn {
	return &conn{out: wire.NewOutbox(outboxBytes), waiting: map[string]func(json.RawMessage){}}
}

// serve passes on the editor's requests until its input ends. A line that is
// wrong or too long costs only itself.
func (c *conn) serve(in io.Reader, handle func(request)) error {
	for reader := wire.NewReader(in, wire.Lines, maxMessageBytes); c.out.WaitForRoom(); {
		message, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case api.CodeOf(err) == api.CodeOverLimit:
			c.out.Push(wire.Failure(nil, api.Errorf(api.CodeInvalidRequest, "the message is over the limit of %d MiB; attach less", maxMessageBytes>>20)))
		case err != nil:
			return err
		case !c.deliver(message):
			c.dispatch(message, handle)
		}
	}
	return nil
}

func (c *conn) dispatch(message []byte, handle func(request)) {
	requests, batch := wire.Parse(message, maxDepth)
	switch r := requests[0]; {
	case batch:
		c.out.Push(wire.Failure(nil, api.Errorf(api.CodeInvalidRequest, "ACP has no batches; send one message a line")))
	case r.Err != nil:
		c.out.Push(wire.Failure(r.ID, translate(r.Err)))
	default:
		handle(request{r, c})
	}
}

// deliver reports whether a message is a response, and hands it to whoever still waits.
func (c *conn) deliver(message []byte) bool {
	var m struct{ ID, Method, Result, Error json.RawMessage }
	if json.Unmarshal(message, &m) != nil || m.Method != nil || m.Result == nil && m.Error == nil {
		return false
	}
	if m.Error != nil && string(m.Error) != "null" {
		m.Result = nil
	}
	if answered := c.take(string(m.ID)); answered != nil {
		answered(m.Result)
	}
	return true
}

func (c *conn) take(id string) func(json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered := c.waiting[id]
	delete(c.waiting, id)
	return answered
}

// call sends the editor a request. answered runs on the reader, with nil for an error.
func (c *conn) call(method string, params object, answered func(result json.RawMessage)) (withdraw func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	id := c.lastID
	c.waiting[strconv.Itoa(id)] = answered
	c.out.Push(encode(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
	return func() {
		if c.take(strconv.Itoa(id)) != nil {
			c.notify("$/cancel_request", object{"requestId": id})
		}
	}
}

func (c *conn) notify(method string, params object) { c.out.Push(wire.Notice(method, encode(params))) }

// encode is for values made of plain data and of JSON that has been parsed, which cannot fail.
func encode(v any) []byte {
	encoded, _ := api.Encode(v)
	return encoded
}

// request is a request or a notification from the editor.
type request struct {
	wire.Request
	conn *conn
}

func (r request) decode(params any) error {
	if r.Params == nil {
		return nil
	}
	err := json.Unmarshal(r.Params, params)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("%s: params.%s must not be a JSON %s", r.Method, wrong.Field, wrong.Value)
	}
	return err
}

// answer and refuse send nothing for a notification.
func (r request) answer(result object) {
	if r.ID != nil {
		r.conn.out.Push(wire.Result(r.ID, encode(result)))
	}
}

// refuse does nothing without an error.
func (r request) refuse(err error) {
	if r.ID != nil && err != nil {
		advised := api.Errorf(api.CodeOf(err), "%s", run.RetargetAdvice(err.Error(), r.conn.command))
		r.conn.out.Push(wire.Failure(r.ID, translate(advised)))
	}
}

// translate gives one of luc's errors the code that ACP has for it.
func translate(err error) error {
	code := api.CodeOf(err)
	switch code {
	case api.CodeParse, api.CodeInvalidRequest, api.CodeMethodNotFound, api.CodeInvalidParams:
	case api.CodeOverLimit:
		code = api.CodeInvalidParams
	case api.CodeNotFound:
		code = codeNotFound
	default:
		code = api.CodeInternal
	}
	return api.Errorf(code, "%s", render.Safe(err.Error()))
}

func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
