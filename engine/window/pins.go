package window

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// maxChanged is how many changed files a reminder names.
const maxChanged = 50

// InstructionsPin, and a path, pin an instruction file that joined the history.
const InstructionsPin = "instructions:"

// reminders are what the model must know however little else it is shown.
type reminders struct {
	// request is the seqs of the newest prompt and of what steered its turn.
	request []uint64
	pins    []pin    // the newest last
	changed []string // the files that were changed, the newest last
}

type pin struct {
	key, text       string
	seq             uint64
	callID, heading string // if it is a result
}

// Pinned returns the text that the model knows under a key, or "".
func (k *reminders) Pinned(key string) string {
	if i := slices.IndexFunc(k.pins, func(p pin) bool { return p.key == key }); i >= 0 {
		return k.pins[i].text
	}
	return ""
}

func (k *reminders) pin(p pin) {
	if p.key != "" {
		k.pins = append(slices.DeleteFunc(k.pins, func(old pin) bool { return old.key == p.key }), p)
	}
}

func (k *reminders) noteMessage(seq uint64, e api.UserMessage) {
	k.pin(pin{key: e.Pin, text: e.Text, seq: seq})
	switch {
	case e.Origin != api.FromUser:
	case e.InputID == "":
		k.request = []uint64{seq}
	default:
		k.request = append(k.request, seq)
	}
}

func (k *reminders) noteChange(path string) {
	k.changed = append(slices.DeleteFunc(k.changed, func(old string) bool { return old == path }), path)
	k.changed = k.changed[max(0, len(k.changed)-maxChanged):]
}

// reminder restates, in about room bytes, the pins from before an event and the
// changed files. It returns the keys of all pins that go on holding.
func (k *reminders) reminder(before uint64, room int, expired func(key string) bool) (text string, keys []string) {
	var parts []string
	if len(k.changed) > 0 {
		parts = append(parts, "Files that you have changed in this session:\n"+strings.Join(k.changed, "\n"))
	}
	for _, p := range k.pins {
		if expired(p.key) {
			continue
		}
		keys = append(keys, p.key)
		if p.seq < before {
			parts = append(parts, p.heading+p.text)
		}
	}
	share := fairShare(parts, room)
	for i := range parts {
		parts[i] = render.Shorten(parts[i], share)
	}
	return strings.Join(parts, "\n\n"), keys
}
