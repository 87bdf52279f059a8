package tool

import "testing"

func TestEffects(t *testing.T) {
	read := func(path string) Effects { return Effects{Reads: []string{path}} }
	write := func(path string) Effects { return Effects{Writes: []string{path}} }
	command, look := Effects{Script: &Script{Invocations: []Invocation{{}}}}, Effects{Script: &Script{Invocations: []Invocation{{ReadOnly: true}}}}
	for _, c := range []struct {
		a, b     Effects
		conflict bool
	}{
		{read("/a"), read("/a"), false}, {read("/a"), write("/a"), true}, {write("/a"), write("/a"), true},
		{read("/a"), write("/a/b"), true}, {read("/a"), write("/a-old"), false}, {read("/"), write("/a"), true},
		{command, command, true}, {command, read("/a"), true}, {command, look, true}, {command, Effects{}, false},
		{look, look, false}, {look, read("/a"), false}, {look, write("/a"), true},
	} {
		if c.a.Conflicts(c.b) != c.conflict || c.b.Conflicts(c.a) != c.conflict {
			t.Errorf("%+v", c)
		}
	}
	if !read("/a").Harmless() || write("/a").Harmless() || look.Harmless() {
		t.Error("only reads are harmless")
	}
}
