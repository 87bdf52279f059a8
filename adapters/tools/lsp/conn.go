package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// exitGrace is how long a server has to leave by itself.
	exitGrace          = time.Second
	maxUnread          = 1024
	maxDepth           = 256
	codeMethodNotFound = -32601
)

var errStopped = errors.New("it was stopped")

// refusal is a server's answer that it cannot do what was asked.
type refusal struct {
	code    int64
	message string
}

func (r *refusal) Error() string { return r.message }

// handler is given a server's requests and notifications, in order. It must not wait.
type handler func(method string, params gjson.Result) (result any, known bool)

// conn is JSON-RPC with a process. Sending never waits for that.
type conn struct {
	handle handler
	outbox chan []byte
	// alive ends, with the cause, when the process does or is to.
	alive context.Context
	end   context.CancelCauseFunc

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan gjson.Result
}

// dial starts a program. work is done once it and all its children are gone.
func dial(processes tool.Processes, command tool.Command, work *sync.WaitGroup, handle handler) (*conn, error) {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	var stderr proc.Tail
	command.Input, command.Output, command.Errors = stdin, stdout, &stderr
	process, err := processes.Start(command)
	if err != nil {
		input.Close()
		return nil, err
	}
	c := &conn{handle: handle, outbox: make(chan []byte, maxUnread), waiting: map[int64]chan gjson.Result{}}
	c.alive, c.end = context.WithCancelCause(context.Background())
	work.Go(func() { c.write(input) })
	work.Go(func() { c.read(output) })
	work.Go(func() {
		exit, err := process.Wait(c.alive)
		if err == nil {
			err = describeExit(exit, stderr.String())
		}
		c.end(err)
		stdin.Close()
		stdout.Close()
		proc.End(process)
	})
	return c, nil
}

func describeExit(exit tool.Exit, said string) error {
	how := fmt.Sprintf("it exited with code %d", exit.Code)
	if exit.Signal != "" {
		how = "it was killed by " + exit.Signal
	}
	if said != "" {
		how += ", after printing: " + said
	}
	return errors.New(how)
}

// lost returns why the connection has ended, or nil.
func (c *conn) lost() error { return context.Cause(c.alive) }

func (c *conn) write(input io.WriteCloser) {
	defer input.Close()
	for {
		select {
		case message := <-c.outbox:
			_, _ = input.Write(message) // the exit will say more
		case <-c.alive.Done():
			return
		}
	}
}

func (c *conn) read(output io.ReadCloser) {
	defer output.Close()
	defer rescue.To(c.end)
	for r := bufio.NewReader(output); ; {
		body, err := readFrame(r)
		if err == nil && (api.DeeperThan(body, maxDepth) || !gjson.ValidBytes(body)) {
			err = errGarbled
		}
		if err != nil {
			c.end(err)
			return
		}
		c.dispatch(gjson.ParseBytes(body))
	}
}

func (c *conn) dispatch(message gjson.Result) {
	id, method := message.Get("id"), message.Get("method").Str
	if method == "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if answer, waits := c.waiting[id.Int()]; waits {
			delete(c.waiting, id.Int())
			answer <- message
		}
		return
	}
	switch result, known := c.handle(method, message.Get("params")); {
	case id.Exists() && known:
		c.send(object{"id": json.RawMessage(id.Raw), "result": result})
	case id.Exists():
		c.send(object{"id": json.RawMessage(id.Raw), "error": object{"code": codeMethodNotFound, "message": "luc does not offer " + method}})
	}
}

func (c *conn) send(message object) {
	if message["params"] == nil {
		delete(message, "params")
	}
	framed, err := frame(message)
	if err != nil {
		c.end(err)
		return
	}
	select {
	case c.outbox <- framed:
	default:
		c.end(errors.New("it has stopped reading its input"))
	}
}

func (c *conn) notify(method string, params any) { c.send(object{"method": method, "params": params}) }

// call returns once the handler has had all that came before the answer.
func (c *conn) call(ctx context.Context, method string, params any) (gjson.Result, error) {
	answer := make(chan gjson.Result, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = answer
	c.mu.Unlock()
	c.send(object{"id": id, "method": method, "params": params})
	select {
	case message := <-answer:
		if fault := message.Get("error"); fault.IsObject() {
			return gjson.Result{}, &refusal{fault.Get("code").Int(), clip(fault.Get("message").Str, maxMessageText)}
		}
		return message.Get("result"), nil
	case <-c.alive.Done():
		return gjson.Result{}, c.lost()
	case <-ctx.Done():
		c.mu.Lock()
		delete(c.waiting, id)
		c.mu.Unlock()
		c.notify("$/cancelRequest", object{"id": id})
		return gjson.Result{}, context.Cause(ctx)
	}
}

// close asks the server to leave, so that it removes its temporary files, and then ends it.
func (c *conn) close() {
	ctx, cancel := context.WithTimeout(c.alive, exitGrace)
	defer cancel()
	if _, err := c.call(ctx, "shutdown", nil); err == nil {
		c.notify("exit", nil)
		<-ctx.Done()
	}
	c.end(errStopped)
}
