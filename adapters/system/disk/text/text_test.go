package text

import (
	"bytes"
	"io"
	"testing"
	"unicode/utf8"
)

func TestKnownBytes(t *testing.T) {
	for data, want := range map[string]string{
		"é\n": "é\n", "\xef\xbb\xbfé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9\xd8\x3d\xde\x00": "é😀", "caf\xe9": "caf\xe9",
	} {
		if got := Detect([]byte(data)).Decode([]byte(data)); string(got) != want || IsBinary([]byte(data)) {
			t.Errorf("%q gives %q, or counts as binary", data, got)
		}
	}
	for _, data := range []string{"\x7fELF\x02\x00", "\xff\xfe\x00\x00a\x00\x00\x00"} {
		if !IsBinary([]byte(data)) {
			t.Errorf("%q counts as text", data)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add("a\r\n😀\uFEFF", uint8(3))
	f.Fuzz(func(t *testing.T, s string, n uint8) {
		content := Valid([]byte(s))
		if p := Prefix(content, int(n)); !utf8.Valid(p) || len(p) > int(n) || len(p) < min(len(content), int(n)-3) {
			t.Errorf("Prefix(%q, %d) = %q", content, n, p)
		}
		for _, e := range []Encoding{UTF8BOM, UTF16LE, UTF16BE} {
			data := e.Encode(content)
			split := min(len(data), len(e)+int(n))
			streamed, err := io.ReadAll(e.Reader(data[:split], bytes.NewReader(data[split:])))
			if err != nil || Detect(data) != e || !bytes.Equal(e.Decode(data), content) || !bytes.Equal(streamed, content) {
				t.Errorf("%q does not survive %q: %v", content, e, err)
			}
		}
	})
}

func TestStripBOMLeavesEveryOtherByte(t *testing.T) {
	for file, want := range map[string]string{"": "", "\xef\xbb": "\xef\xbb", "\ufeff": "", "\ufeffcaf\xe9": "caf\xe9", "a\ufeff": "a\ufeff"} {
		if got := StripBOM(file); got != want {
			t.Errorf("StripBOM(%q) = %q, want %q", file, got, want)
		}
		if got := StripBOM([]byte(file)); string(got) != want {
			t.Errorf("StripBOM of the bytes %q = %q, want %q", file, got, want)
		}
	}
}
