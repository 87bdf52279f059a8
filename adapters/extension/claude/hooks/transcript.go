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

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// transcript is the conversation as a file in Claude Code's format. It is derived
// from the log, so it needs no sync to disk: what does not fit is written anew.
type transcript struct {
	session hook.Session
	path    string

	mu sync.Mutex
	at cursor
}

// cursor says how far the file is. A copy beside it spares a restart the whole log.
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
	at, err := t.extend()
	if err != nil {
		at, err = t.rewrite()
	}
	if err != nil || at.Seq == t.at.Seq && at.Time.Equal(t.at.Time) && at.Size == t.at.Size {
		return err
	}
	t.at = at
	saved, _ := json.Marshal(at) // it holds nothing that could fail
	return os.WriteFile(cursorPath, saved, 0o600)
}

// extend appends what is new. It fails if the file or the log is not as the cursor
// left it, or the conversation was rewound.
func (t *transcript) extend() (cursor, error) {
	at, stale := t.at, errors.New("the transcript does not fit the log")
	file, err := os.OpenFile(t.path, os.O_WRONLY, 0)
	if err != nil {
		return at, err
	}
	defer file.Close()
	if size, err := file.Seek(0, io.SeekEnd); err != nil || size != at.Size {
		return at, stale
	}
	out, anchored := bufio.NewWriter(file), at.Seq == 0
	for e, err := range t.session.Events(max(at.Seq, 1) - 1) {
		switch {
		case err != nil:
			return at, err
		case !anchored && e.Seq == at.Seq && e.Time.Equal(at.Time):
			anchored = true
		case !anchored || e.Type == (api.SessionRewound{}).EventType():
			return at, stale
		default:
			if err := t.write(out, &at, e); err != nil {
				return at, err
			}
		}
	}
	if !anchored {
		return at, stale
	}
	return at, out.Flush()
}

func (t *transcript) rewrite() (at cursor, err error) {
	hidden, end, err := t.rewound()
	if err != nil {
		return at, err
	}
	err = replaceFile(t.path, func(out io.Writer) error {
		for e, err := range t.session.Events(0) {
			if err != nil || e.Seq > end { // a later rewind is for the next time
				return err
			}
			if slices.ContainsFunc(hidden, func(s span) bool { return s.after < e.Seq && e.Seq <= s.to }) {
				at.Seq, at.Time = e.Seq, e.Time
			} else if err := t.write(out, &at, e); err != nil {
				return err
			}
		}
		return nil
	})
	return at, err
}

type span struct{ after, to uint64 }

// rewound returns what the rewinds up to the end of the log hide. One that a later
// one went back past hides nothing.
func (t *transcript) rewound() (hidden []span, end uint64, err error) {
	var rewinds []span
	for e, err := range t.session.Events(0) {
		if err != nil {
			return nil, 0, err
		}
		var rewind api.SessionRewound
		if end = e.Seq; e.Type == rewind.EventType() {
			if err := json.Unmarshal(e.Data, &rewind); err != nil {
				return nil, 0, err
			}
			rewinds = append(rewinds, span{rewind.ToSeq, e.Seq})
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
	at.Seq, at.Time = e.Seq, e.Time
	line, id, err := entryOf(t.session, e, at.Last)
	if line == nil || err != nil {
		return err
	}
	at.Last, at.Size = id, at.Size+int64(len(line))
	_, err = out.Write(line)
	return err
}

// replaceFile lets a hook that is reading the old file finish with it.
func replaceFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".transcript")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	out := bufio.NewWriter(file)
	if err := errors.Join(write(out), out.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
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
		line, _, err := entryOf(s, e, "")
		if err == nil {
			_, err = out.Write(line)
		}
		return err
	})
}
