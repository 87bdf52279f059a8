package screen

import (
	"slices"
	"strings"
	"testing"
)

// Names come back as they went in, whatever they look like and wherever the output is cut.
func FuzzChanges(f *testing.F) {
	f.Add("a", "b", "tag v1\n\nR100\n", 3)
	f.Add("R100", "M\nD", "", 9)
	f.Fuzz(func(t *testing.T, from, name, tag string, cut int) {
		if from == "" || name == "" || strings.Contains(from+name+tag, "\x00") {
			return
		}
		output := []byte(strings.Join([]string{tag + "\nM", name, "R087", from, name, "C100", name, from, "RR", name, ""}, "\x00"))
		var got []change
		parser := changeParser{each: func(c change) { got = append(got, c) }}
		writer := recordWriter{each: parser.record}
		cut = min(max(cut, 0), len(output))
		_, _ = writer.Write(output[:cut])
		_, _ = writer.Write(output[cut:])
		want := []change{{name: name}, {name: name, from: from, renamed: true}, {name: from, from: name}, {name: name}}
		if !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
