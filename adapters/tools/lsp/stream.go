package lsp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/luc-harness/luc/api"
)

const maxMessage = 64 << 20

// errGarbled marks output that is not the protocol.
var errGarbled = errors.New("it does not speak the protocol on its standard output")

func frame(message object) ([]byte, error) {
	message["jsonrpc"] = "2.0"
	body, err := api.Encode(message)
	return append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(body)), body...), err
}

// readFrame returns the next message. It passes over banners and log lines.
func readFrame(r *bufio.Reader) ([]byte, error) {
	for length := -1; ; {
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
			if length, err = strconv.Atoi(string(bytes.TrimSpace(value))); err != nil || length < 0 {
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
