package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestOnlyWhatTheUserMeantIsAttached(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for _, name := range []string{"a.png", "b c.PNG", "it's.png", "at 9\u202fAM.png", "notes.txt"} {
		err := os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o600)
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		typed, pasted string
		want          []string
	}{
		{"see @a.png, @a.png and (@~/it's.png)", "", []string{"a.png", "it's.png"}},
		{`@"b c.PNG" or @b\ c.PNG`, "", []string{"b c.PNG"}},
		{"delete DIR/a.png, me@a.png and @none.png", "", nil},
		{"'DIR/b c.PNG' ", "", []string{"b c.PNG"}},
		{"why?", "DIR/a.png", []string{"a.png"}},
		{"", `'DIR/b c.PNG' DIR/notes.txt 'DIR/it'\''s.png' `, []string{"b c.PNG", "it's.png"}},
		{"", `"DIR/b c.PNG" ~/a.png`, []string{"b c.PNG", "a.png"}},
		{"", "DIR/at\\ 9\u202fAM.png", []string{"at 9\u202fAM.png"}},
		{"", "DIR/b c.PNG\r\n\r\nDIR/a.png\r\n", []string{"b c.PNG", "a.png"}},
		{"", "file://DIR/b%20c.PNG\nfile://localhostDIR/a.png", []string{"b c.PNG", "a.png"}},
		{"", "error: cannot open DIR/a.png", nil},
		{"", "saved to\nDIR/a.png\n", nil},
		{"", "curl -F file=x @DIR/a.png", nil},
		{`@b\ c.PNG `, strings.Repeat("loading @a.png\n", 50), []string{"b c.PNG"}},
		{"!rm ", "DIR/a.png", nil},
		{"!echo @a.png", "", nil},
	} {
		m := unconnected(t)
		m.session.Cwd = dir
		m.composer.Insert(strings.ReplaceAll(test.typed, "DIR", dir))
		m.Update(tea.PasteMsg{Content: strings.ReplaceAll(test.pasted, "DIR", dir)})
		var got []string
		for _, image := range m.composer.attached {
			name := filepath.Base(image.path)
			got = append(got, name)
			if !strings.Contains(m.View().Content, "attaches "+name[:2]) {
				t.Errorf("%s is not shown in:\n%s", name, m.View().Content)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("typed %q and pasted %q: got %q, want %q", test.typed, test.pasted, got, test.want)
		}
	}
}

func FuzzMentionsKeepTheirPaths(f *testing.F) {
	f.Add(`/a b/it's "c" \ @d`)
	f.Fuzz(func(t *testing.T, name string) {
		mentionedImages(name)
		if strings.Contains(name, "\n") {
			return
		}
		path := name + ".png"
		got := mentionedImages("see " + mentionOf(path) + " now")
		if !slices.Equal(got, []string{path}) {
			t.Errorf("got %q, want %q", got, path)
		}
	})
}
