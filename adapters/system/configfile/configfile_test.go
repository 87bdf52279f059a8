package configfile

import (
	"strings"
	"testing"
)

type sample struct {
	Name  string   `yaml:"name"`
	Items []string `yaml:"items"`
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	for path, text := range map[string]string{
		"a.yaml": "\ufeff\r\nname: x\r\n\r\nitems: [a]\r\n",
		"a.json": "\ufeff{\r\n\t\"name\": \"x\",\r\n\t\"items\": [\"a\"]\r\n}",
	} {
		var got sample
		root, err := Read(path, []byte(text), &got)
		if err != nil || got.Name != "x" || len(got.Items) != 1 || Line(root, "name") != 2 {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
}

func TestAnErrorNamesItsLine(t *testing.T) {
	for _, text := range []string{"name: x\nitems: {a: b}\n", "name: x\nitems: \"a\n"} {
		if _, err := Read("a.yaml", []byte(text), new(sample)); err == nil || !strings.Contains(err.Error(), "a.yaml:2") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"name: x\nitems: [a]", `{"name":"x","items":["a",{"b":[1.5e3,null]}]}`, "a: &a [*a]", "\xff\xfe{\x00}\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, path := range []string{"a.yaml", "a.json"} {
			if _, err := Read(path, data, new(sample)); err != nil && !strings.Contains(err.Error(), path) {
				t.Errorf("the error does not name the file: %v", err)
			}
		}
	})
}
