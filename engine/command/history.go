package command

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

func historyCommands() []Command {
	return []Command{
		{Name: "clear", Description: "Empty the conversation; the log keeps it", Run: clearAll},
		{Name: "new", ArgumentHint: "[name]", Description: "Start another session here", Run: newSession},
		{
			Name:         "resume",
			Alias:        "sessions",
			ArgumentHint: "[id]",
			Description:  "List the sessions here, or go to one",
			Picker:       api.PickSession,
			Run:          resume,
		},
		{Name: "rename", ArgumentHint: "NAME", Description: "Name the session", Run: rename},
		{Name: "fork", ArgumentHint: "[name]", Description: "Go on in a copy of the session", Run: fork},
		{Name: "rewind", ArgumentHint: "[count] [files]", Description: "Take back the last prompts; with files, what they changed too", Run: rewind},
		{Name: "retry", Description: "Answer the last prompt again", Run: retry},
		{Name: "summary", ArgumentHint: "[count]", Description: "Show the last messages in short", Run: summary},
		{Name: "copy", Description: "Copy the last reply", Run: copyReply},
		{Name: "export", ArgumentHint: "[file]", Description: "Write the session to a new Markdown file", Run: export},
	}
}

func (c Context) log() iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for after, more := uint64(0), true; more; {
			page, err := call(c, api.SessionEvents, api.EventsParams{SessionRef: c.ref(), AfterSeq: after})
			if err != nil {
				yield(api.Event{}, err)
				return
			}
			for _, e := range page.Events {
				if !yield(e, nil) {
					return
				}
			}
			after += uint64(len(page.Events))
			more = page.HasMore
		}
	}
}

// message is a prompt of the user's, or a reply with text.
type message struct {
	seq    uint64
	byUser bool
	text   string
}

// messages returns the messages that no rewind hides, the newest first.
func (c Context) messages() ([]message, error) {
	var all []message
	var rewinds [][2]uint64
	for e, err := range c.log() {
		if err != nil {
			return nil, err
		}
		switch payload, _ := e.Payload(); p := payload.(type) { // one that does not decode says nothing
		case api.UserMessage:
			if p.Origin == api.FromUser {
				all = append(all, message{e.Seq, true, p.Text})
			}
		case api.AssistantMessage:
			if p.Text != "" {
				all = append(all, message{e.Seq, false, p.Text})
			}
		case api.SessionRewound:
			rewinds = append(rewinds, [2]uint64{p.ToSeq, e.Seq})
		}
	}
	reach := ^uint64(0) // a rewind that a later one went back past hides nothing
	for _, r := range slices.Backward(rewinds) {
		if r[1] <= reach {
			all = slices.DeleteFunc(all, func(m message) bool { return r[0] < m.seq && m.seq < r[1] })
			reach = r[0]
		}
	}
	slices.Reverse(all)
	return all, nil
}

// prompt returns the user's nth prompt from the end.
func (c Context) prompt(n int) (message, error) {
	all, err := c.messages()
	if err != nil {
		return message{}, err
	}
	all = slices.DeleteFunc(all, func(m message) bool { return !m.byUser })
	if len(all) < n {
		return message{}, api.Errorf(api.CodeInvalidParams, "the conversation does not go back so far: its prompts number only %d", len(all))
	}
	return all[n-1], nil
}

func parseCount(text string, otherwise int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(text, strconv.Itoa(otherwise)))
	if err != nil || n < 1 {
		return 0, api.Errorf(api.CodeInvalidParams, "%.40q is no whole number from 1", text)
	}
	return n, nil
}

func clearAll(c Context, _ string) (Result, error) {
	if c.Session.LastSeq == 1 {
		return say("The conversation is empty."), nil
	}
	_, err := call(c, api.SessionRewind, api.RewindParams{SessionRef: c.ref(), ToSeq: 1})
	return say("The conversation is empty. To get it back: `luc sessions rewind %s %d`", c.Session.ID, c.Session.LastSeq), err
}

func newSession(c Context, name string) (Result, error) {
	s, err := call(c, api.SessionCreate, api.CreateParams{
		Cwd:            c.Session.Cwd,
		Name:           name,
		Model:          c.Session.Model,
		PermissionMode: c.Session.PermissionMode,
	})
	return say("The new session is %s.", s.ID).withWish(api.WishSwitch, s.ID), err
}

func resume(c Context, id string) (Result, error) {
	if id != "" {
		s, err := call(c, api.SessionGet, api.SessionRef{SessionID: id})
		return say("`luc open %s` goes to that session.", s.ID).withWish(api.WishSwitch, s.ID), err
	}
	page, err := call(c, api.SessionList, api.ListParams{Cwd: c.Session.Home(), Limit: 20})
	var lines []string
	for _, s := range page.Sessions {
		lines = append(lines, fmt.Sprintf("%s  %-7s  %-11s  %s", s.ID, s.Status, s.State(), render.Line(cmp.Or(s.Name, s.Title), 60)))
	}
	return listing(lines, "There are no sessions here."), err
}

func rename(c Context, name string) (Result, error) {
	if name == "" {
		return usageError("give a name: /rename NAME")
	}
	_, err := call(c, api.SessionUpdate, api.UpdateParams{SessionRef: c.ref(), Name: &name})
	return say("The session is named %s.", name), err
}

func fork(c Context, name string) (Result, error) {
	s, err := call(c, api.SessionFork, api.ForkParams{SessionRef: c.ref(), Name: name})
	return say("The copy is %s.", s.ID).withWish(api.WishSwitch, s.ID), err
}

func rewind(c Context, arguments string) (Result, error) {
	number, files := strings.CutSuffix(arguments, "files")
	n, err := parseCount(strings.TrimRight(number, " -"), 1)
	if err != nil {
		return Result{}, err
	}
	prompt, err := c.prompt(n)
	if err != nil {
		return Result{}, err
	}
	_, err = call(c, api.SessionRewind, api.RewindParams{SessionRef: c.ref(), ToSeq: prompt.seq - 1, Files: files})
	aboutFiles := "Files are as they were left."
	if files {
		aboutFiles = "What it changed since is taken back."
	}
	return say("The conversation is back before “%s”. %s", render.Line(prompt.text, 60), aboutFiles), err
}

func retry(c Context, _ string) (Result, error) {
	prompt, err := c.prompt(1)
	if err == nil {
		_, err = call(c, api.SessionRewind, api.RewindParams{SessionRef: c.ref(), ToSeq: prompt.seq})
	}
	if err != nil {
		return Result{}, err
	}
	return continueTurn(c, "")
}

func summary(c Context, arguments string) (Result, error) {
	n, err := parseCount(arguments, 8)
	if err != nil {
		return Result{}, err
	}
	all, err := c.messages()
	var lines []string
	for _, m := range slices.Backward(all[:min(n, len(all))]) {
		speaker := "luc: "
		if m.byUser {
			speaker = "you: "
		}
		lines = append(lines, speaker+render.Line(m.text, 150))
	}
	return listing(lines, "Nothing has been said yet."), err
}

func copyReply(c Context, _ string) (Result, error) {
	all, err := c.messages()
	i := slices.IndexFunc(all, func(m message) bool { return !m.byUser })
	if err != nil || i < 0 {
		return Result{}, cmp.Or(err, api.Errorf(api.CodeInvalidParams, "there is no reply to copy"))
	}
	return Result{Text: all[i].text}.withWish(api.WishCopy, all[i].text), nil
}

func export(c Context, path string) (Result, error) {
	var text bytes.Buffer
	if err := render.Markdown(&text, c.Session, c.log()); err != nil {
		return Result{}, err
	}
	path, err := c.Create(cmp.Or(path, fmt.Sprintf("luc-%.13s-%d.md", c.Session.ID, c.Session.LastSeq)), text.Bytes())
	return say("Written to `%s`.", path), err
}
