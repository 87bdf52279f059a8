package batch

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestAFileIsReadAsPeopleSaveIt(t *testing.T) {
	const text = "\r\n" + `{"id": "a", "prompt": "p", "dir": "../x"}` + "\r\n  \r\n" + `{"id": "b", "prompt": "p", "repo": "y.git"}` + "\r\n" +
		`{"id": "c", "prompt": "p", "repo": "git@host:z.git", "ref": "v1", "verify": "make"}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		tasks, err := parse(strings.NewReader(saved), "/home/me")
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintln(len(tasks), tasks[0].Dir, tasks[1].Repo, tasks[2].Repo, tasks[2].line)
		if want := "3 /home/x /home/me/y.git git@host:z.git 5\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

var badLines = map[string]string{
	`{"id": "../up", "prompt": "p", "dir": "."}`:                         "id must",
	`{"id": "a/b", "prompt": "p", "dir": "."}`:                           "id must",
	`{"id": ".batch", "prompt": "p", "dir": "."}`:                        "id must",
	`{"prompt": "p", "dir": "."}`:                                        "id must",
	`{"id": 7, "prompt": "p", "dir": "."}`:                               "id must be a string",
	`{"id": "FIRST", "prompt": "p", "dir": "."}`:                         "line 1 has the id",
	`{"id": "a", "prompt": " ", "dir": "."}`:                             "prompt must",
	`{"id": "a", "prompt": "p"}`:                                         "either dir or repo",
	`{"id": "a", "prompt": "p", "dir": ".", "repo": "."}`:                "either dir or repo",
	`{"id": "a", "prompt": "p", "dir": ".", "verfy": "x"}`:               `unknown field "verfy"`,
	`{"id": "a", "prompt": "p", "dir": ".", "verify": " "}`:              "verify must",
	`{"id": "a", "prompt": "p", "repo": "--upload-pack=touch x"}`:        "cannot start with '-'",
	`{"id": "a", "prompt": "p", "repo": "r", "ref": "--orphan"}`:         "ref must",
	`{"id": "a", "prompt": "p", "repo": "r", "ref": "a:refs/heads/b"}`:   "ref must",
	`{"id": "a", "prompt": "p", "repo": "r\n"}`:                          "control character",
	`{"id": "a", "prompt": "p", "repo": "https://u:SECRET/x@host/r"}`:    "%2F",
	`{"id": "a", "prompt": "p", "repo": "https://host/r?token=SECRET"}`:  "no address",
	`{"id": "a", "prompt": "p", "repo": "ssh://u:SECRET@host/r"}`:        "password",
	`{"id": "a", "prompt": "p", "repo": "u:SECRET@host/r"}`:              "password",
	`{"id": "a", "prompt": "p", "repo": "https::https://SECRET@host/r"}`: "password",
	`{"id": "a", "prompt": "p", "dir": "https://u:SECRET@host/r"}`:       "as repo",
	`{"id": "a", "prompt": "p", "dir": "."},`:                            "more follows",
	`[{"id": "a"}]`: "no JSON object",
	`{"id": "a",`:   "one JSON object",
	"{\"id\": \"a\", \"prompt\": \"caf\xe9\", \"dir\": \".\"}": "UTF-8",
}

func TestABadLineIsRefusedWithItsNumber(t *testing.T) {
	check := func(line, want string) {
		_, err := parse(strings.NewReader(`{"id": "first", "prompt": "p", "dir": "."}`+"\n\n"+line+"\n"), "/")
		message := fmt.Sprint(err)
		if !strings.HasPrefix(message, "line 3: ") || !strings.Contains(message, want) || strings.Contains(message, "SECRET") {
			t.Errorf("%.100s: got %v, want %q", line, err, want)
		}
	}
	for line, want := range badLines {
		check(line, want)
	}
	check(strings.Repeat("x", 2*maxLineBytes), "1 MiB")
}

func TestALoginIsNoPartOfATask(t *testing.T) {
	read := func(repo string) Task {
		task, err := parseLine([]byte(`{"id": "a", "prompt": "p", "repo": "`+repo+`"}`), "/")
		if err != nil {
			t.Fatal(err)
		}
		return task
	}
	plain := read("https://host/r.git")
	for _, repo := range []string{"https://u:SEC%2FRET@host/r.git", "HTTPS://SECRET@host/r.git"} {
		task := read(repo)
		encoded, _ := json.Marshal(task)
		if !task.HasLogin() || strings.Contains(string(encoded), "SEC") || task.fingerprint() != plain.fingerprint() {
			t.Errorf("%s became %s", repo, encoded)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"id": "a", "prompt": "p", "repo": "https://u:p@host/r", "ref": "main"}`)
	for line := range badLines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tasks, _ := parse(strings.NewReader(text), "/work")
		for _, task := range tasks {
			if filepath.Dir(filepath.Join("/out", task.ID)) != "/out" || strings.HasPrefix(task.Repo, "-") || strings.HasPrefix(task.Ref, "-") {
				t.Errorf("accepted %+v", task)
			}
		}
	})
}
