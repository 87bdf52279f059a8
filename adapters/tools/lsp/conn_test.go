package lsp

import (
	"testing"
	"time"
)

func TestASloppyServerKeepsItsConnection(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	equal(t, u.hover("sloppy"), nothingFound)
	equal(t, u.hover("refuse"), "error: the language server fake failed: not today")
	equal(t, u.hover("hello"), "hello")
	equal(t, w.starts.Load(), 1)
}

func TestAServersRequestsAreAnswered(t *testing.T) {
	u := newWorld(t, "pull").user()
	u.hover("ask")
	has(t, u.hover("heard"), "\"a\" [{}]\n0 null\n7 -32601")
}

func TestAMessageOverTheLimitEndsTheServer(t *testing.T) {
	has(t, newWorld(t, "pull").user().hover("huge"), "larger than the limit of 64 MiB")
}

func TestAServerIsToldOfACallThatWasGivenUp(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	u.hover("hello")
	usual := w.pool.limits.answer
	w.pool.limits.answer = 500 * time.Millisecond
	has(t, u.hover("hang"), "no answer in time")
	w.pool.limits.answer = usual
	has(t, u.hover("heard"), "cancel ")
}
