// Package server serves JSON-RPC 2.0 on one connection of a unix socket.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
)

// Router maps method names to their handlers.
type Router map[string]func(*Call, json.RawMessage) (any, error)

// Handle registers fn for a method. It gets parameters that passed api.Validate.
func Handle[P, R any](r Router, m api.Method[P, R], fn func(*Call, P) (R, error)) {
	r[m.Name] = func(call *Call, raw json.RawMessage) (any, error) {
		var params P
		if err := decode(raw, &params); err != nil {
			return nil, err
		}
		if err := api.Validate(params); err != nil {
			return nil, err
		}
		return fn(call, params)
	}
}

func decode(raw json.RawMessage, params any) error {
	if raw == nil || string(raw) == "[]" {
		return nil
	}
	err := json.Unmarshal(raw, params)
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return api.Errorf(api.CodeInvalidParams, "invalid params: %v", err)
	case mismatch.Field == "":
		return api.Errorf(api.CodeInvalidParams, "params must be given by name, as an object")
	}
	return api.Errorf(api.CodeInvalidParams, "%s must be %s, not %s", lastName(mismatch.Field), describe(mismatch.Type), mismatch.Value)
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "a whole number from 0"
	}
}

// lastName drops the Go names of embedded structs from a field's path.
func lastName(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// maxWaiting bounds the calls of one connection that have yielded.
const maxWaiting = 4096

// Call is one request being handled. A connection's calls run one after
// another, in the order sent, unless one yields.
type Call struct {
	// Context ends when the client is gone. Work that outlives the connection
	// must not use it.
	Context context.Context

	conn    *Conn
	release sync.Once
	next    chan struct{} // closed when the next call may start
	after   func()
	large   bool // its message holds a part of the budget
}

// Yield lets the connection's later calls start. A handler calls it before it
// waits for anything but the disk.
func (c *Call) Yield() error {
	if c.conn.stream.unanswered() > maxWaiting {
		return api.Errorf(api.CodeOverLimit, "this connection already has %d calls waiting; let some finish", maxWaiting)
	}
	c.releaseNext()
	return nil
}

// Reserve waits for memory that the call is about to use. A large message has had
// its turn already: to wait again while holding a part could wait for ever.
func (c *Call) Reserve(bytes int64) (release func(), err error) {
	if c.large || c.conn.Budget == nil {
		return func() {}, nil
	}
	return c.conn.Budget.Reserve(c.Context, bytes)
}

// After runs fn once the result is queued, and before the next call starts.
func (c *Call) After(fn func()) { c.after = fn }

func (c *Call) releaseNext() { c.release.Do(func() { close(c.next) }) }
