package agentsdk

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
)

const (
	// maxLineBytes bounds a line of input.
	maxLineBytes = 64 << 20
	// maxFramesAhead is how many frames may wait while the conversation is busy. Answers to
	// luc's own requests do not count.
	maxFramesAhead = 1024
)

var errInputEnded = errors.New("the program has closed luc's input, so it cannot answer")

// frame is one line of input.
type frame struct {
	Type      string          `json:"type"`
	RequestID string          `json:"request_id"`
	Request   json.RawMessage `json:"request"`
	Response  response        `json:"response"`

	// line is the whole frame, and err is set if that is no frame.
	line []byte
	err  error
}

// response answers a control request, in either direction.
type response struct {
	Subtype   string          `json:"subtype"`
	RequestID string          `json:"request_id"`
	Response  json.RawMessage `json:"response,omitempty"`
	Error     string          `json:"error,omitempty"`
}

// program is the other end of standard input and output. It is safe for concurrent use.
type program struct {
	// frames has all input but the answers to requests. It is closed at the end of the input.
	frames chan *frame
	// ended is closed just before frames.
	ended chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	requests int
	waiting  map[string]chan response
}

func newProgram(out io.Writer) *program {
	return &program{frames: make(chan *frame, maxFramesAhead), ended: make(chan struct{}), out: out, waiting: map[string]chan response{}}
}

// read reads the input to its end.
func (p *program) read(in io.Reader) {
	defer close(p.frames)
	defer close(p.ended)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLineBytes)
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		f := &frame{line: bytes.Clone(line)}
		if err := json.Unmarshal(f.line, f); err != nil {
			f.err = invalid("line %d of the input is no stream-json frame: %v", number, err)
		}
		if f.err == nil && f.Type == "control_response" {
			p.deliver(f.Response)
		} else {
			p.frames <- f
		}
	}
	if err := lines.Err(); err != nil {
		p.frames <- &frame{err: invalid("line %d of the input cannot be read (the limit is %d MiB): %v", number, maxLineBytes>>20, err)}
	}
}

func (p *program) deliver(answer response) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiter, ok := p.waiting[answer.RequestID]; ok {
		delete(p.waiting, answer.RequestID)
		waiter <- answer
	}
}

// Write writes whole lines.
func (p *program) Write(lines []byte) (int, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	return p.out.Write(lines)
}

// send writes one frame. It leaves a failed write for the owner of the output to notice.
func (p *program) send(frame run.Record) {
	line, _ := api.Encode(frame) // Every value was decoded from JSON, or is a plain one.
	fmt.Fprintf(p, "%s\n", line)
}

// respond answers one of the program's requests.
func (p *program) respond(requestID string, result run.Record, err error) {
	answer := run.Record{"subtype": "success", "request_id": requestID, "response": result}
	if err != nil {
		answer = run.Record{"subtype": "error", "request_id": requestID, "error": err.Error()}
	} else if result == nil {
		answer["response"] = run.Record{}
	}
	p.send(run.Record{"type": "control_response", "response": answer})
}

// ask sends a control request, and decodes its answer into result. If ctx ends first, the request is withdrawn.
func (p *program) ask(ctx context.Context, request run.Record, result any) error {
	waiter := make(chan response, 1)
	p.mu.Lock()
	p.requests++
	id := "luc_" + strconv.Itoa(p.requests)
	p.waiting[id] = waiter
	p.mu.Unlock()
	defer p.deliver(response{RequestID: id}) // This forgets a request that got no answer.

	p.send(run.Record{"type": "control_request", "request_id": id, "request": request})
	var answer response
	select {
	case answer = <-waiter:
	case <-p.ended:
		if len(waiter) == 0 {
			return errInputEnded
		}
		answer = <-waiter
	case <-ctx.Done():
		p.send(run.Record{"type": "control_cancel_request", "request_id": id})
		return context.Cause(ctx)
	}
	if answer.Subtype != "success" {
		return fmt.Errorf("the program's callback failed: %s", answer.Error)
	}
	if answer.Response == nil {
		return nil
	}
	return json.Unmarshal(answer.Response, result)
}

// invalid returns the error for what a program should not have sent.
func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
