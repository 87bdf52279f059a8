package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MaxLine is the most bytes that a line may have.
const MaxLine = 2 << 20

// ErrTooLong is the failure for a line over MaxLine.
var ErrTooLong = errors.New("it printed a line over the limit of 2 MiB")

// bom is dropped from any line, since a script's output may be that of several programs.
const bom = "\ufeff"

type reader struct{ scanner *bufio.Scanner }

func newReader(r io.Reader) reader {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, len(bom)+MaxLine+len("\r\n"))
	return reader{scanner}
}

// next returns a line that is valid until the next call. Call it no more after an error.
func (r reader) next() ([]byte, error) {
	for r.scanner.Scan() {
		line := bytes.TrimPrefix(r.scanner.Bytes(), []byte(bom))
		if len(line) > MaxLine {
			return nil, ErrTooLong
		}
		line = bytes.TrimSpace(line)
		if len(line) > 0 {
			return line, nil
		}
	}
	err := r.scanner.Err()
	switch {
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, ErrTooLong
	}
	return nil, err
}
