package notebook

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

const (
	head = "{\n \"cells\": [\n"
	code = `  {
   "cell_type": "code",
   "execution_count": 7,
   "id": "one",
   "metadata": {"z": 1.50, "a": 1e3},
   "outputs": [{"output_type": "stream", "name": "stdout", "text": "old\n"}],
   "source": [
    "# caf\u00e9 \/\n",
    "x = 1"
   ]
  }`
	prose = `  {
   "attachments": {},
   "cell_type": "markdown",
   "id": "two",
   "metadata": {},
   "source": "Hi"
  }`
	tail   = "\n ],\n \"metadata\": {\"big\": 12345678901234567890123, \"cells\": \"\\u003c\"},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n"
	sample = head + code + ",\n" + prose + tail
)

func parse(t *testing.T, content string) *Notebook {
	t.Helper()
	n, err := Parse([]byte(content))
	if err != nil {
		t.Fatalf("%v in\n%s", err, content)
	}
	return n
}

func equal(t *testing.T, got []byte, want string) {
	t.Helper()
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// styles are ways to save the same notebook.
func styles() map[string]func(string) string {
	return map[string]func(string) string{
		"plain":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\ufeff\r\n" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16":       func(s string) string { return string(text.UTF16LE.Encode([]byte(s))) },
		"tabs": func(s string) (tabbed string) {
			for line := range strings.Lines(s) {
				rest := strings.TrimLeft(line, " ")
				tabbed += strings.Repeat("\t", len(line)-len(rest)) + rest
			}
			return tabbed
		},
		"one line": func(s string) string {
			var b bytes.Buffer
			_ = json.Compact(&b, []byte(s))
			return b.String()
		},
	}
}

func TestEditsKeepTheFilesStyle(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	const oldOutputs = `[{"output_type": "stream", "name": "stdout", "text": "old\n"}]`
	for name, style := range styles() {
		t.Run(name, func(t *testing.T) {
			n := parse(t, style(sample))
			equal(t, n.Replace(0, Code, "# café /\nx = 1"), style(sample))
			equal(t, n.Replace(0, Code, "# café /\na < \"é\"\n"), style(swap(`"x = 1"`, `"a < \"é\"\n"`, ": 7", ": null", oldOutputs, "[]")))
			equal(t, n.Replace(0, Raw, "# café /\nx = 1"), style(swap(`"code"`, `"raw"`, "   \"execution_count\": 7,\n", "", `   "outputs": `+oldOutputs+",\n", "")))
			equal(t, n.Replace(1, Code, "a\nb"), style(swap("   \"attachments\": {},\n", "",
				`"markdown"`, "\"code\",\n   \"execution_count\": null", `"source": "Hi"`, "\"outputs\": [],\n   \"source\": \"a\\nb\"")))
			equal(t, n.Delete(0), style(head+prose+tail))
			equal(t, n.Delete(1), style(head+code+tail))

			added := func(id string) string {
				return "  {\n   \"cell_type\": \"code\",\n   \"execution_count\": null,\n   \"id\": \"" + id + "\",\n   \"metadata\": {},\n   \"outputs\": [],\n" +
					"   \"source\": [\n    \"a\\n\",\n    \"b\"\n   ]\n  }"
			}
			content, id := n.Insert(1, Code, "a\nb")
			equal(t, content, style(head+code+",\n"+added(id)+",\n"+prose+tail))
			content, id = parse(t, style(head+code+tail)).Insert(0, Code, "a\nb")
			equal(t, content, style(head+added(id)+",\n"+code+tail))

			empty := parse(t, style(head+code+tail)).Delete(0)
			equal(t, empty, style("{\n \"cells\": ["+strings.TrimSpace(tail)+"\n"))
			content, id = parse(t, string(empty)).Insert(0, Code, "a\nb")
			equal(t, content, style(head+added(id)+tail))
		})
	}
}

func TestCellsWithoutAnIDGoByTheirPlace(t *testing.T) {
	old := parse(t, `{"nbformat":4,"nbformat_minor":2,"cells":[{"cell_type":"raw","source":""}]}`)
	content, id := old.Insert(1, Raw, "")
	equal(t, append(content, id...), `{"nbformat":4,"nbformat_minor":2,"cells":[{"cell_type":"raw","source":""},{"cell_type":"raw","metadata":{},"source":[]}]}`)

	n := parse(t, head+strings.Join([]string{code, prose, prose, strings.Replace(code, "one", "cell-1", 1)}, ",")+tail)
	for name, want := range map[string]int{"one": 0, "1": 1, "cell-2": 2, "2": 2, "two": -1, "0": -1, "cell-0": -1, "cell-1": -1, "cell-9": -1} {
		if i, err := n.Find(name); (err != nil) != (want < 0) || err == nil && i != want {
			t.Errorf("%s: got %d, %v", name, i, err)
		}
	}
}

func TestABadNotebookIsRefusedWithTheCause(t *testing.T) {
	cells := func(list string) string { return `{"nbformat":4,"cells":[` + list + `]}` }
	for content, want := range map[string]string{
		"\ufeff\n": "empty", "{\n<<<<<<< HEAD\n": "line 2 is not JSON", sample[:40]: "unexpected end", sample + "x": "not JSON", "[]": "no JSON object", "null": "no JSON object",
		"{}": `"nbformat"`, `{"nbformat":3,"worksheets":[]}`: "nbconvert", `{"nbformat":4,"cells":{}}`: `"cells"`, `{"cells":[],"c\u0065lls":[]}`: "twice",
		cells("1"): "index 0 is no JSON object", cells("{}"): `"cell_type"`, cells(`{"cell_type":"raw"}`): `"source"`, cells(`{"cell_type":"raw","source":[1]}`): `"source"`,
		"\xff\xfe{": "UTF-16", strings.Repeat("[", 20000): "depth",
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
	}
}

// decode reads a file with another parser than the one under test.
func decode(t *testing.T, content []byte) (rest map[string]json.RawMessage, cells []json.RawMessage) {
	if err := json.Unmarshal(text.Detect(content).Decode(content), &rest); err != nil || json.Unmarshal(rest["cells"], &cells) != nil {
		t.Fatalf("%v in %s", err, content)
	}
	delete(rest, "cells")
	return rest, cells
}

// checkEdit makes one edit, and checks that it has its effect and no other.
func checkEdit(t *testing.T, before []byte, choice int, source string) (after []byte) {
	n := parse(t, string(before))
	cellType := []string{Code, Markdown, Raw}[choice/3%3]
	restBefore, want := decode(t, before)
	i, written := choice/9%(len(want)+1), true
	switch {
	case choice%3 == 0 || i == len(want):
		after, _ = n.Insert(i, cellType, source)
		equal(t, parse(t, string(after)).Delete(i), string(n.withCells(func(s *container) {
			if len(s.items) == 0 {
				s.close = "[]"
			}
		})))
	case choice%3 == 1:
		after, want = n.Replace(i, cellType, source), slices.Delete(want, i, i+1)
	default:
		after, want, written = n.Delete(i), slices.Delete(want, i, i+1), false
	}
	restAfter, got := decode(t, after)
	if written {
		if c := parse(t, string(after)).cells[i]; c.Source() != source || c.Type != cellType {
			t.Errorf("cell %d is %s", i, got[i])
		}
		got = slices.Delete(got, i, i+1)
	}
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(restAfter, restBefore) {
		t.Fatalf("%s\nbecame\n%s", before, after)
	}
	return after
}

func TestAnEditChangesOnlyItsCell(t *testing.T) {
	pieces := []string{"a", "\n", "\r\n", `"`, `\`, "],", "\u2028", "😀", "\x00", "<"}
	for name, style := range styles() {
		t.Run(name, func(t *testing.T) {
			random, content := rand.New(rand.NewPCG(7, uint64(len(name)))), []byte(style(sample))
			for range 60 {
				source := ""
				for range random.IntN(6) {
					source += pieces[random.IntN(len(pieces))]
				}
				content = checkEdit(t, content, random.IntN(1000), source)
			}
		})
	}
}

func FuzzEdit(f *testing.F) {
	for _, style := range styles() {
		f.Add([]byte(style(sample)), uint8(1), "a\nb")
	}
	f.Add([]byte(` { "cells" : [ ] , "nbformat" : 4 } `), uint8(0), "")
	f.Fuzz(func(t *testing.T, content []byte, choice uint8, source string) {
		if n, err := Parse(content); err == nil {
			n.View()
			checkEdit(t, content, int(choice), strings.ToValidUTF8(source, ""))
		}
	})
}
