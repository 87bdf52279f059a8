package lsp

import (
	"bufio"
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzReadFrame(f *testing.F) {
	f.Add([]byte("banner\ncontent-length: 2\r\nContent-Type: x\r\n\r\n{}"))
	f.Add([]byte("Content-Length: 99999999999\r\n\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if body, err := readFrame(bufio.NewReader(bytes.NewReader(data))); err == nil && !bytes.Contains(data, body) {
			t.Errorf("%q is not in the input", body)
		}
	})
}

func FuzzLocate(f *testing.F) {
	f.Add("😀 a.b(c)\r\n", "a.b", uint8(0))
	f.Add("😀é x", "", uint8(3))
	f.Fuzz(func(t *testing.T, text, symbol string, column uint8) {
		if !utf8.ValidString(text) || !utf8.ValidString(symbol) {
			return
		}
		s := source{text}
		at, err := s.locate(1, int(column)+1, symbol)
		if err != nil {
			return
		}
		line := s.lines()[0]
		back := columnOf(line, at.Character)
		rest := string([]rune(line)[back-1:])
		if symbol == "" && back != int(column)+1 {
			t.Errorf("column %d came back as %d", int(column)+1, back)
		}
		if strings.TrimFunc(symbol, inName) == "" && !strings.HasPrefix(rest, symbol) {
			t.Errorf("%q was found at %q", symbol, rest)
		}
	})
}
