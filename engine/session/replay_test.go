package session_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/checkpoint"
	et "github.com/luc-harness/luc/engine/internal/enginetest"
	"github.com/luc-harness/luc/engine/session"
)

// timeline is a model of a session: what the model knows as of each event, from the 0th.
type timeline [][]string

func (l timeline) now() []string { return l[len(l)-1] }

// reach gives the events up to a seq, which the model has not met yet, a conversation.
func (l timeline) reach(seq uint64, known []string) timeline {
	for uint64(len(l)) <= seq {
		l = append(slices.Clip(l), known)
	}
	return l
}

func TestSnapshotsChangeNothingOfWhatASessionKnows(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := et.NewWorld(t)
			random := rand.New(rand.NewPCG(seed, 0))
			id := w.ID
			model := timeline{nil, nil}
			for step := range 120 {
				et.Must(t, w.Registry.With(id, func(s *session.Session) error {
					id, model = takeRandomStep(t, w, s, random, model, fmt.Sprint("m", step))
					return nil
				}))
				if random.IntN(3) == 0 {
					w.Registry.Unload(0)
				}
				if known := conversationOf(t, w, id); !slices.Equal(known, model.now()) {
					t.Fatalf("after step %d the model knows %v, want %v", step, known, model.now())
				}
			}
			if len(w.Log.Files.Names(id)) == 0 {
				t.Error("no snapshot was made")
			}
		})
	}
}

func takeRandomStep(t *testing.T, w *et.World, s *session.Session, random *rand.Rand, model timeline, tag string) (string, timeline) {
	last := s.Summary().LastSeq
	earlier := last - random.Uint64N(min(last, 25))
	known := model.now()
	switch n := random.IntN(20); {
	case n < 2:
		et.Must(t, checkpoint.Rewind(s, earlier))
		known = model[earlier]
	case n < 4:
		fork, err := w.Registry.Fork(s, api.ForkParams{AtSeq: earlier})
		et.Must(t, err)
		return fork.ID, model[:earlier+1].reach(fork.LastSeq, model[earlier])
	case n < 5:
		for _, name := range w.Log.Files.Names(s.ID) {
			if random.IntN(2) == 0 {
				et.Must(t, w.Log.Files.Put(s.ID, name, []byte("test\ndamaged")))
			}
		}
	case n < 9:
		et.Must(t, s.Record(api.ContextCompacted{Summary: tag, FirstKeptSeq: last + 1}))
		known = []string{"The"} // as the message with a summary begins
	default:
		et.Must(t, s.Record(api.UserMessage{Origin: api.FromUser, Text: tag + " " + strings.Repeat("x", 90<<10)}))
		known = append(slices.Clip(known), tag)
	}
	return s.ID, model.reach(s.Summary().LastSeq, known)
}

// conversationOf returns the first word of each message that a session's model knows.
func conversationOf(t *testing.T, w *et.World, id string) (words []string) {
	next, err := session.With(w.Registry, id, (*session.Session).NextContext)
	et.Must(t, err)
	for _, message := range next.Window.Request().Messages {
		word, _, _ := strings.Cut(message.Text, " ")
		words = append(words, word)
	}
	return words
}
