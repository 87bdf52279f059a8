package fragment

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCharactersCutInTwo(t *testing.T) {
	for want, pieces := range map[string][]string{
		"a🙂b":           {`"a\ud83d"`, `"\uDE42b"`},
		"🙂":             {"\"\xf0\"", "\"\x9f\x99\"", `""`, "\"\x82\""},
		"\ufffdé":       {`"\ud83d\u00e9"`},
		"\ufffdx":       {"\"\xff\"", `"x"`},
		"\ufffd\\ud83d": {`"\ufffd\\ud83d"`},
		"":              {`null`, `7`, `{}`},
	} {
		var text Text
		for _, piece := range pieces {
			value, _ := Parse(piece)
			if added := text.AddJSON(value, new(Budget)); !utf8.ValidString(added) {
				t.Errorf("%q gave %q", piece, added)
			}
		}
		if text.String() != want {
			t.Errorf("%q gave %q, want %q", pieces, text.String(), want)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	if _, ok := Parse(strings.Repeat("[", MaxReply)); ok {
		t.Error("accepted")
	}
}

func FuzzRunes(f *testing.F) {
	f.Add(`"a\n\ud83d\ude42\u0000é"`)
	f.Fuzz(func(t *testing.T, data string) {
		value, ok := Parse(data)
		var want string
		if !ok || json.Unmarshal([]byte(data), &want) != nil {
			return
		}
		var runes RuneDecoder
		if got := runes.Next(value); !strings.HasPrefix(want, got) || runes.held == "" && got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
