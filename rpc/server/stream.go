package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// stream is the jsonrpc2.ObjectStream of a connection. The library knows no
// batches, mangles some ids, hangs up on a malformed message and decodes
// parameters three times. So the stream keeps each request as it came and hands
// the library a numbered stand-in, whose response it puts in the client's terms.
type stream struct {
	socket  *net.UnixConn
	reader  *wire.Reader
	outbox  *wire.Outbox
	limits  Limits
	closing atomic.Bool

	unread  []*pendingRequest // the rest of a batch; only ReadObject uses it
	budget  Budget
	release func()             // frees what the last message reserved, if it was large; only the read loop uses it
	staged  *jsonrpc2.Response // guarded by the library's sending lock

	mu       sync.Mutex
	lastID   uint64
	entries  map[uint64]*pendingRequest
	answered chan struct{} // signalled when entries becomes empty
}

// pendingRequest is a request that has not been answered.
type pendingRequest struct {
	wire.Request
	batch *batch
}

// batch collects responses until every request in it has one.
type batch struct {
	open      int
	room      int // bytes left for responses
	responses [][]byte
}

func newStream(socket *net.UnixConn, outbox *wire.Outbox, limits Limits) *stream {
	s := &stream{
		socket: socket, outbox: outbox, limits: limits,
		reader:  wire.NewReader(socket, wire.Lines, limits.MessageBytes),
		entries: map[uint64]*pendingRequest{}, answered: make(chan struct{}, 1),
	}
	s.reader.OnLarge = s.reserveMemory
	return s
}

func (s *stream) ReadObject(v any) error {
	if s.closing.Load() {
		s.releaseMemory()
		s.awaitAnswers()
		return io.EOF
	}
	if len(s.unread) == 0 {
		if err := s.readMessage(); err != nil {
			return io.EOF // however it ended, there is nobody to tell
		}
	}
	e := s.unread[0]
	s.unread[0] = nil
	s.unread = s.unread[1:]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	s.entries[s.lastID] = e
	return json.Unmarshal(fmt.Appendf(nil, `{"id":%d,"method":""}`, s.lastID), v)
}

// reserveMemory is called when the message being read turns out to be large. The client
// then has a limited time for the rest, since others may be waiting for the memory.
func (s *stream) reserveMemory() {
	const copies, mostTime = 7, 30 * time.Second
	if s.budget == nil {
		return
	}
	s.outbox.WaitForRoom()
	s.release, _ = s.budget.Reserve(context.Background(), copies*int64(s.limits.MessageBytes)) // it fails only with its context
	s.setReadDeadline(time.Now().Add(mostTime))
}

// setReadDeadline never lifts the one with which Close ends the reading.
func (s *stream) setReadDeadline(deadline time.Time) {
	_ = s.socket.SetReadDeadline(deadline) // it fails only if the socket is closed
	if s.closing.Load() {
		_ = s.socket.SetReadDeadline(time.Now())
	}
}

// releaseMemory ends the reservation of a message whose calls have all finished or yielded.
func (s *stream) releaseMemory() {
	if s.release != nil {
		s.release()
		s.release = nil
		s.setReadDeadline(time.Time{})
	}
}

func (s *stream) readMessage() error {
	s.releaseMemory()
	message, err := s.reader.Next()
	if err != nil {
		s.releaseMemory()
	}
	if _, refused := errors.AsType[*api.Error](err); refused {
		s.unread = []*pendingRequest{{Request: wire.Request{Err: err}}}
		return nil
	}
	if err != nil {
		s.awaitAnswers()
		return err
	}
	requests, isBatch := wire.Parse(message, s.limits.JSONDepth)
	var b *batch
	if isBatch {
		b = &batch{open: len(requests), room: s.limits.MessageBytes}
	}
	for _, req := range requests {
		s.unread = append(s.unread, &pendingRequest{req, b})
	}
	if s.release == nil { // a client that reads no answers gets no more work done, and must hold no memory meanwhile
		s.outbox.WaitForRoom()
	}
	return nil
}

// awaitAnswers keeps a connection open until its requests are answered, or its write
// deadline. An empty write tells a client that has finished sending from one
// that died.
func (s *stream) awaitAnswers() {
	probe := time.NewTicker(50 * time.Millisecond)
	defer probe.Stop()
	for s.unanswered() > 0 {
		if _, err := s.socket.Write(nil); err != nil {
			return
		}
		select {
		case <-s.answered:
		case <-probe.C:
		}
	}
}

func (s *stream) unanswered() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.entries)
}

func (s *stream) request(id jsonrpc2.ID) wire.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[id.Num].Request
}

// stage receives the response that the library is about to pass to WriteObject
// in an opaque wrapper.
func (s *stream) stage(_ *jsonrpc2.Request, response *jsonrpc2.Response) { s.staged = response }

func (s *stream) WriteObject(any) error {
	response := s.staged
	s.staged = nil
	s.mu.Lock()
	defer s.mu.Unlock()
	if message := s.entries[response.ID.Num].answer(response); message != nil {
		s.outbox.Push(message)
	}
	delete(s.entries, response.ID.Num)
	if len(s.entries) == 0 {
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	return nil
}

// answer returns the message that is now due, if any.
func (e *pendingRequest) answer(response *jsonrpc2.Response) []byte {
	var message []byte
	switch {
	case e.ID == nil && e.Err == nil: // a notification
	case response.Error != nil:
		message = wire.Failure(e.ID, &api.Error{Code: api.Code(response.Error.Code), Message: response.Error.Message})
	default:
		message = wire.Result(e.ID, *response.Result)
	}
	if e.batch == nil {
		return message
	}
	if message != nil {
		e.batch.room -= len(message)
		if e.batch.room < 0 {
			message = wire.Failure(e.ID, api.Errorf(api.CodeOverLimit,
				"the request was carried out, but its batch's answers are over limits.message_bytes; send smaller batches"))
		}
		e.batch.responses = append(e.batch.responses, message)
	}
	e.batch.open--
	if e.batch.open > 0 || len(e.batch.responses) == 0 {
		return nil
	}
	return wire.Batch(e.batch.responses)
}

func (s *stream) Close() error {
	s.outbox.Close()
	return nil
}
