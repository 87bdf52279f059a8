package render

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestACutNeverSplitsACharacter(t *testing.T) {
	const text = "aé€😀z"
	for limit := -1; limit <= len(text)+1; limit++ {
		start, end := Prefix(text, limit), Suffix(text, limit)
		if !strings.HasPrefix(text, start) || !strings.HasSuffix(text, end) {
			t.Errorf("at %d bytes: got %q and %q", limit, start, end)
		}
		for _, part := range []string{start, end} {
			if !utf8.ValidString(part) || len(part) > max(limit, 0) || len(part) <= min(limit, len(text))-utf8.UTFMax {
				t.Errorf("at %d bytes: got %q", limit, part)
			}
		}
	}
}
