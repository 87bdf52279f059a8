package session

import (
	"github.com/luc-harness/luc/api"
)

// view is what clients may know of a session: its state as of a commit.
type view struct {
	summary api.Session
	pending api.Pending
}

// commit is events on their way to the disk.
type commit struct {
	events  []stored
	view    view // after them
	durable bool
	err     error
	log     Log
	done    chan struct{} // closed once they are delivered or have failed
}

type stored struct {
	api.Event
	payload api.Payload
	encoded []byte
}

// contents returns the events as the log takes them, and the ids that they refer to.
func (c *commit) contents() (encoded [][]byte, refs []string) {
	for _, e := range c.events {
		encoded = append(encoded, e.encoded)
		refs = append(refs, api.Refs(e.payload)...)
	}
	return encoded, refs
}

// wait returns once the events are on disk and queued for every client.
func (c *commit) wait() error {
	if c == nil {
		return nil
	}
	select {
	case <-c.done:
	default:
		c.log.Flush()
		<-c.done
	}
	return c.err
}
