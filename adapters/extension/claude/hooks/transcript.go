package hooks

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// transcript is the conversation as a file in Claude Code's format. It is derived
// from the log, so it needs no sync to disk: a file that does not fit the log is written anew.
type transcript struct {
	session hook.Session
	path    string

	mu sync.Mutex
	at cursor
}

// cursor says how much of the log the file holds. It is saved beside the file, so that a restart
// need not read the whole log.
type cursor struct {
	// Seq and Time are those of the last event read. After a crash another event may have that seq.
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	Size int64     `json:"size"`
	// Last is the uuid of the last line.
	Last string `json:"last"`
}

func transcriptOf(s hook.Session) *transcript {
	return s.Shared("claudehook.transcript", func() any {
		return &transcript{session: s, path: filepath.Join(s.StateDir, "transcript.jsonl")}
	}).(*transcript)
}

// sync brings the file up to the end of the log.
func (t *transcript) sync() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	cursorPath := t.path + ".cursor"
	if t.at.Seq == 0 {
		if saved, err := os.ReadFile(cursorPath); err != nil || json.Unmarshal(saved, &t.at) != nil {
			t.at = cursor{}
		}
	}
	at, err := t.appendNew()
	if err != nil {
		at, err = t.rewrite()
	}
	if err != nil {
		return err
	}
	if at.Seq == t.at.Seq && at.Time.Equal(t.at.Time) && at.Size == t.at.Size {
		return nil
	}
	t.at = at
	saved, _ := json.Marshal(at) // A cursor always encodes.
	return os.WriteFile(cursorPath, saved, 0o600)
}

// appendNew appends the new events. It fails if the file or the log is not as the cursor
// left it, or the conversation was rewound.
func (t *transcript) appendNew() (cursor, error) {
	at := t.at
	errStale := errors.New("the transcript does not fit the log")
	file, err := os.OpenFile(t.path, os.O_WRONLY, 0)
	if err != nil {
		return at, err
	}
	defer file.Close()
	if size, err := file.Seek(0, io.SeekEnd); err != nil || size != at.Size {
		return at, errStale
	}
	out := bufio.NewWriter(file)
	// Reading starts with the cursor's own event, to check that the log still has it.
	foundCursor := at.Seq == 0
	for e, err := range t.session.Events(max(at.Seq, 1) - 1) {
		switch {
		case err != nil:
			return at, err
		case !foundCursor && e.Seq == at.Seq && e.Time.Equal(at.Time):
			foundCursor = true
		case !foundCursor || e.Type == (api.SessionRewound{}).EventType():
			return at, errStale
		default:
			if err := t.write(out, &at, e); err != nil {
				return at, err
			}
		}
	}
	if !foundCursor {
		return at, errStale
	}
	return at, out.Flush()
}

// rewrite writes the whole file, without what has been rewound.
func (t *transcript) rewrite() (at cursor, err error) {
	hidden, end, err := t.hiddenByRewinds()
	if err != nil {
		return at, err
	}
	err = replaceFile(t.path, func(out io.Writer) error {
		for e, err := range t.session.Events(0) {
			if err != nil || e.Seq > end { // Later events may include a rewind, so they wait for the next sync.
				return err
			}
			if slices.ContainsFunc(hidden, func(s seqRange) bool { return s.after < e.Seq && e.Seq <= s.to }) {
				at.Seq = e.Seq
				at.Time = e.Time
			} else if err := t.write(out, &at, e); err != nil {
				return err
			}
		}
		return nil
	})
	return at, err
}

// seqRange is the events after one seq, up to and including another.
type seqRange struct{ after, to uint64 }

// hiddenByRewinds returns the events that rewinds hide, and the last seq of the log.
// A rewind hides nothing if a later rewind went back to before it.
func (t *transcript) hiddenByRewinds() (hidden []seqRange, end uint64, err error) {
	var rewinds []seqRange
	for e, err := range t.session.Events(0) {
		if err != nil {
			return nil, 0, err
		}
		var rewind api.SessionRewound
		end = e.Seq
		if e.Type == rewind.EventType() {
			if err := json.Unmarshal(e.Data, &rewind); err != nil {
				return nil, 0, err
			}
			rewinds = append(rewinds, seqRange{rewind.ToSeq, e.Seq})
		}
	}
	for _, rewind := range slices.Backward(rewinds) {
		if len(hidden) == 0 || rewind.to <= hidden[len(hidden)-1].after {
			hidden = append(hidden, rewind)
		}
	}
	return hidden, end, nil
}

// write adds an event's line, if it has one, and moves the cursor past it.
func (t *transcript) write(out io.Writer, at *cursor, e api.Event) error {
	at.Seq = e.Seq
	at.Time = e.Time
	line, id, err := transcriptLineOf(t.session, e, at.Last)
	if line == nil || err != nil {
		return err
	}
	at.Last = id
	at.Size += int64(len(line))
	_, err = out.Write(line)
	return err
}

// replaceFile writes a new file in place of the old one, which a hook may still be reading.
func replaceFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.ReplaceFrom(path, 0o600, write)
}

// agentTranscript returns the path of a subagent's transcript. Any session but the
// subagent's own knows only its last reply, and writes a file with that.
func agentTranscript(s hook.Session, agent hook.Agent, reply string) (string, error) {
	if agent.ID == s.Agent.ID {
		return transcriptOf(s).path, nil
	}
	path := filepath.Join(s.StateDir, "subagents", tool.Digest([]byte(agent.ID))[:16]+".jsonl")
	return path, replaceFile(path, func(out io.Writer) error {
		e, err := api.NewEvent(agent.ID, "", api.AssistantMessage{Text: reply})
		if err != nil {
			return err
		}
		s.ID = agent.ID
		line, _, err := transcriptLineOf(s, e, "")
		if err != nil {
			return err
		}
		_, err = out.Write(line)
		return err
	})
}
