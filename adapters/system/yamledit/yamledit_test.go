package yamledit

import (
	"bytes"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// edit sets the path, whose elements are parted by spaces, to a value in YAML, or unsets it for "".
func edit(file []byte, path, value string) ([]byte, error) {
	if value == "" {
		return Unset(file, strings.Fields(path))
	}
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(value), &node); err != nil {
		return nil, err
	}
	return Set(file, strings.Fields(path), &node)
}

var cases = []struct{ before, path, value, after string }{
	{"# top\n\né:   1   # why\nb: 2\n", "É", "3", "# top\n\né: 3 # why\nb: 2\n"},
	{"a: 'it''s' # c\n", "a", "x", "a: 'x' # c\n"},
	{"a: \"q\\\" #\" # c\n", "a", "5", "a: 5 # c\n"},
	{"a: x\n", "a", `"true"`, "a: \"true\"\n"},
	{"a: x # c\n", "a", "|\n l1\n l2\n", "a: \"l1\\nl2\\n\" # c\n"},
	{"a: one\n  two # c\nb: 1\n", "a", "x", "a: x # c\nb: 1\n"},
	{"a:  # c\nb: 1\n", "a", "x", "a: x # c\nb: 1\n"},
	{"a: >- # c\n  one\n\n  # two\n\nb: 1\n", "a", "x", "a: x # c\nb: 1\n"},
	{"a: [ 1,2 ]\n", "a", "- 1\n- 2", "a: [ 1,2 ]\n"},
	{"a: [1, [2], b: c, ] # c\n", "a", "- x\n- y", "a: [x, y] # c\n"},
	{"a: 1 # c\nb: 2\n", "a", "- x", "a: # c\n  - x\nb: 2\n"},
	{"a: # c\n- x # 1\n# about y\n- 'y' # 2\n- z\n\nb: 1\n", "a", "[w, y, v]", "a: # c\n  - w\n  # about y\n  - 'y' # 2\n  - v\n\nb: 1\n"},
	{"a: # c\n  - k: 1\n    l: 2\n  # d\n  -\nb: 1\n", "a", "[]", "a: [] # c\n# d\nb: 1\n"},
	{"a:\n    k: 1\n", "a", "l: 2", "a:\n    l: 2\n"},
	{"a: &x 1\nb: *x\n", "b", "2", "a: &x 1\nb: 2\n"},
	{"Permission.Mode: plan\n", "permission mode", "ask", "Permission.Mode: ask\n"},
	{"p:\n  a: 1\np.b: 2\n", "p b", "3", "p:\n  a: 1\np.b: 3\n"},
	{"p.a: 1\n", "p b", "2", "p.a: 1\np.b: 2\n"},
	{"m:\n  o/g-4.1:\n    w: 1\n", "m o/g-4.1 w", "2", "m:\n  o/g-4.1:\n    w: 2\n"},
	{"m:\n    o/g-4.1:\n        w: 1\n        # c\n\n# d\nz: 1\n", "m o/g-4 w", "2", "m:\n    o/g-4.1:\n        w: 1\n        # c\n    o/g-4:\n        w: 2\n\n# d\nz: 1\n"},
	{"p: # c\nz: 1\n", "p a", "1", "p: # c\n  a: 1\nz: 1\n"},
	{"# only\n", "p a", "1", "# only\np:\n  a: 1\n"},
	{"---\n", "a", "1", "---\na: 1\n"},
	{"a: |+\n  x\n\nz: 1\n", "z", "", "a: |+\n  x\n\n"},
	{"p:\n  a: |+\n    x\n\nz: 1\n", "p b", "1", "p:\n  a: |+\n    x\n\n  b: 1\nz: 1\n"},
	{"p: {a: 1, b} # c\n", "p b", "x, y", "p: {a: 1, b: 'x, y'} # c\n"},
	{"p: { a: 1 }\n", "p b c", "2", "p: {a: 1, b: {c: 2}}\n"},
	{"{}\n", "a", "1", "{a: 1}\n"},
	{"p: {a: 1, b: 2}\n", "p a", "", "p: {b: 2}\n"},
	{"p: {a: 1, b: 2}\n", "p b", "", "p: {a: 1}\n"},
	{"p: {\n  a: 1, # c\n  b: 2\n}\n", "p b", "", "p: {a: 1, # c\n}\n"},
	{"# c\na: 1\n\nb: 2 # d\n", "b", "", "# c\na: 1\n\n# d\n"},
	{"z: 1\np:\n  q:\n    # c\n    a:\n      - 1\n", "p q a", "", "z: 1\n# c\n"},
	{"a: 1\n", "a b", "", "a: 1\n"},
	{"# c\na: 1 # d\n", "a", "", "# c\n# d\n"},
	{"a: &x {k: 1}\nb:\n  <<: *x\nz: 1\n", "z", "2", "a: &x {k: 1}\nb:\n  <<: *x\nz: 2\n"},
	{"a: >\n  x\n    y\nz: 1\n", "z", "2", "a: |\n  x\n    y\nz: 2\n"},
	{"z: 1\na: # c\n  [1]\n", "z", "2", "z: 2\n# c\na: [1]\n"},
}

func TestEdits(t *testing.T) {
	crlf := func(s string) []byte { return []byte(strings.ReplaceAll(s, "\n", "\r\n")) }
	for name, save := range map[string]func(string) []byte{
		"clean":   func(s string) []byte { return []byte(s) },
		"Windows": func(s string) []byte { return text.UTF8BOM.Encode(crlf(s)) },
		"UTF-16":  func(s string) []byte { return text.UTF16LE.Encode(crlf(s)) },
		"CR":      func(s string) []byte { return []byte(strings.ReplaceAll(s, "\n", "\r")) },
		"Latin-1": func(s string) []byte { return []byte("# caf\xe9\n" + s) },
	} {
		for _, c := range cases {
			if got, err := edit(save(c.before), c.path, c.value); err != nil || !bytes.Equal(got, save(c.after)) {
				t.Errorf("%s: %q with %s = %q:\n got %q, %v\nwant %q", name, c.before, c.path, c.value, got, err, save(c.after))
			}
		}
	}
}

func TestEndOfFile(t *testing.T) {
	for _, c := range [][4]string{
		{"", "a", "1", "a: 1\n"}, {"a: 1\n", "a", "", ""}, {"# c", "a", "1", "# c\na: 1\n"}, {"a: 1", "a", "2", "a: 2\n"},
		{"a: 1", "b", "2", "a: 1\nb: 2\n"}, {"a: 1\r\nb: 2", "b", "", "a: 1\r\n"}, {"a: |\n  x\nb: 2", "b", "", "a: |\n  x\n"},
	} {
		if got, err := edit([]byte(c[0]), c[1], c[2]); err != nil || string(got) != c[3] {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][4]string{
		{"a: &x 1\nb: *x\n", "a", "2", "anchors"},
		{"a: &x {k: 1}\nb: *x\n", "a k", "2", "anchors"},
		{"a: &x {k: 1}\nb: *x\n", "b k", "", "alias"},
		{"a: &x {k: {l: 1}}\nb:\n  <<: *x\n", "b k m", "2", "merge"},
		{"a: &x [*x]\n", "b", "1", "hold themselves"},
		{"a: 1\n---\nb: 2\n", "a", "2", "several documents"},
		{"p.a: 1\nP:\n  a: 2\n", "p a", "3", "lines 1 and 3"},
		{"a: 1\n", "a b", "2", "line 1 has a value"},
		{"a: [\n  # c\n]\n", "b", "1", "lose a comment"},
		{"a: [\n", "a", "1", "not valid YAML"},
		{"- a\n", "a", "1", "name: value"},
		{"a: 1\n", "", "1", "empty"},
		{"a: 1\n", "a", "# nothing", "no value"},
	} {
		if got, err := edit([]byte(c[0]), c[1], c[2]); got != nil || err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

func FuzzEdit(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(c.before), c.path, c.value)
	}
	f.Fuzz(func(t *testing.T, file []byte, path, value string) {
		before := bytes.Clone(file)
		once, err := edit(file, path, value)
		if !bytes.Equal(file, before) {
			t.Fatal("the caller's bytes were changed")
		}
		if err != nil {
			return
		}
		if twice, err := edit(once, path, value); err != nil || !bytes.Equal(once, twice) {
			t.Errorf("first %q, then %q, %v", once, twice, err)
		}
	})
}
