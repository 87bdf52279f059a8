package session

import (
	"slices"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
)

// Changes is what a session has changed in its workspace, and the way to take that and its
// conversation back.
type Changes struct {
	recorder *recorder
	runner   *runner
	family   *Family
	mailbox  *Mailbox
	// restoring is set from Hold until its release.
	restoring bool
	// order is held, in the user's session, while one of its family finds and records changes.
	order sync.Mutex
	// Counts is for whoever counts the changed lines, to remember those of each file.
	Counts sync.Map
}

// Ledger returns a copy of the ledger, with all that subagents have changed so far.
func (c *Changes) Ledger() (*ledger.Ledger, error) {
	c.family.flushRelay()
	var copied ledger.Ledger
	_, err := c.recorder.withState(func() error {
		copied = c.recorder.state.ledger
		return nil
	})
	return &copied, err
}

// Record adds what find says that some work has changed, and returns once this session and
// those above it have that on disk. A family's changes are recorded in the order of finding.
func (c *Changes) Record(find func() []api.Payload) error {
	order := &c.order
	if len(c.family.ancestors) > 0 {
		if top := c.family.registry.inMemory(c.family.ancestors[0]); top != nil {
			order = &top.Changes.order
		}
	}
	order.Lock()
	defer order.Unlock()
	events := find()
	if len(events) == 0 {
		return nil
	}
	err := c.recorder.commit(events...)
	for _, above := range slices.Backward(c.family.ancestors) {
		c.family.flushRelay()
		_ = c.family.registry.With(above, (*Session).Sync) // it may have been deleted
	}
	return err
}

// Uncounted reports whether files have changed since they were last counted.
func (c *Changes) Uncounted() (uncounted bool) {
	c.recorder.withLock(func() { uncounted = c.recorder.state != nil && c.recorder.state.ledger.Uncounted })
	return uncounted
}

// RecordCount records the size of the changes. It does not wait for the disk.
func (c *Changes) RecordCount(count api.ChangeCount) error {
	_, err := c.recorder.withState(func() error {
		c.recorder.record(c.recorder.state.turnID(), count)
		return nil
	})
	return err
}

// Hold says what a restore needs to be left alone.
type Hold int

const (
	// HoldFiles only keeps out another restore, so it can be had during a turn.
	HoldFiles Hold = iota
	// HoldConversation needs an idle session, and keeps turns from starting.
	HoldConversation
	// HoldAll needs idle subagents too, since those would go on changing files.
	HoldAll
)

// Hold keeps the session as it is until release is called, which must be done even if it fails.
func (c *Changes) Hold(hold Hold) (release func(), err error) {
	rec := c.recorder
	release = func() {}
	c.family.flushRelay()
	err = rec.change(func() error {
		if c.restoring {
			return api.Errorf(api.CodeBusy, "session %s is being restored; try again when that is done", rec.id)
		}
		if hold != HoldFiles && rec.state.turn != nil {
			return rec.busyError("change its files or its history")
		}
		for _, task := range rec.state.tasks {
			if hold == HoldAll && task.Kind == api.TaskAgent && task.Running() {
				return api.Errorf(api.CodeBusy, "the subagent %[2]s is still at work, so nothing was changed; "+
					"wait for it, or stop it with `luc tasks stop %[1]s %[2]s`", rec.id, task.ID)
			}
		}
		c.restoring = true
		c.runner.rewinding = hold != HoldFiles
		release = func() {
			rec.withLock(func() { c.restoring = false })
			if hold != HoldFiles {
				c.runner.endRewind()
			}
		}
		return nil
	})
	return release, err
}

// CheckSeq fails for an event that the session does not have.
func (c *Changes) CheckSeq(seq uint64) error {
	if s := c.recorder.feed.current().summary; seq > s.LastSeq {
		return pastTheEnd(seq, s)
	}
	return nil
}

// RecordRewind records a rewind under a Hold, with the events that belong to it, and derives
// the conversation anew.
func (c *Changes) RecordRewind(rewound api.SessionRewound, more ...api.Payload) error {
	rec := c.recorder
	return rec.change(func() error {
		rec.record("", append([]api.Payload{rewound}, more...)...)
		if err := rec.last.wait(); err != nil {
			return err
		}
		if err := rec.snapshots().mendConversation(rec.state); err != nil {
			rec.state = nil
			return err
		}
		rec.state.snapshots.sinceNewest += rec.state.snapshots.size // to mend it again would cost that much
		rec.snapshotIfDue(rec.last)
		return nil
	})
}

// TellModel leaves the model a message for its next request. It wakes no session.
func (c *Changes) TellModel(text string) error {
	return c.recorder.change(func() error {
		c.mailbox.stage("user", text, false)
		c.recorder.submit()
		return nil
	})
}

func pastTheEnd(seq uint64, s api.Session) error {
	return api.Errorf(api.CodeInvalidParams, "there is no event %d; session %s ends at %d", seq, s.ID, s.LastSeq)
}
