package bedrock

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/adapters/provider/internal/sse"
)

const maxStray = 16 << 10

// events unwraps Anthropic's events from Bedrock's frames.
type events struct {
	source  *bufio.Reader
	buffer  bytes.Buffer
	started bool
	stray   []byte
}

func newEvents(body io.Reader) *events { return &events{source: bufio.NewReader(body)} }

func (e *events) Stray() string { return string(e.stray) }

func (e *events) Next() (sse.Event, error) {
	if !e.started {
		e.started = true
		first, err := e.source.Peek(1)
		if err != nil {
			return sse.Event{}, err
		}
		if first[0] >= '\t' { // text, where the top byte of a size belongs
			e.stray, _ = io.ReadAll(io.LimitReader(e.source, maxStray)) // any part will do
			return sse.Event{}, io.EOF
		}
	}
	for {
		f, err := readFrame(e.source, &e.buffer)
		if err != nil {
			return sse.Event{}, err
		}
		switch f.headers[":message-type"] {
		case "exception":
			body, _ := fragment.Parse(string(f.payload))
			said := strings.TrimSpace(cmp.Or(body.Get("message").Str, body.Get("Message").Str) + " " + body.Get("originalMessage").Str)
			return sse.Event{}, exception(f.headers[":exception-type"], cmp.Or(said, string(f.payload)))
		case "error":
			return sse.Event{}, exception(f.headers[":error-code"], f.headers[":error-message"])
		}
		if f.headers[":event-type"] == "chunk" {
			return unwrap(string(f.payload))
		}
	}
}

func unwrap(payload string) (sse.Event, error) {
	chunk, ok := fragment.Parse(payload)
	data, err := base64.StdEncoding.DecodeString(chunk.Get("bytes").Str)
	if !ok || err != nil || len(data) == 0 {
		return sse.Event{}, apierror.Malformed(payload)
	}
	return sse.Event{Data: string(data)}, nil
}

// exception restates a failure inside the stream with the status that it would
// have had before the stream began.
func exception(name, message string) error {
	status := http.StatusInternalServerError
	switch strings.ToLower(name) {
	case "throttlingexception", "modelnotreadyexception":
		status = http.StatusTooManyRequests
	case "validationexception", "accessdeniedexception", "resourcenotfoundexception", "servicequotaexceededexception":
		status = http.StatusBadRequest
	}
	return apierror.Reported{Body: fmt.Sprintf(`{"error":{"code":%d,"message":%s}}`, status, rawjson.AppendQuoted(nil, name+": "+message))}
}
