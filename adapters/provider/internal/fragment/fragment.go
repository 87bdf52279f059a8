// Package fragment reads the JSON pieces of a streamed reply and joins them.
package fragment

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// gjson recurses without limit, so longer texts go to the slower standard
// validator, which refuses deep nesting.
const maxQuickCheck = 16 << 10

// Parse returns data as a JSON value, or false if it is none.
func Parse(data string) (gjson.Result, bool) {
	if len(data) <= maxQuickCheck && gjson.Valid(data) || json.Valid([]byte(data)) {
		return gjson.Parse(data), true
	}
	return gjson.Result{}, false
}

// Count returns a number of tokens. What is absent or absurd counts as 0.
func Count(value gjson.Result) int64 {
	if n := value.Int(); n > 0 && n < 1<<40 {
		return n
	}
	return 0
}

// IsError is false for the null, false, "" and {} that some servers put in every event.
func IsError(value gjson.Result) bool { return value.Str != "" || len(value.Map()) > 0 }

// MaxReply bounds the bytes that are kept of one reply.
const MaxReply = 16 << 20

// blockCost makes MaxReply bound the number of blocks too.
const blockCost = 4 << 10

// Budget counts what a decoder keeps. The zero value has spent nothing.
type Budget struct{ spent int }

// Spend counts bytes that are kept outside a Text.
func (b *Budget) Spend(bytes int) { b.spent += bytes }

// SpendBlock counts one more block or call.
func (b *Budget) SpendBlock() { b.spent += blockCost }

// Exceeded reports whether the reply has passed MaxReply.
func (b *Budget) Exceeded() bool { return b.spent > MaxReply }

// Runes decodes successive JSON strings into valid UTF-8, also where a server
// cut a character in two: between its bytes, or between its surrogates.
type Runes struct {
	held string // the undecoded start of a character
}

// Next returns the whole characters up to the end of value, or "" if value is
// no string. The result may share memory with value.
func (r *Runes) Next(value gjson.Result) string {
	if value.Type != gjson.String {
		return ""
	}
	// gjson decodes half a surrogate pair to U+FFFD.
	if r.held == "" && !strings.ContainsRune(value.Str, utf8.RuneError) {
		return value.Str
	}
	raw := r.held + value.Raw[1:len(value.Raw)-1]
	whole := len(raw) - unfinished(raw)
	r.held = strings.Clone(raw[whole:])
	var text string
	_ = json.Unmarshal([]byte(`"`+raw[:whole]+`"`), &text) // valid, as its event was
	return text
}

// unfinished returns how many bytes at the end of the inside of a JSON string
// are only the start of a character.
func unfinished(raw string) int {
	for n := 1; n < utf8.UTFMax && n <= len(raw); n++ {
		if tail := raw[len(raw)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRuneInString(tail) {
			return n
		}
	}
	const size = len(`\ud800`)
	if len(raw) < size {
		return 0
	}
	head, tail := raw[:len(raw)-size], strings.ToLower(raw[len(raw)-size:])
	escaped := (len(head)-len(strings.TrimRight(head, `\`)))%2 == 1
	if !escaped && tail >= `\ud800` && tail <= `\udbff` {
		return size
	}
	return 0
}

// Text is a string that arrives in pieces. It must not be copied once used.
type Text struct {
	runes Runes
	text  strings.Builder
}

// AddJSON appends a JSON string, and returns what Add does.
func (t *Text) AddJSON(value gjson.Result, budget *Budget) string {
	return t.Add(t.runes.Next(value), budget)
}

// Add appends piece and returns a copy of it that holds on to no event.
func (t *Text) Add(piece string, budget *Budget) string {
	budget.Spend(len(piece))
	start := t.text.Len()
	t.text.WriteString(piece)
	return t.text.String()[start:]
}

// String returns all the pieces so far.
func (t *Text) String() string { return t.text.String() }
