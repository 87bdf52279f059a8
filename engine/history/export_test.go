package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
)

type shelf map[string]*blob

type blob struct {
	bytes.Buffer
	open bool
}

func (b *blob) Close() error { b.open = false; return nil }

func (s shelf) Remove(id string) { delete(s, id) }

func (s shelf) Create() (string, io.WriteCloser, error) {
	id := uuid.NewString()
	s[id] = &blob{open: true}
	return id, s[id], nil
}

func (s shelf) Open(id string) (io.ReadCloser, error) {
	if s[id] == nil {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(s[id].Bytes())), nil
}

func (s shelf) put(data string) string {
	id, _, _ := s.Create()
	s[id].WriteString(data)
	return id
}

// sample exports a session with an image, an empty saved output and a saved file.
func sample(t testing.TB, image string) (file string, history []api.Event) {
	blobs := shelf{}
	images, output := []api.Image{{Blob: blobs.put(image)}}, blobs.put("")
	for i, p := range []api.Payload{
		api.SessionCreated{Cwd: "/w"}, api.UserMessage{Text: "é\u2028<", Images: images},
		api.FileSaved{FileChange: api.FileChange{Blob: blobs.put("private")}},
		api.ToolFinished{Content: "see " + output, Blobs: []string{output, "missing"}, Images: images},
	} {
		e, _ := api.NewEvent("s", "", p)
		e.Seq = uint64(i + 1)
		history = append(history, e)
	}
	var out strings.Builder
	err := Export(&out, api.Session{Name: "mine"}, func(yield func(api.Event, error) bool) {
		_ = slices.ContainsFunc(history, func(e api.Event) bool { return !yield(e, nil) })
	}, blobs)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), history
}

// load imports a file, and checks that a refusal is a clear one and leaves no blob.
func load(t *testing.T, file string) (events []api.Event, blobs shelf, err error) {
	blobs = shelf{}
	r, err := OpenExport(strings.NewReader(file), blobs)
	if err == nil {
		r.Events(func(e api.Event, failed error) bool { events, err = append(events, e), failed; return true })
		if err != nil {
			r.Discard()
		}
	}
	if err != nil && (api.CodeOf(err) != api.CodeInvalidParams || len(blobs) > 0) {
		t.Fatalf("%v; %d blobs are left", err, len(blobs))
	}
	return events, blobs, err
}

func TestRoundTrip(t *testing.T) {
	for image, respell := range map[string]func(string) string{
		strings.Repeat("\xff", chunkBytes) + "end": strings.Clone,
		"BOM, CRLF and blank lines":                func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n\r\n") },
		"no final newline":                         strings.TrimSpace,
	} {
		file, want := sample(t, image)
		got, blobs, err := load(t, respell(file))
		if err != nil || len(got) != len(want) || len(blobs) != 2 {
			t.Fatalf("%.30q: %d events, %d blobs, %v", image, len(got), len(blobs), err)
		}
		before, _ := want[3].Payload()
		after, _ := got[3].Payload()
		old, renamed := api.Blobs(before), api.Blobs(after)
		if b := blobs[renamed[0]]; b.String() != image || b.open || blobs[renamed[1]].Len() != 0 {
			t.Errorf("%.30q: the blobs differ", image)
		}
		rename := strings.NewReplacer(old[0], renamed[0], old[1], renamed[1])
		for i := range want {
			if string(got[i].Encode()) != rename.Replace(string(want[i].Encode())) {
				t.Errorf("%s\nwant %s", got[i].Encode(), want[i].Encode())
			}
		}
	}
}

func TestAnyDamageIsRefused(t *testing.T) {
	file, _ := sample(t, "image")
	lines := slices.Collect(strings.Lines(file))
	damaged := []string{file + file, file + "x", "{}\n", strings.Replace(file, `"version":1`, `"version":2`, 1)}
	for i := range len(file) - 1 {
		damaged = append(damaged, file[:i], file[:i]+string([]byte{file[i] ^ 2})+file[i+1:])
	}
	for i := range lines {
		damaged = append(damaged, strings.Join(slices.Concat(lines[:i], lines[i+1:]), ""), strings.Join(slices.Concat(lines[:i+1], lines[i:]), ""))
	}
	for _, text := range damaged {
		if _, _, err := load(t, text); err == nil {
			t.Fatalf("imported:\n%s", text)
		}
	}
}

// signed makes an export with a right checksum, as anyone can.
func signed(body string) string {
	body = `{"type":"luc.export","version":1,"session":{}}` + "\n" + body
	return fmt.Sprintf("%s\n{\"type\":%q,\"sha256\":\"%x\"}", body, typeTrailer, sha256.Sum256([]byte(strings.ReplaceAll(body, "\n", ""))))
}

func TestAForeignExportIsRefused(t *testing.T) {
	for body, want := range map[string]string{
		`{"seq":2,"type":"note","data":{}}`:          "event 1 is missing",
		`{"seq":1,"type":"message.delta","data":{}}`: "does not know the event type",
		`{"seq":1,"type":"note","data":{"text":1}}`:  "event 1 (note)",
		`{"type":"luc.export.blob","blob":"../x"}`:   "is no blob id",
	} {
		if _, _, err := load(t, signed(body)); err == nil || !strings.Contains(err.Error(), "line 2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestALargeFileThatIsNoExportIsNotReadToItsEnd(t *testing.T) {
	file := strings.NewReader(strings.Repeat("x", 8<<20))
	if _, err := OpenExport(file, nil); err == nil || !strings.Contains(err.Error(), "not a luc export") || file.Len() == 0 {
		t.Errorf("got %v with %d bytes left", err, file.Len())
	}
}

func FuzzImport(f *testing.F) {
	file, _ := sample(f, "image")
	f.Add(file[strings.Index(file, "\n")+1 : strings.LastIndex(file, "\n{")])
	f.Add(`{"seq":1,"type":"note","time":"2026-01-01T00:00:00+24:00","data":{}}`)
	f.Add("{\"seq\":1,\"type\":\"note\",\"data\":{\"text\":\"\xff\"}}")
	f.Add(`{"seq":1,"type":"note"}`)
	f.Fuzz(func(t *testing.T, body string) {
		events, _, err := load(t, signed(body))
		for i, e := range events {
			if text := e.Encode(); err == nil && (e.Seq != uint64(i+1) || !json.Valid(text) || !utf8.Valid(text) || e.Data[0] != '{' || text[2] != 's') {
				t.Fatalf("would store %q", text)
			}
		}
	})
}
