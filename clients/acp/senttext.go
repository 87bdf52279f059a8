package acp

import "strings"

// draft is what the editor has been sent of a reply. ACP cannot take text back,
// so a reply that begins again is held back for as long as it says the same.
type draft struct {
	sent []byte
	// at is how far the current attempt has come.
	at int
}

func (d *draft) restart() { d.at = 0 }

// add returns what the editor lacks after more text. If the attempt turns out to
// differ from what was sent, that is all of it.
func (d *draft) add(text string) (fresh string, differs bool) {
	n := min(len(text), len(d.sent)-d.at)
	if differs = string(d.sent[d.at:d.at+n]) != text[:n]; differs {
		d.sent = append(d.sent[:d.at], text...)
		fresh = string(d.sent)
	} else {
		d.sent, fresh = append(d.sent, text[n:]...), text[n:]
	}
	d.at += len(text)
	return fresh, differs
}

// rest returns what add still needs to make the attempt a whole text.
func (d *draft) rest(whole string) string {
	rest, continues := strings.CutPrefix(whole, string(d.sent[:d.at]))
	if !continues {
		d.restart()
	}
	return rest
}
