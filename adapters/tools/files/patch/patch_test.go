package patch

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func wrap(body string) string { return beginPatch + "\n" + body + "\n" + endPatch + "\n" }

func TestParse(t *testing.T) {
	const body = "*** Add File: new one\n+a\n\n+*** End Patch\n\n*** Delete File: old\n" +
		"*** Update File: a\n*** Move to: b\n@@ class A\n@@   def m():\n x\n\n-y\n+z\n*** End of File"
	for name, text := range map[string]string{
		"plain":         wrap(body),
		"CRLF and BOM":  "\ufeff" + strings.ReplaceAll(wrap(body), "\n", "\r\n"),
		"blanks":        "\n  " + beginPatch + " \n" + body + "\n" + endPatch + "  \n\n",
		"here-document": "apply_patch <<'EOF'\n" + wrap(body) + "EOF\n",
		"fence":         "```diff\n" + wrap(body) + "```",
		"two patches":   wrap(strings.Replace(body, deleteFile, endPatch+"\n"+beginPatch+"\n"+deleteFile, 1)),
		"two ends":      wrap(body) + endPatch,
	} {
		files, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want := []File{
			{Action: Add, Path: "new one", Content: "a\n\n*** End Patch\n"},
			{Action: Delete, Path: "old"},
			{Action: Update, Path: "a", MoveTo: "b", Hunks: []Hunk{{
				PatchLine: strings.Count(strings.Split(text, "@@")[0], "\n") + 1,
				Headers:   []string{"class A", "  def m():"},
				Lines:     []Line{{Kept, "x"}, {Kept, ""}, {Removed, "y"}, {Added, "z"}},
				AtEnd:     true,
			}}},
		}
		if !reflect.DeepEqual(files, want) {
			t.Errorf("%s: got %+v", name, files)
		}
	}
}

func TestABrokenPatchNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                             "the patch is empty",
		"--- a\n+++ b\n":                  `line 1 of the patch ("--- a"): the patch must start with`,
		beginPatch + "\n" + endPatch:      "names no file",
		wrap("*** Change File: a"):        "line 2 of the patch (\"*** Change File: a\"): expected *** Update File:",
		wrap("*** Add File:"):             "give the path of a file",
		wrap("*** Add File: a\n+b\nc"):    `line 4 of the patch ("c"): start each line of a new file with +`,
		wrap("*** Update File: a\n-b\nc"): `line 4 of the patch ("c"): start each line of a hunk`,
		wrap("*** Update File: a\n b"):    "line 2 of the patch (\"*** Update File: a\"): this section changes nothing",
		wrap("*** Delete File: a\n-b"):    "line 3",

		wrap("*** Update File: a\n-b\n*** Move to: c"):                 "must come right after",
		wrap("*** Update File: a\n@@ -5,0 +6 @@\n+b"):                  "line numbers mean nothing",
		beginPatch + "\n*** Add File: a\n+*** End Patch":               "line 3 of the patch (\"+*** End Patch\"): the last line must be",
		beginPatch + "\n*** Add File: a\n+b\n" + wrap(deleteFile+" c"): "line 4",
		wrap(strings.Repeat("*** Delete File: a\n", maxFiles+1)):       "may name 500 files",
		wrap(updateFile + " a\n" + strings.Repeat("@@\n+b\n", 2001)):   "may have 2000 hunks",
		wrap(addFile + " a\n" + strings.Repeat("x", maxQuotedBytes+1)): "(a long line)",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestNoStartOfAPatchIsAPatch(t *testing.T) {
	text := wrap("*** Add File: a\n+*** End Patch\n*** Update File: b\n@@\n-x\n *** End Patch\n+y\n*** Delete File: c")
	for end := range len(text) - 1 {
		if _, err := Parse(text[:end]); err == nil {
			t.Errorf("%q was accepted", text[:end])
		}
	}
}

func apply(t *testing.T, content, hunks string, options Options) (Result, error) {
	t.Helper()
	files, err := Parse(wrap("*** Update File: f\n" + hunks))
	if err != nil {
		t.Fatal(err)
	}
	return Apply(content, files[0].Hunks, options)
}

const twoClasses = "class A:\n  def m():\n    x\n    y\nclass B:\n  def m():\n    x\n    y\n"

func TestApply(t *testing.T) {
	inB := "class A:\n  def m():\n    x\n    y\nclass B:\n  def m():\n    z\n    y\n"
	inA := "class A:\n  def m():\n    z\n    y\nclass B:\n  def m():\n    x\n    y\n"
	for _, c := range []struct{ name, content, hunks, want, remark string }{
		{"no first @@", "a\nb\nc\n", " a\n-b\n+B\n c", "a\nB\nc\n", ""},
		{"several headers", twoClasses, "@@ class B:\n@@ def m():\n-    x\n+    z", inB, ""},
		{"start of a header", twoClasses, "@@class B\n-    x\n+    z", inB, ""},
		{"header is not part of a word", "def ab():\n x\ndef a():\n x\n", "@@ def a\n- x", "def ab():\n x\ndef a():\n", ""},
		{"header in two places", twoClasses, "@@ def m():\n-    x\n+    z", inA, "also fits at line 7"},
		{"header as first line", twoClasses, "@@ class B:\n class B:\n   def m():\n-    x\n+    z", inB, ""},
		{"header repeated", "f\na\nb\nc\n", "@@ f\n-a\n@@ f\n-c", "f\nb\n", ""},
		{"wrong header", "a\nb\n", "@@ nothing\n-b", "a\n", "no line for its header"},
		{"unified header", "a\nb\n", "@@ -1,2 +1 @@\n a\n-b", "a\n", ""},
		{"hunk as a signpost", twoClasses, "@@\n class B:\n@@\n-    x\n+    z", inB, ""},
		{"first of two", "x\na\nx\n", "-x\n+y", "y\na\nx\n", "went to line 1 of the old text, but also fits at line 3"},
		{"both of two", "x\na\nx\n", "-x\n+y\n@@\n-x\n+z", "y\na\nz\n", ""},
		{"end of file", "x\na\nx\n", "-x\n+y\n*** End of File", "x\na\ny\n", ""},
		{"near the end of file", "a\nx\n\n", "-x\n+y\n*** End of File", "a\ny\n\n", ""},
		{"out of order", "a\nb\nc\n", "-c\n+C\n@@\n-a\n+A", "A\nb\nC\n", ""},
		{"shared context", "a\nb\nc\n", "-a\n+A\n b\n@@\n b\n-c\n+C", "A\nb\nC\n", ""},
		{"append", "a\n", "@@\n+b\n\n@@\n+c", "a\nb\nc\n", ""},
		{"below a header", "a\nb\n", "@@ a\n+n", "a\nn\nb\n", "right below"},
		{"empty file", "", "+a", "a\n", ""},
		{"all removed", "a", "-a", "", ""},
		{"empty line between hunks", "a\nb\nc\n", "-a\n\n@@\n-c\n", "b\n", ""},
		{"no last newline", "a\nb", "-b\n+c\n+d", "a\nc\nd", ""},
		{"append without last newline", "a\r\nb", "+c", "a\r\nb\r\nc", ""},
		{"mixed endings", "a\r\nb\nc\r\n", "+0\n a\n-b\n+B\n c\n+d", "0\r\na\r\nB\nc\r\nd\r\n", ""},
		{"typography", "“a”  \nb\n", " \"a\"\n-b\n+c", "“a”  \nc\n", "typographic"},
		{"indentation", "\ta\n\tb\n", " a\n-b\n+\tc", "\ta\n\tc\n", "indentation was ignored"},
		{"exact before loose", " a\na\n", "-a", " a\n", ""},
		{"other encoding", "\xe9 \na \n", "-a\n+b", "\xe9 \nb\n", "trailing blanks"},
	} {
		result, err := apply(t, c.content, c.hunks, Options{})
		remarks := strings.Join(result.Remarks, " ")
		if err != nil || result.Text != c.want || !strings.Contains(remarks, c.remark) || (remarks == "") != (c.remark == "") {
			t.Errorf("%s: got %q, %q, %v", c.name, result.Text, remarks, err)
		}
		if _, err := apply(t, c.content, c.hunks, Options{Strict: true}); (err == nil) != (c.remark == "") {
			t.Errorf("%s, strictly: %v", c.name, err)
		}
	}
}

func TestAHunkThatMisses(t *testing.T) {
	for _, c := range []struct{ content, hunks, want string }{
		{
			"zero\none\ntwo\nthree\n", "-zero\n@@\n one\n-2\n three",
			"hunk 2 (line 4 of the patch): its lines were not found. The closest lines start at line 2, but line 3 is not \"2\". " +
				"The file has:\n1→zero\n2→one\n3→two\n4→three",
		},
		{"a\ntotal = 1\n", "-total = 2", "2→total = 1"},
		{"a\n", " a\n-b", `line 2 is not "b"`},
		{"a\n", "-b", "Nothing in the file is like them"},
		{"", "-b", "Nothing in the file is like them"},
		{"a\nb\n", "@@ b\n-a", "They are at line 1, which is above"},
		{" a\n  a\n", "-a", "could belong at lines 1, 2"},
		{"a\na\nb\n", "-b\n@@\n-a", "could belong at lines 1, 2"},
		{"a\na\n", "@@ c\n-a", "no line for its header \"@@ c\", and it could belong at lines 1, 2"},
		{"a\n", "@@ c\n+b", "no line for its header"},
		{"a\nb\n", "-a\n+x\n@@\n-a\n+y", "join the two hunks"},
	} {
		if _, err := apply(t, c.content, c.hunks, Options{Quote: true}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.hunks, err, c.want)
		}
	}
	_, err := apply(t, "key = hidden\n", "-key = 1", Options{})
	if err == nil || strings.Contains(err.Error(), "hidden") {
		t.Errorf("without Quote: %v", err)
	}
}

func TestTooManyHunksForALargeFileAreRefused(t *testing.T) {
	_, err := apply(t, strings.Repeat("a\n", 1<<20), strings.Repeat("@@\n-a\n", 1500)+"+b", Options{})
	if err == nil || !strings.Contains(err.Error(), "may have 1023 hunks") {
		t.Errorf("got %v", err)
	}
}

func TestRandomEditsOfDistinctLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var before, after, hunks strings.Builder
		for i := range 1 + random.IntN(30) {
			line := fmt.Sprintf("line %d\n", i)
			before.WriteString(line)
			switch random.IntN(5) {
			case 0:
				hunks.WriteString("@@\n-" + line)
			case 1:
				hunks.WriteString("@@\n+new\n " + line)
				after.WriteString("new\n" + line)
			case 2:
				hunks.WriteString("@@\n-" + line + "+one\n+two\n")
				after.WriteString("one\ntwo\n")
			default:
				after.WriteString(line)
			}
		}
		result, err := apply(t, before.String(), hunks.String()+"@@\n+end", Options{Strict: true})
		if err != nil || result.Text != after.String()+"end\n" {
			t.Fatalf("%s\ngave %q, %v", hunks.String(), result.Text, err)
		}
	}
}

// Whatever is applied adds and removes just the lines that its hunks mark.
func FuzzPatch(f *testing.F) {
	f.Add("*** Update File: f\n@@ class B\n@@ def m():\n-    x\n+    z\n\n@@\n+end\n*** End of File", twoClasses)
	f.Add("*** Add File: a\n+b\n*** Delete File: c\n*** Update File: d\n*** Move to: e\n-c\n@@\n a\n+b", "a\r\nc")
	f.Fuzz(func(t *testing.T, body, content string) {
		_, _ = Parse(body)
		_, _, _ = FromCommand("apply_patch " + body)
		files, _ := Parse(wrap(body))
		for _, file := range files {
			result, err := Apply(content, file.Hunks, Options{Quote: true})
			if err != nil || !strings.HasSuffix(content, "\n") {
				continue
			}
			want := strings.Count(content, "\n")
			for _, h := range file.Hunks {
				want += len(h.New()) - len(h.Old())
			}
			if got := strings.Count(result.Text, "\n"); got != want {
				t.Errorf("got %d lines, want %d: %q", got, want, result.Text)
			}
		}
	})
}
