package confine

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzSpec(f *testing.F) {
	f.Add("/a \"b\"\n\x00\xff\\", "", 9)
	f.Fuzz(func(t *testing.T, path, source string, abi int) {
		_, _ = Decode(path)
		want := Spec{Namespaces: true, Landlock: abi, Layers: []Layer{{Write, path, source}, {Hide, source, path}}}
		got, err := Decode(want.Encode())
		if err != nil || !reflect.DeepEqual(got, want) || strings.Contains(want.Encode(), "\x00") {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
