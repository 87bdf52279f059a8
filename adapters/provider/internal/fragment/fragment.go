// Package fragment reads the JSON pieces of a streamed reply and joins them.
package fragment

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// maxGJSONCheck is the longest text that gjson validates. It recurses without limit, so
// longer texts go to the slower standard validator, which refuses deep nesting.
const maxGJSONCheck = 16 << 10

// Parse returns data as a JSON value, and reports whether it is valid JSON.
func Parse(data string) (gjson.Result, bool) {
	validByGJSON := len(data) <= maxGJSONCheck && gjson.Valid(data)
	if validByGJSON || json.Valid([]byte(data)) {
		return gjson.Parse(data), true
	}
	return gjson.Result{}, false
}

// Tokens reads a count of tokens. A count that is absent or absurd is 0.
func Tokens(value gjson.Result) int64 {
	if n := value.Int(); n > 0 && n < 1<<40 {
		return n
	}
	return 0
}

// IsError reports whether the value of an "error" field describes an error. Some
// servers put null, false, "" or {} there in every event.
func IsError(value gjson.Result) bool { return value.Str != "" || len(value.Map()) > 0 }

// MaxReply bounds the bytes that are kept of one reply.
const MaxReply = 16 << 20

// blockCost is charged for each block, so that MaxReply also bounds the number of blocks.
const blockCost = 4 << 10

// Budget counts the bytes that a decoder keeps of a reply. The zero value has spent nothing.
type Budget struct{ spent int }

// Spend counts bytes that are kept outside a Text.
func (b *Budget) Spend(bytes int) { b.spent += bytes }

// SpendBlock counts one more block or call.
func (b *Budget) SpendBlock() { b.spent += blockCost }

// Exceeded reports whether the reply has passed MaxReply.
func (b *Budget) Exceeded() bool { return b.spent > MaxReply }

// RuneDecoder decodes successive JSON strings into valid UTF-8, also where a server
// cut a character in two: between its bytes, or between its surrogates.
type RuneDecoder struct {
	held string // the undecoded start of a character
}

// Next returns the whole characters up to the end of value, or "" if value is
// no string. The result may share memory with value.
func (r *RuneDecoder) Next(value gjson.Result) string {
	if value.Type != gjson.String {
		return ""
	}
	// gjson decodes half a surrogate pair to U+FFFD.
	if r.held == "" && !strings.ContainsRune(value.Str, utf8.RuneError) {
		return value.Str
	}
	raw := r.held + value.Raw[1:len(value.Raw)-1]
	whole := len(raw) - partialRuneLength(raw)
	r.held = strings.Clone(raw[whole:])
	var text string
	_ = json.Unmarshal([]byte(`"`+raw[:whole]+`"`), &text) // The string is valid, because its event was.
	return text
}

// partialRuneLength returns how many bytes at the end of the inside of a JSON string
// are only the start of a character.
func partialRuneLength(raw string) int {
	for n := 1; n < utf8.UTFMax && n <= len(raw); n++ {
		if tail := raw[len(raw)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRuneInString(tail) {
			return n
		}
	}
	const size = len(`\ud800`)
	if len(raw) < size {
		return 0
	}
	head := raw[:len(raw)-size]
	tail := strings.ToLower(raw[len(raw)-size:])
	backslashesBefore := len(head) - len(strings.TrimRight(head, `\`))
	isHighSurrogate := tail >= `\ud800` && tail <= `\udbff`
	if isHighSurrogate && backslashesBefore%2 == 0 {
		return size
	}
	return 0
}

// Text is a string that arrives in pieces. It must not be copied once used.
type Text struct {
	runes RuneDecoder
	text  strings.Builder
}

// AddJSON decodes a JSON string and appends it, as Add does.
func (t *Text) AddJSON(value gjson.Result, budget *Budget) string {
	return t.Add(t.runes.Next(value), budget)
}

// Add appends piece and charges it to budget. It returns a copy of piece that does not keep the piece's event in memory.
func (t *Text) Add(piece string, budget *Budget) string {
	budget.Spend(len(piece))
	start := t.text.Len()
	t.text.WriteString(piece)
	return t.text.String()[start:]
}

// String returns all the pieces so far.
func (t *Text) String() string { return t.text.String() }
