package lsp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
)

const (
	// maxMessage and maxDepth bound the size and the nesting of a message from a server.
	maxMessage = 64 << 20
	maxDepth   = 256
	// maxUnread is how many messages may wait for a server to read them.
	maxUnread = 1024
)

var (
	errGarbled    = errors.New("it does not speak the protocol on its standard output")
	errNotReading = errors.New("it has stopped reading its input")
)

// stream is the jsonrpc2.ObjectStream of a server's process. The library's own stream
// has no size limit, stops at a banner or an odd message, and blocks every sender while
// the server is not reading.
type stream struct {
	child  *proc.Child
	output *bufio.Reader
	outbox chan []byte
	// fail is told why nothing more can be read, before the library fails the open calls.
	fail func(error)
}

func newStream(child *proc.Child, fail func(error)) *stream {
	return &stream{child: child, output: bufio.NewReader(child.Stdout), outbox: make(chan []byte, maxUnread), fail: fail}
}

// WriteObject queues a message for writeUntil.
func (s *stream) WriteObject(message any) error {
	body, err := api.Encode(message)
	if err != nil {
		return err
	}
	select {
	case s.outbox <- frame(body):
		return nil
	default:
		return errNotReading
	}
}

// writeUntil passes the queued messages to the server until ctx ends.
func (s *stream) writeUntil(ctx context.Context) {
	for {
		select {
		case framed := <-s.outbox:
			_, _ = s.child.Stdin.Write(framed) // If this fails, the server's exit will say why.
		case <-ctx.Done():
			return
		}
	}
}

// ReadObject decodes the server's next request, notification or response into message.
func (s *stream) ReadObject(message any) error {
	err := rescue.Run(func() error { return s.read(message) })
	if errors.Is(err, io.EOF) {
		err = s.child.ExitError()
	}
	if err != nil {
		s.fail(err)
	}
	return err
}

// read skips the JSON values that are not JSON-RPC messages.
func (s *stream) read(message any) error {
	for {
		body, err := readFrame(s.output)
		if err != nil {
			return err
		}
		if api.DeeperThan(body, maxDepth) || !gjson.ValidBytes(body) {
			return errGarbled
		}
		parsed := gjson.ParseBytes(body)
		if parsed.Get("method").Str == "" {
			body = strictResponse(parsed)
		}
		if json.Unmarshal(body, message) == nil {
			return nil
		}
		reflect.ValueOf(message).Elem().SetZero() // A failed decoding leaves parts of the message behind.
	}
}

// strictResponse rewrites a response in the form that the library insists on. Some
// servers leave out a result that is null, or send the id back as a string.
func strictResponse(response gjson.Result) []byte {
	id := response.Get("id").Uint()
	if failure := response.Get("error"); failure.IsObject() {
		message, _ := json.Marshal(failure.Get("message").Str) // A string always encodes.
		return fmt.Appendf(nil, `{"id":%d,"error":{"code":%d,"message":%s}}`, id, failure.Get("code").Int(), message)
	}
	result := response.Get("result").Raw
	if result == "" {
		result = "null"
	}
	return fmt.Appendf(nil, `{"id":%d,"result":%s}`, id, result)
}

// Close does nothing, because the process ends with the connection's context.
func (s *stream) Close() error { return nil }

func frame(body []byte) []byte {
	return append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(body)), body...)
}

// readFrame returns the body of the next message. It skips banners and log lines.
func readFrame(r *bufio.Reader) ([]byte, error) {
	length := -1
	for {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return nil, err
		}
		name, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		switch {
		case bytes.EqualFold(name, []byte("Content-Length")):
			length, err = strconv.Atoi(string(bytes.TrimSpace(value)))
			if err != nil || length < 0 {
				return nil, errGarbled
			}
			if length > maxMessage {
				return nil, fmt.Errorf("%w: a message is larger than the limit of 64 MiB", errGarbled)
			}
		case len(name) == 0 && length >= 0:
			var body bytes.Buffer
			_, err := io.CopyN(&body, r, int64(length))
			return body.Bytes(), err
		}
	}
}
