package acp

import (
	"encoding/json"
	"errors"
	"io"
	"sync"

	acpsdk "github.com/coder/acp-go-sdk"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/rpc/wire"
)

const (
	maxMessageBytes = 32 << 20
	maxJSONDepth    = 128
	// outboxBytes is how far the editor may fall behind before events wait for it.
	outboxBytes = 4 << 20
	// codeNotFound is ACP's code for a missing resource. ACP's codes from -32000 down
	// do not mean what luc's codes do.
	codeNotFound api.Code = -32002
)

// conn is the JSON-RPC connection to the editor. Messages are sent in order, and
// sending never blocks.
type conn struct {
	out *wire.Outbox
	// lucCommand is the result of sdk.Options.Command. Suggested commands begin with it.
	lucCommand string

	mu     sync.Mutex
	lastID uint64
	// callbacks holds, by id, the calls that the editor has not answered yet.
	callbacks map[uint64]func(result json.RawMessage)
}

func newConn(lucCommand string) *conn {
	return &conn{out: wire.NewOutbox(outboxBytes), lucCommand: lucCommand, callbacks: map[uint64]func(json.RawMessage){}}
}

// serve reads the editor's messages until the input ends, and passes the requests to
// handle. A line that is wrong or too long gets an error, and the next line is read.
func (c *conn) serve(in io.Reader, handle func(request)) error {
	reader := wire.NewReader(in, wire.Lines, maxMessageBytes)
	for c.out.WaitForRoom() {
		message, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case api.CodeOf(err) == api.CodeOverLimit:
			c.rejectLine("the message is over the limit of %d MiB; attach less", maxMessageBytes>>20)
		case err != nil:
			return err
		default:
			c.receive(message, handle)
		}
	}
	return nil
}

func (c *conn) receive(message []byte, handle func(request)) {
	if id, result, isResponse := parseResponse(message); isResponse {
		if callback := c.takeCallback(id); callback != nil {
			callback(result)
		}
		return
	}
	requests, batch := wire.Parse(message, maxJSONDepth)
	first := requests[0]
	switch {
	case batch:
		c.rejectLine("ACP has no batches; send one message a line")
	case first.Err != nil:
		c.out.Push(wire.Failure(first.ID, toACPError(first.Err)))
	default:
		handle(request{Request: first, conn: c})
	}
}

func (c *conn) rejectLine(format string, args ...any) {
	c.out.Push(wire.Failure(nil, api.Errorf(api.CodeInvalidRequest, format, args...)))
}

// parseResponse reports whether a message is a response. The result is nil if the
// response has an error, of whatever shape. The id is 0 if it cannot be one of ours.
func parseResponse(message []byte) (id uint64, result json.RawMessage, isResponse bool) {
	var m struct{ ID, Method, Result, Error json.RawMessage }
	if json.Unmarshal(message, &m) != nil || m.Method != nil {
		return 0, nil, false
	}
	if m.Result == nil && m.Error == nil {
		return 0, nil, false
	}
	_ = json.Unmarshal(m.ID, &id)
	if m.Error != nil && string(m.Error) != "null" {
		return id, nil, true
	}
	return id, m.Result, true
}

// call sends the editor a request. The callback gets the result, or nil for an error.
// It runs on the goroutine of serve, before the editor's next message is read.
// withdraw cancels the request, unless the editor has answered it.
func (c *conn) call(method string, params any, callback func(result json.RawMessage)) (withdraw func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	id := c.lastID
	c.callbacks[id] = callback
	c.out.Push(encode(jsonrpc2.Request{ID: jsonrpc2.ID{Num: id}, Method: method, Params: new(encode(params))}))
	return func() {
		if c.takeCallback(id) != nil {
			requestID := acpsdk.RequestId{Number: new(acpsdk.RequestIdNumber(id))}
			c.notify(acpsdk.ProtocolMethodCancelRequest, acpsdk.CancelRequestNotification{RequestId: requestID})
		}
	}
}

// takeCallback forgets a call and returns its callback, or nil if the call is no longer open.
func (c *conn) takeCallback(id uint64) func(json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	callback := c.callbacks[id]
	delete(c.callbacks, id)
	return callback
}

func (c *conn) notify(method string, params any) { c.out.Push(wire.Notice(method, encode(params))) }

// encode is for values that cannot fail to encode: plain data, and JSON that has been parsed.
func encode(v any) json.RawMessage {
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
		return invalidParams("%s: params.%s must not be a JSON %s", r.Method, wrong.Field, wrong.Value)
	}
	return err
}

// reply sends the result, unless r is a notification.
func (r request) reply(result any) {
	if r.ID != nil {
		r.conn.out.Push(wire.Result(r.ID, encode(result)))
	}
}

// replyIfError sends err, unless err is nil or r is a notification.
func (r request) replyIfError(err error) {
	if r.ID == nil || err == nil {
		return
	}
	err = api.Errorf(api.CodeOf(err), "%s", run.RetargetAdvice(err.Error(), r.conn.lucCommand))
	r.conn.out.Push(wire.Failure(r.ID, toACPError(err)))
}

// toACPError gives an error of luc the code that ACP has for it.
func toACPError(err error) error {
	code := api.CodeOf(err)
	switch code {
	case api.CodeParse, api.CodeInvalidRequest, api.CodeMethodNotFound, api.CodeInvalidParams:
		// These codes are JSON-RPC's own.
	case api.CodeOverLimit:
		code = api.CodeInvalidParams
	case api.CodeNotFound:
		code = codeNotFound
	default:
		code = api.CodeInternal
	}
	return api.Errorf(code, "%s", render.Safe(err.Error()))
}

func invalidParams(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
