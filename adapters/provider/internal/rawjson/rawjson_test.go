package rawjson

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func TestUpload(t *testing.T) {
	const want = `ab{"a":1}{"type":"object","properties":{}}c"d"e`
	for range 2 { // the second Body is a used one
		u := NewReader(func(b *Body) {
			b.Share([]byte("a"))
			b.Share(nil)
			b.Share([]byte("b"))
			b.Schema([]byte("{\n \"a\": 1}"))
			b.Schema(nil)
			b.Share([]byte("c"))
			b.Quote("d")
			b.Share([]byte("e"))
		})
		if err := iotest.TestReader(u, []byte(want)); err != nil || u.size != int64(len(want)) {
			t.Errorf("size %d: %v", u.size, err)
		}
		u.Close()
		if _, err := u.Read(make([]byte, 1)); err == nil {
			t.Error("read after Close")
		}
	}
}

func FuzzAppendQuoted(f *testing.F) {
	f.Add("a\"\\\n\t\r\x00\x1b\xff<é\u2028")
	f.Fuzz(func(t *testing.T, text string) {
		quoted := AppendQuoted(nil, text)
		var got string
		if err := json.Unmarshal(quoted, &got); err != nil || !utf8.Valid(quoted) || got != strings.ToValidUTF8(text, "\ufffd") {
			t.Fatalf("%q became %s: %v", text, quoted, err)
		}
	})
}
