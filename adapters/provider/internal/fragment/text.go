package fragment

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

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
