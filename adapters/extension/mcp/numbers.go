package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/rescue"
)

// The SDK decodes structured results and schemas into float64s, which changes
// 9007199254740993 and 1.10, and fails on 1e400. So each transport turns such numbers
// there into marked strings before the SDK sees them, and restoreNumbers turns them back.
const (
	numberMark        = "\x00number "
	encodedNumberMark = `\u0000number `
)

// protectNumbers returns a JSON-RPC message with the numbers of its free-form parts marked.
func protectNumbers(message []byte) []byte {
	hasFreeForm := bytes.Contains(message, []byte(`"structuredContent"`)) || bytes.Contains(message, []byte(`Schema"`))
	if !hasFreeForm || !json.Valid(message) {
		return message
	}
	var marked []byte
	done := 0 // how much of the message is in marked
	mark := func(part gjson.Result) {
		marked = append(marked, message[done:part.Index]...)
		marked = appendMarked(marked, part.Raw)
		done = part.Index + len(part.Raw)
	}
	// ForEach goes in the order of the text, and gives each value's index in the text.
	markSchemas := func(key, value gjson.Result) bool {
		if key.Str == "inputSchema" || key.Str == "outputSchema" {
			mark(value)
		}
		return true
	}
	gjson.GetBytes(message, "result").ForEach(func(key, value gjson.Result) bool {
		if key.Str == "structuredContent" {
			mark(value)
		} else if key.Str == "tools" && value.IsArray() {
			value.ForEach(func(_, listed gjson.Result) bool {
				listed.ForEach(markSchemas)
				return true
			})
		}
		return true
	})
	return append(marked, message[done:]...)
}

// appendMarked appends valid JSON with a marked string for each number that would change.
func appendMarked(out []byte, text string) []byte {
	for i := 0; i < len(text); {
		end := i + 1
		isNumber := text[i] == '-' || ('0' <= text[i] && text[i] <= '9')
		if text[i] == '"' {
			end = endOfString(text, i)
		} else if isNumber {
			end = len(text) - len(strings.TrimLeft(text[i:], "0123456789+-.eE"))
		}
		token := text[i:end]
		if isNumber && !survives(token) {
			token = `"` + encodedNumberMark + token + `"`
		}
		out = append(out, token...)
		i = end
	}
	return out
}

// endOfString returns the index after the string that starts at an index of valid JSON.
func endOfString(text string, start int) int {
	i := start + 1
	for text[i] != '"' {
		if text[i] == '\\' {
			i++
		}
		i++
	}
	return i + 1
}

// survives reports whether a number is written the same after it has been a float64.
func survives(digits string) bool {
	value, err := strconv.ParseFloat(digits, 64)
	written, _ := json.Marshal(value) // Infinity does not encode, and so differs from any digits.
	return err == nil && string(written) == digits
}

// restoreNumbers returns a copy of a decoded value with its marked strings as json.Numbers.
func restoreNumbers(value any) any {
	switch value := value.(type) {
	case string:
		if digits, marked := strings.CutPrefix(value, numberMark); marked && isJSONNumber(digits) {
			return json.Number(strings.TrimSpace(digits))
		}
	case []any:
		restored := make([]any, len(value))
		for i, item := range value {
			restored[i] = restoreNumbers(item)
		}
		return restored
	case map[string]any:
		restored := make(map[string]any, len(value))
		for key, item := range value {
			restored[key] = restoreNumbers(item)
		}
		return restored
	}
	return value
}

func isJSONNumber(text string) bool {
	return gjson.Valid(text) && gjson.Parse(text).Type == gjson.Number
}

// protectedMessages applies protectNumbers to a response: to all of it, or to each
// of its server-sent events. It refuses a message over maxMessage.
type protectedMessages struct {
	source *bufio.Reader
	events bool
	ready  []byte
	err    error
}

func (p *protectedMessages) Read(into []byte) (_ int, failure error) {
	defer rescue.To(func(err error) { failure = err })
	for len(p.ready) == 0 && p.err == nil {
		if p.events {
			p.ready, p.err = nextEvent(p.source)
		} else {
			p.ready, p.err = wholeMessage(p.source)
		}
	}
	if len(p.ready) == 0 {
		return 0, p.err
	}
	n := copy(into, p.ready)
	p.ready = p.ready[n:]
	return n, nil
}

func wholeMessage(source io.Reader) ([]byte, error) {
	message, err := io.ReadAll(io.LimitReader(source, maxMessage+1))
	switch {
	case err != nil:
		return nil, err
	case len(message) > maxMessage:
		return nil, errTooLarge
	}
	return protectNumbers(message), io.EOF
}

// nextEvent returns one event with its blank line. With an error, it returns the part that has arrived.
func nextEvent(source *bufio.Reader) ([]byte, error) {
	var event []byte
	lineStart := 0
	for {
		part, err := source.ReadSlice('\n')
		event = append(event, part...)
		switch {
		case len(event) > maxMessage:
			return nil, errTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil || len(bytes.TrimRight(event[lineStart:], "\r\n")) == 0:
			return protectEvent(event), err
		default:
			lineStart = len(event)
		}
	}
}

// protectEvent joins an event's lines of data into one, if it has numbers to protect.
func protectEvent(event []byte) []byte {
	var data, others []byte
	for line := range bytes.Lines(event) {
		if rest, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			data = append(data, bytes.TrimSpace(rest)...)
			data = append(data, ' ')
		} else {
			others = append(others, line...)
		}
	}
	protected := protectNumbers(data)
	if len(protected) == len(data) {
		return event
	}
	return slices.Concat([]byte("data: "), protected, []byte("\n"), others)
}
