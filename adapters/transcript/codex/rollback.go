package codex

import (
	"bytes"
	"context"
	"slices"

	"github.com/luc-harness/luc/adapters/transcript"
)

// span is the lines that a rollback took back.
type span struct{ from, to position }

// rollbacks are spans in order, of which none overlaps another. Older versions of Codex
// rewind in place, with a line that takes back the last so many messages of the user's.
type rollbacks []span

func findRollbacks(ctx context.Context, files []transcript.File) (rollbacks, error) {
	var undone rollbacks
	var messages []position
	var d decoder
	mayCount := func(_ int, text []byte) bool {
		return bytes.Contains(text, []byte(`"user"`)) || bytes.Contains(text, []byte("thread_rolled_back"))
	}
	for i, file := range files {
		_, err := file.Each(ctx, mayCount, func(line transcript.Line) error {
			here := position{i, line.Number}
			entry, isEntry := d.decode(line.Object)
			if isEntry && (entry.Kind == transcript.Prompt || entry.Kind == transcript.Steer) {
				messages = append(messages, here)
			}
			payload := line.Object.Get("payload")
			count := int(min(payload.Get("num_turns").Int(), int64(len(messages))))
			if payload.Get("type").Str != "thread_rolled_back" || count <= 0 {
				return nil
			}
			from := messages[len(messages)-count]
			messages = messages[:len(messages)-count]
			for len(undone) > 0 && undone[len(undone)-1].from.compare(from) > 0 {
				undone = undone[:len(undone)-1]
			}
			undone = append(undone, span{from, here})
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return undone, nil
}

func (r rollbacks) covers(p position) bool {
	i, _ := slices.BinarySearchFunc(r, p, func(s span, p position) int { return s.to.compare(p) })
	return i < len(r) && r[i].from.compare(p) <= 0
}
