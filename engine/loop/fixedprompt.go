package loop

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/window"
)

// TurnPin starts the key of a pin that holds for one turn; that turn's id follows.
const TurnPin = "turn:"

// FixedPrompt is the part of every request that comes before the conversation: the system
// prompt and the tools.
type FixedPrompt struct {
	Sections []window.Section
	Tools    []api.ToolSpec
	// Volatile returns sections that are read only when the prefix is new anyway,
	// so that a change to them voids no cache.
	Volatile func() []window.Section
	Budget   window.Budget
}

// Update returns the fixed prompt for a window, unless that has it already, and
// names what did not fit.
func (c FixedPrompt) Update(w *window.Window, basis string) (set *api.ContextSet, lost []string) {
	have := w.Context()
	if have.Basis == basis && !w.Compacted() {
		return nil, nil
	}
	want, lost := window.Compose(slices.Concat(c.Sections, c.Volatile()), c.Tools, c.Budget.QuarterBytes())
	want.Basis = basis
	if have.Basis == basis && have.System == want.System {
		return nil, nil
	}
	return &want, lost
}

// Basis is a digest of all but the volatile sections.
func (c FixedPrompt) Basis() string {
	sum := sha256.New()
	for _, s := range c.Sections {
		fmt.Fprintf(sum, "%s\x00%s\x00", s.Kind, s.Text)
	}
	for _, spec := range c.Tools {
		fmt.Fprintf(sum, "%s\x00%s\x00%s\x00", spec.Name, spec.Description, spec.InputSchema)
	}
	fmt.Fprint(sum, c.Budget.Window)
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// Set returns the intervention that records the fixed prompt when it changes,
// with what the hooks add to it for this request.
func (c FixedPrompt) Set(hooks Hooks) Intervention {
	own := c.Basis()
	hooked := slices.ContainsFunc(hooks.List, func(k hook.Hook) bool { return k.Point == hook.Context })
	return func(ctx context.Context, t *session.Turn) error {
		c, basis := c, own
		if hooked {
			system, _ := window.Compose(c.Sections, nil, math.MaxInt)
			v := hooks.Run(ctx, t, hook.Event{Point: hook.Context, Prompt: session.ReadWindow(t, (*window.Window).Prompt), System: system.System})
			if err := v.endOfTurn(ctx); err != nil {
				return err
			}
			c.Sections = append(slices.Clip(c.Sections), window.Section{Kind: api.SectionSystem, Text: v.Context})
			basis = c.Basis()
		}
		if session.ReadWindow(t, func(w *window.Window) bool { return w.Context().Basis == basis && !w.Compacted() }) {
			return nil
		}
		set, lost := c.Update(t.Conversation.Window(), basis)
		if set != nil {
			t.Record(*set)
		}
		if len(lost) > 0 {
			t.Record(api.Note{
				Text: fmt.Sprintf("To fit a quarter of a window of %d tokens, the prompt leaves out %.500s.",
					c.Budget.Window, strings.Join(lost, ", ")),
			})
		}
		return nil
	}
}

// Pin tells the model something that it is to know after a compaction too,
// unless it knows just that already.
func Pin(t *session.Turn, key, text string) {
	text = t.Own().Secrets().Redact(text) // as the window would have it
	if t.Conversation.Pinned(key) != text {
		t.Record(api.UserMessage{Text: text, Origin: api.FromHarness, Pin: key})
	}
}
