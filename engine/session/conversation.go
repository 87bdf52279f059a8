package session

import (
	"slices"

	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

// Conversation is what the model knows, as a running turn reads it.
type Conversation struct{ turn *Turn }

// Request returns what the model is to be shown next.
func (c *Conversation) Request() model.Request { return ReadWindow(c.turn, (*window.Window).Request) }

// Tokens estimates the size of that request.
func (c *Conversation) Tokens() int { return ReadWindow(c.turn, (*window.Window).Tokens) }

// Window returns a copy of the window.
func (c *Conversation) Window() *window.Window { return ReadWindow(c.turn, (*window.Window).Clone) }

// Pinned returns the text that the model knows under a key, or "".
func (c *Conversation) Pinned(key string) string {
	return ReadWindow(c.turn, func(w *window.Window) string { return w.Pinned(key) })
}

// ReadWindow returns what fn finds in a turn's window. fn must not keep or change the window.
func ReadWindow[T any](t *Turn, fn func(*window.Window) T) T {
	return read(t, func(st *state) T { return fn(st.window) })
}

// Cache returns what is known of the provider's prompt cache before the next request.
func (c *Conversation) Cache() *window.Cache {
	return read(c.turn, func(st *state) *window.Cache { return new(st.cache) })
}

// LearnedWindow returns the size that a model's provider has named, or 0.
func (c *Conversation) LearnedWindow(model string) int {
	return read(c.turn, func(st *state) int { return st.windows[model] })
}

// Seen returns what the model knows of a file.
func (c *Conversation) Seen(path string) tool.Seen {
	return read(c.turn, func(st *state) tool.Seen { return st.seen[path] })
}

// Touched returns the files that the last reply's calls have read or changed.
func (c *Conversation) Touched() []string {
	return read(c.turn, func(st *state) []string { return slices.Clip(st.touched) })
}

// RefersTo reports whether the session's log refers to a blob.
func (c *Conversation) RefersTo(blob string) bool {
	return read(c.turn, func(st *state) bool { return st.blobs[blob] })
}

// SkillHooks returns the skills and commands, as KIND:NAME, that have brought hooks into the session.
func (c *Conversation) SkillHooks() []string {
	return read(c.turn, func(st *state) []string { return slices.Clip(st.skillHooks) })
}
