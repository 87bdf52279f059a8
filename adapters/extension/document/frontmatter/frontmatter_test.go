package frontmatter

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// broken makes front matter invalid YAML.
const broken = "name: a: b\n"

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = "---\nModel: é\n---\n\n  Body\n---\nmore\n"
	crlf := []byte(strings.ReplaceAll(clean, "\n", "\r\n"))
	for _, file := range [][]byte{
		[]byte(clean), crlf, text.UTF8BOM.Encode(crlf), text.UTF16LE.Encode(crlf), text.UTF16BE.Encode(crlf),
		[]byte("\n \n" + clean), []byte(strings.Replace(clean, "---\n", "--- \t\n", 2)), []byte(strings.ReplaceAll(clean, "\n", "\r")),
	} {
		if fields, body := Parse(file); fields.String("mODEL") != "é" || body != "  Body\n---\nmore\n" {
			t.Errorf("%q: got %q and %q", file, fields.String("model"), body)
		}
	}
}

func TestBody(t *testing.T) {
	for _, file := range []string{"", "\n# Title\n", "---\nname: never closed\n", "---\nJust prose.\n---\nMore", "----\nname: a\n----\n", "a\n---\nname: a\n---\n"} {
		if fields, body := Parse([]byte(file), "name"); body != file || fields.Has("name") {
			t.Errorf("%q: got %q", file, body)
		}
	}
	for file, want := range map[string]string{"---\n---\nBody": "Body", "---\nname: a\n---": "", "---\nother: a: b\n---\nBody": "Body"} {
		if _, body := Parse([]byte(file), "name"); body != want {
			t.Errorf("%q: got %q", file, body)
		}
	}
}

func TestDescriptionRunsOn(t *testing.T) {
	const description = "Use it to review. Examples:\n\n<example>\nContext: a change\nuser: \"Look\"\n</example>"
	fields, body := Parse([]byte("---\ndescription: "+description+"\nMODEL: opus\ncolor: red\ntools: Read, Grep\nx: y\n---\nBody"), "description", "model", "tools")
	got := []string{fields.String("description"), fields.String("model"), fields.String("tools"), body}
	if !slices.Equal(got, []string{description, "opus", "Read, Grep", "Body"}) || fields.Has("user") {
		t.Errorf("got %q", got)
	}
}

// each reads a value among valid YAML and among invalid.
func each(value string, check func(Fields)) {
	for _, before := range []string{"", broken} {
		fields, _ := Parse([]byte("---\n"+before+"v: "+value+"\nlast: x\n---\n"), "name", "v")
		check(fields)
	}
}

func TestString(t *testing.T) {
	for value, want := range map[string]string{
		"[name]": "[name]", "[a, b|c]": "[a, b|c]", "[a] [b]": "[a] [b]", "{{name}}": "{{name}}", "<file>": "<file>",
		"1.10": "1.10", "": "", "~": "", `"a\tb" # why`: "a\tb", ">\n  a\n  b": "a b", "|\n  a: b\n  c": "a: b\nc", `"C:\dir"`: `C:\dir`,
	} {
		each(value, func(f Fields) {
			if got := f.String("v"); got != want || !f.Has("v") {
				t.Errorf("%q: got %q", value, got)
			}
		})
	}
}

func TestBoolAndInt(t *testing.T) {
	type both struct {
		b bool
		n int
	}
	for value, want := range map[string]both{`"true"`: {true, 0}, "Yes": {true, 0}, "false": {}, "1": {true, 1}, "'12'": {false, 12}, "99999999999999999999": {}} {
		each(value, func(f Fields) {
			if got := (both{f.Bool("v"), f.Int("v")}); got != want {
				t.Errorf("%q: got %v", value, got)
			}
		})
	}
}

func TestList(t *testing.T) {
	for value, want := range map[string][]string{
		"":                            nil,
		"Read, Bash(a, b),,":          {"Read", "Bash(a, b)"},
		"[Read, Bash(a, b), 'c, d']":  {"Read", "Bash(a, b)", "c, d"},
		"src/*.{c,h}, [a,b]x":         {"src/*.{c,h}", "[a,b]x"},
		"[a]*.[ch]":                   {"[a]*.[ch]"},
		`"a", "b"`:                    {"a", "b"},
		"[*.go, '*.md']":              {"*.go", "*.md"},
		"\n- a, b\n- 2":               {"a, b", "2"},
		"\n  - **/*.go # c\n  - 'a*'": {"**/*.go", "a*"},
		"[&x a, *x]":                  {"a", "a"},
	} {
		each(value, func(f Fields) {
			if got := f.List("v"); !slices.Equal(got, want) {
				t.Errorf("%q: got %q", value, got)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, head := range []string{"v: [a, {b: c}]\n", broken + "v:\n - *a\n", "v: &a [*a]\n"} {
		f.Add([]byte("---\n" + head + "---\nBody"))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		fields, body := Parse(file, "name", "v")
		if !utf8.ValidString(body) || strings.Contains(body, "\r") || !strings.HasSuffix(Decode(file), body) {
			t.Errorf("the body is %q", body)
		}
		if slices.Contains(fields.List("v"), "") || !fields.Has("v") && fields.String("v") != "" {
			t.Errorf("got %q", fields.List("v"))
		}
	})
}
