package exthost

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/rescue"
)

// readOutput handles the program's output in order, until the first error.
func (p *process) readOutput() {
	defer close(p.actions.waiting)
	defer rescue.To(p.fail)
	for {
		line, err := p.child.Receive(p.alive)
		if errors.Is(err, io.EOF) {
			err = p.exitError()
		}
		if err == nil {
			err = p.handleLine(line)
		}
		if err != nil {
			p.fail(err)
			return
		}
	}
}

// exitError waits for the program to exit, and says how it did.
func (p *process) exitError() error {
	exit, err := p.child.Wait(p.alive)
	switch {
	case p.toldToExit.Load():
		return errStopped
	case err != nil:
		return err
	case exit.Signal != "":
		return fmt.Errorf("it was killed by %s", exit.Signal)
	default:
		return fmt.Errorf("it exited with code %d", exit.Code)
	}
}

func (p *process) handleLine(line []byte) error {
	if line[0] != '{' || !json.Valid(line) {
		return fmt.Errorf("it printed a line that is no JSON object (use stderr for such text): %s", excerpt(line))
	}
	message := gjson.ParseBytes(line)
	kind := keyword(message.Get("type").Str)
	if err := p.flood.add(kind, len(line)); err != nil {
		return err
	}
	switch kind {
	case "ready":
		if message.Get("protocol_version").Num != protocolVersion {
			return errors.New("its ready must have protocol_version 1")
		}
		p.ready.set()
	case "decision", "tool_result":
		id := message.Get("request_id").String()
		if id == "" {
			return fmt.Errorf("it sent a %s without the request_id of the request", kind)
		}
		p.requests.deliver(id, reply{kind: kind, line: line, earlierActions: p.actions.doneSoFar()})
	case "tools.register":
		return p.registerTools(line)
	case "storage_update":
		return p.host.store(keyword(message.Get("scope").Str), message.Get("value").Raw)
	case "client_action":
		return p.queueAction(message.Get("action"))
	case "error":
		return fmt.Errorf("it reported an error: %.1000s", cmp.Or(message.Get("error").String(), message.Get("message").String()))
	case "log", "progress", "done": // These are accepted and ignored.
	default:
		return fmt.Errorf("it sent a message of an unknown type: %s", excerpt(line))
	}
	return nil
}

// excerpt quotes the start of a line. It cuts only between words, because a part of a
// secret could no longer be found and removed.
func excerpt(line []byte) string {
	const maxBytes = 200
	if len(line) <= maxBytes {
		return fmt.Sprintf("%#q", line)
	}
	end := max(bytes.LastIndexAny(line[:maxBytes+1], ` "`), 0)
	return fmt.Sprintf("%#q...", line[:end])
}

// A program floods luc if its output costs more than floodBudget within floodWindow, while
// it is sent no request or event. A line costs 1, or effectCost if it makes luc act, and
// 1 more for each KiB.
const (
	floodBudget = 100_000
	floodWindow = 10 * time.Second
	effectCost  = 100
)

var errFlood = errors.New("it flooded luc: over 1000 actions or updates, 100000 lines or 100 MiB in 10 seconds")

// floodMeter adds up the cost of a program's output.
type floodMeter struct {
	mu          sync.Mutex
	windowStart time.Time
	cost        int
}

// reset makes the next line start a new window.
func (m *floodMeter) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.windowStart = time.Time{}
}

// add counts one line, and fails if that passes the budget.
func (m *floodMeter) add(kind string, size int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.windowStart) > floodWindow {
		m.windowStart = time.Now()
		m.cost = 0
	}
	lineCost := 1
	if kind == "client_action" || kind == "storage_update" || kind == "tools.register" {
		lineCost = effectCost
	}
	m.cost += lineCost + size/1024
	if m.cost > floodBudget {
		return errFlood
	}
	return nil
}
