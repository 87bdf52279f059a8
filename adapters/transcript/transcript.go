// Package transcript turns the sessions that other coding agents have stored into luc's events.
//
// A package below this one knows one program's files, and reads each as a series of entries.
// This package makes of any such series a history that every provider accepts. Files are only
// read, and a line at a time.
package transcript

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

// Kind says what an entry is.
type Kind int

// The kinds of entry.
const (
	// Prompt is what the user typed to start a turn, and Steer what they added during one.
	Prompt Kind = iota
	Steer
	// Notice is news that the program gave the model, such as a subagent's report.
	Notice
	// Text, Thinking and Call are the parts of a reply.
	Text
	Thinking
	Call
	Result
	// Summary replaces the conversation before it, or before the last KeepFrom.
	Summary
	KeepFrom
	// Cancelled and Failed end a turn.
	Cancelled
	Failed
	// Note is for the user alone.
	Note
)

// Entry is one step of a conversation.
type Entry struct {
	Kind Kind
	// Time is zero if it is not known.
	Time time.Time
	// Text is the input of a Call, and the reason for Failed.
	Text string
	// Images are in base64.
	Images []string
	// Model and ReplyID belong to the parts of a reply. The id may be empty.
	Model   string
	ReplyID string
	// CallID ties a Result to its Call.
	CallID   string
	Tool     string
	Status   api.ToolStatus
	ExitCode int
}

// Findings is what a reading learns besides the entries.
type Findings struct {
	// Name is the user's name for the session, and Title the program's. Either may be empty.
	Name  string
	Title string
	// Damage says what could not be read.
	Damage []string
}

// Session is one session of another program.
type Session struct {
	Program string
	ID      string
	Path    string
	// Cwd is the folder in which it began.
	Cwd string
	// Read passes on the entries in order, and stops at the first error of visit.
	Read func(ctx context.Context, visit func(Entry) error) (Findings, error)
}

// Outline describes a session.
type Outline struct {
	Source api.SessionSource
	Name   string
	Damage []string
	// Empty says that nothing was said in it.
	Empty bool
}

// Outline reads a session through, and describes it without any of the secrets.
func (s Session) Outline(ctx context.Context, secrets tool.Secrets) (Outline, error) {
	const maxTitle = 200
	var first, last time.Time
	var prompt string
	var said int
	found, err := s.Read(ctx, func(e Entry) error {
		if e.Kind == Note || e.Kind == KeepFrom {
			return nil
		}
		said++
		if e.Kind == Prompt && prompt == "" {
			prompt = strings.TrimSpace(e.Text)
		}
		if first.IsZero() {
			first = e.Time
		}
		if e.Time.After(last) {
			last = e.Time
		}
		return nil
	})
	title, _, _ := strings.Cut(secrets.Redact(cmp.Or(found.Name, found.Title, prompt, "(no prompt)")), "\n")
	source := api.SessionSource{
		Program:   s.Program,
		ID:        s.ID,
		Revision:  fmt.Sprintf("%d@%d", said, last.UnixMilli()),
		Title:     render.Line(title, maxTitle),
		CreatedAt: plausible(first),
		UpdatedAt: plausible(last),
	}
	return Outline{Source: source, Name: secrets.Redact(found.Name), Damage: found.Damage, Empty: said == 0}, err
}

// plausible returns the nearest time from 1970 to now. A session from the future would
// stay the latest one, whatever the user did next.
func plausible(t time.Time) time.Time {
	now := time.Now()
	epoch := time.Unix(0, 0)
	switch {
	case t.After(now):
		return now.UTC()
	case t.Before(epoch):
		return epoch.UTC()
	}
	return t.UTC()
}

// Between returns the text in the first element of a name, as in <name>text</name>.
func Between(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	inner, _, _ := strings.Cut(rest, "</"+name+">")
	return strings.TrimSpace(inner)
}
