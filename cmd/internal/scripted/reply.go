package scripted

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"
)

// These are the token counts of a reply without Usage. They are the same on every wire.
const (
	InputTokens      = 100
	OutputTokens     = 20
	CacheReadTokens  = 30
	CacheWriteTokens = 10
)

// Usage counts tokens. Input excludes cache reads and writes. LongWrite is the part of CacheWrite that is kept for an hour.
type Usage struct{ Input, Output, CacheRead, CacheWrite, LongWrite int }

// prompt is the input as OpenAI counts it.
func (u Usage) prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Signature signs every thinking block on the Anthropic wire, and is the
// encrypted content of all reasoning on the Responses wire. For a model named like
// Claude 5.1 or later it is the start of a signature that binds the thinking to its conversation.
const Signature = "c2NyaXB0ZWQtc2lnbmF0dXJl"

// Reply is one answer: thinking, then text, then calls.
type Reply struct {
	Text     string
	Thinking string
	Calls    []Call
	// Stop is "" for the natural reason, "max_tokens", "refusal", or any other
	// word, which is sent as it is.
	Stop string
	// Explanation goes with the stop reason "refusal".
	Explanation string
	// Usage, if set, is reported in place of the constants.
	Usage *Usage

	// DeltaSize is the number of bytes in a delta of text, rounded up to whole
	// runes. With 0 the text is one delta.
	DeltaSize int
	// Pace is the pause before each delta of text, which is then flushed.
	Pace time.Duration
	// Hold, once the text has been flushed, delays the rest of the reply until
	// the channel is ready or the client disconnects.
	Hold <-chan struct{}
	// CutOff ends the stream without its final events.
	CutOff bool
	// OpenText leaves out the events that close the text, on wires that have them.
	OpenText bool
	// NoUsage leaves out the token counts.
	NoUsage bool

	// Drop closes the connection in place of any answer.
	Drop bool
	// Status, if set, is sent with Body in place of a stream.
	Status int
	Body   string
	Header map[string]string

	// Done is called after the last byte is flushed, and not at all if the
	// client left while the reply was paced or held.
	Done func()

	signature string
	// hidesThinking sends the signature of the thinking without its text.
	hidesThinking bool
}

func (r Reply) usage() Usage {
	if r.Usage != nil {
		return *r.Usage
	}
	return Usage{Input: InputTokens, Output: OutputTokens, CacheRead: CacheReadTokens, CacheWrite: CacheWriteTokens}
}

// Call is a tool call. In a Reply, an empty ID is replaced by one that is
// unique to the server, and Arguments need not be valid JSON.
type Call struct {
	ID        string
	Name      string
	Arguments string
}

// Tool returns a call with input as its arguments. It panics if input cannot
// be written as JSON.
func Tool(name string, input any) Call {
	if input == nil {
		return Call{Name: name, Arguments: "{}"}
	}
	arguments, err := json.Marshal(input)
	if err != nil {
		panic(fmt.Sprintf("scripted: input of %s: %v", name, err))
	}
	return Call{Name: name, Arguments: string(arguments)}
}

// Sequence is a script that gives the replies in order, and HTTP 400 after them.
func Sequence(replies ...Reply) func(*Request) Reply {
	var requests atomic.Int64
	return func(*Request) Reply {
		n := int(requests.Add(1))
		if n <= len(replies) {
			return replies[n-1]
		}
		return refusal(fmt.Errorf("request %d is past the end of the script, which has %d replies", n, len(replies)))
	}
}

// errorBody has a shape that clients of every wire understand.
func errorBody(message string) string {
	return `{"type":"error","error":{"type":"invalid_request_error","message":` + quote(message) + `}}`
}
