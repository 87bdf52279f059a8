package bedrock

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/adapters/provider/internal/sse"
)

const (
	maxUnframed = 16 << 10
	// preludeSize is the start of a frame: its size, the size of its headers, and a checksum of both.
	preludeSize = 12
	// maxHeaders bounds the headers of a frame. Bedrock sends three short ones.
	maxHeaders = 128 << 10
)

var errDamaged = errors.New("a frame of the event stream is damaged")

// eventReader unwraps Anthropic's events from the frames of application/vnd.amazon.eventstream.
type eventReader struct {
	source   *bufio.Reader
	started  bool
	unframed []byte
}

func newEventReader(body io.Reader) *eventReader { return &eventReader{source: bufio.NewReader(body)} }

func (r *eventReader) Unframed() string { return string(r.unframed) }

func (r *eventReader) Next() (sse.Event, error) {
	if !r.started {
		r.started = true
		first, err := r.source.Peek(1)
		if err != nil {
			return sse.Event{}, err
		}
		if first[0] >= '\t' { // This is text, where the top byte of a frame's size belongs.
			r.unframed, _ = io.ReadAll(io.LimitReader(r.source, maxUnframed)) // Any part of it will do.
			return sse.Event{}, io.EOF
		}
	}
	for {
		frame, err := r.readFrame()
		if err != nil {
			return sse.Event{}, err
		}
		payload := string(frame.Payload)
		switch stringHeader(frame, ":message-type") {
		case "exception":
			return sse.Event{}, streamError(stringHeader(frame, ":exception-type"), exceptionMessage(payload))
		case "error":
			return sse.Event{}, streamError(stringHeader(frame, ":error-code"), stringHeader(frame, ":error-message"))
		}
		if stringHeader(frame, ":event-type") == "chunk" {
			return eventIn(payload)
		}
	}
}

// readFrame returns io.EOF only between frames. The SDK's decoder has no limit on
// sizes, and its errors do not tell a broken connection from a damaged frame.
func (r *eventReader) readFrame() (eventstream.Message, error) {
	prelude, err := r.source.Peek(preludeSize)
	if errors.Is(err, io.EOF) && len(prelude) > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return eventstream.Message{}, err
	}
	if binary.BigEndian.Uint32(prelude) > fragment.MaxReply || binary.BigEndian.Uint32(prelude[4:]) > maxHeaders {
		// Given only the prelude, the decoder runs out of input if it believes these sizes.
		if _, err := eventstream.NewDecoder().Decode(bytes.NewReader(prelude), nil); errors.Is(err, io.EOF) {
			return eventstream.Message{}, sse.ErrTooLong
		}
		return eventstream.Message{}, errDamaged
	}

	source := &errorRecorder{reader: r.source}
	frame, err := eventstream.NewDecoder().Decode(source, nil)
	switch {
	case err == nil:
		return frame, nil
	case source.err == nil:
		return frame, errDamaged
	case errors.Is(source.err, io.EOF):
		return frame, io.ErrUnexpectedEOF
	}
	return frame, source.err
}

// errorRecorder remembers the first error of its reader.
type errorRecorder struct {
	reader io.Reader
	err    error
}

func (e *errorRecorder) Read(p []byte) (int, error) {
	n, err := e.reader.Read(p)
	if e.err == nil {
		e.err = err
	}
	return n, err
}

// stringHeader returns the value of a header, or "" if it is absent or not a string.
func stringHeader(frame eventstream.Message, name string) string {
	value, _ := frame.Headers.Get(name).(eventstream.StringValue)
	return string(value)
}

// eventIn returns the event that the payload of a chunk holds in base64.
func eventIn(payload string) (sse.Event, error) {
	chunk, ok := fragment.Parse(payload)
	data, err := base64.StdEncoding.DecodeString(chunk.Get("bytes").Str)
	if !ok || err != nil || len(data) == 0 {
		return sse.Event{}, apierror.Malformed(payload)
	}
	return sse.Event{Data: string(data)}, nil
}

func exceptionMessage(payload string) string {
	body, _ := fragment.Parse(payload)
	message := cmp.Or(body.Get("message").Str, body.Get("Message").Str) + " " + body.Get("originalMessage").Str
	return cmp.Or(strings.TrimSpace(message), payload)
}

// streamError restates a failure inside the stream with the status that it would
// have had before the stream began.
func streamError(name, message string) error {
	status := http.StatusInternalServerError
	switch strings.ToLower(name) {
	case "throttlingexception", "modelnotreadyexception":
		status = http.StatusTooManyRequests
	case "validationexception", "accessdeniedexception", "resourcenotfoundexception", "servicequotaexceededexception":
		status = http.StatusBadRequest
	}
	quoted := rawjson.AppendQuoted(nil, name+": "+message)
	return apierror.Reported{Body: fmt.Sprintf(`{"error":{"code":%d,"message":%s}}`, status, quoted)}
}
