package files

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Lines that the model has not seen hold a #, which no edit mentions.
func TestEditsNeverMakeAnUnseenLineCountAsSeen(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	someText := func(most int) string {
		var text string
		for range 1 + rng.IntN(most) {
			text += []string{"a", "b", "\n", "\n"}[rng.IntN(4)]
		}
		return text
	}
	for range 3000 {
		var file string
		for range 1 + rng.IntN(8) {
			file += someText(3) + []string{"", "#"}[rng.IntN(2)]
		}
		hiddenLines := func(content string) (lines []api.LineRange) {
			for i, line := range strings.Split(content, "\n") {
				if strings.Contains(line, "#") {
					lines = append(lines, api.LineRange{First: i + 1, Last: i + 1})
				}
			}
			return lines
		}
		e := edit{env: &tool.Env{}, old: []byte(someText(3)), new: []byte(someText(4)), all: true}
		o, err := e.plan([]byte(file), seenState{unseen: hiddenLines(file)})
		if err != nil {
			continue
		}
		want := hiddenLines(string(o.content))
		if fmt.Sprint(tool.CommonLines(want, o.known.unseen)) != fmt.Sprint(want) {
			t.Fatalf("%q with %q for %q gives %q, of which %v are unseen", file, e.new, e.old, o.content, o.known.unseen)
		}
	}
}
