package transcript_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/transcript"
	"github.com/luc-harness/luc/adapters/transcript/internal/transcripttest"
	"github.com/luc-harness/luc/engine/tool"
)

type entry = transcript.Entry

func sessionOf(entries ...entry) transcript.Session {
	return transcript.Session{Read: func(_ context.Context, visit func(entry) error) (transcript.Findings, error) {
		for _, e := range entries {
			if err := visit(e); err != nil {
				return transcript.Findings{}, err
			}
		}
		return transcript.Findings{}, nil
	}}
}

func TestAResultMayComeBeforeTheLastCallOfItsReply(t *testing.T) {
	call := func(id string) entry { return entry{Kind: transcript.Call, ReplyID: "m", CallID: id, Tool: id} }
	result := func(id string) entry { return entry{Kind: transcript.Result, CallID: id, Text: id} }
	s := sessionOf(entry{Text: "go"}, call("a"), call("b"), result("a"), call("c"), result("b"), result("x"))
	transcripttest.Want(t, s,
		"user: go", "reply: a{} b{} c{}", "a ok 0: a", "b ok 0: b", "note: x",
		"c interrupted 0: This call has no recorded result. It may or may not have run.", "end interrupted")
}

func TestOutlineHasNoSecretAndNoFutureTime(t *testing.T) {
	prompt := strings.Repeat("x", 190) + transcripttest.Secret
	s := sessionOf(entry{Text: prompt, Time: time.Now().AddDate(1, 0, 0)})
	outline, err := s.Outline(t.Context(), tool.NewSecrets(transcripttest.Secret))
	if err != nil || strings.Contains(outline.Source.Title, "fake") || outline.Source.UpdatedAt.After(time.Now()) {
		t.Errorf("%+v, %v", outline, err)
	}
}

func TestAnEndlessReplyIsNotHeldWhole(t *testing.T) {
	parts := slices.Repeat([]entry{{Kind: transcript.Text, Text: strings.Repeat("x", 1<<20)}}, 12)
	size := 0
	for event, err := range sessionOf(parts...).Events(t.Context(), transcript.Target{}) {
		if err != nil {
			t.Fatal(err)
		}
		if event.Type == "message.assistant" {
			size += len(event.Data)
		}
		if len(event.Data) > 10<<20 {
			t.Errorf("an event has %d bytes", len(event.Data))
		}
	}
	if size < 12<<20 {
		t.Errorf("the replies have only %d bytes", size)
	}
}

func TestADamagedLineCostsOnlyItself(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	transcripttest.Write(t, path,
		"\ufeff{\"n\":1}\r", "", `{"n":2,"cut`, `{"n":3,"cut{"n":4}`, `{"n":5,"deep":`+strings.Repeat("[", 600)+strings.Repeat("]", 600)+"}",
		`{"n":6,"long":"`+strings.Repeat("x", 64<<20)+`"}`, `{"n":7}`, `{"n":8`)
	var got []int64
	damage, err := transcript.File{Path: path, Start: `{"n":`}.Each(t.Context(), nil, func(line transcript.Line) error {
		if line.Object.Exists() {
			got = append(got, line.Object.Get("n").Int())
		}
		return nil
	})
	if err != nil || !slices.Equal(got, []int64{1, 4, 7}) || len(damage) != 1 || !strings.HasPrefix(damage[0], "lines 3, 4, 5, 6, 8 of") {
		t.Errorf("%v, %q, %v", got, damage, err)
	}
}

// FuzzEvents takes each byte for an entry: any order of them must give a sound history.
func FuzzEvents(f *testing.F) {
	f.Add([]byte{0, 5, 0x15, 6, 5, 7, 0x16, 1, 8, 9, 3, 11, 2, 4, 10})
	texts := []string{"", "a\xff", transcripttest.Secret, `{"a":"\ud800"}`}
	f.Fuzz(func(t *testing.T, script []byte) {
		var entries []entry
		for _, b := range script {
			id := []string{"", "a"}[b>>4&1]
			entries = append(entries, entry{
				Kind: transcript.Kind(b & 15), CallID: id, ReplyID: []string{"", "m"}[b>>5&1], Text: texts[b>>6], Time: time.Unix(int64(b), 0),
			})
		}
		transcripttest.Check(t, sessionOf(entries...))
	})
}
