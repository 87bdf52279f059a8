package exthost

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/rescue"
)

// read handles a program's output in order, until its first fault.
func (p *process) read() {
	defer close(p.actions.queue)
	defer rescue.To(p.fail)
	for {
		line, err := p.child.Receive(p.alive)
		if errors.Is(err, io.EOF) {
			err = p.exited()
		}
		if err == nil {
			err = p.handle(line)
		}
		if err != nil {
			p.fail(err)
			return
		}
	}
}

func (p *process) exited() error {
	switch exit, err := p.child.Wait(p.alive); {
	case p.leaving.Load():
		return errStopped
	case err != nil:
		return err
	case exit.Signal != "":
		return fmt.Errorf("it was killed by %s", exit.Signal)
	default:
		return fmt.Errorf("it exited with code %d", exit.Code)
	}
}

func (p *process) handle(line []byte) error {
	if line[0] != '{' || !json.Valid(line) {
		return fmt.Errorf("it printed a line that is no JSON object (use stderr for such text): %s", excerpt(line))
	}
	m := gjson.ParseBytes(line)
	kind := keyword(m.Get("type").Str)
	if err := p.flood.add(kind, len(line)); err != nil {
		return err
	}
	switch kind {
	case "ready":
		if m.Get("protocol_version").Num != protocolVersion {
			return errors.New("its ready must have protocol_version 1")
		}
		p.markReady()
	case "decision", "tool_result":
		id := m.Get("request_id").String()
		if id == "" {
			return fmt.Errorf("it sent a %s without the request_id of the request", kind)
		}
		p.requests.answer(id, reply{kind, line, p.actions.earlier()})
	case "tools.register":
		return p.register(line)
	case "storage_update":
		return p.store(keyword(m.Get("scope").Str), m.Get("value").Raw)
	case "client_action":
		return p.enqueue(m.Get("action"))
	case "error":
		return fmt.Errorf("it reported an error: %.1000s", cmp.Or(m.Get("error").String(), m.Get("message").String()))
	case "log", "progress", "done":
	default:
		return fmt.Errorf("it sent a message of an unknown type: %s", excerpt(line))
	}
	return nil
}

// excerpt quotes the start of a line. It cuts no word, since a part of a secret
// could no longer be found and removed.
func excerpt(line []byte) string {
	const most = 200
	if len(line) <= most {
		return fmt.Sprintf("%#q", line)
	}
	end := most
	for end > 0 && line[end] != ' ' && line[end] != '"' {
		end--
	}
	return fmt.Sprintf("%#q...", line[:end])
}
