package acp

import "strings"

// sentText is what the editor has been sent of a reply. ACP cannot take text back, so
// when a reply begins again, the new attempt is held back for as long as it says the same.
type sentText struct {
	sent []byte
	// position is how many bytes the current attempt has produced.
	position int
}

// restart begins a new attempt.
func (s *sentText) restart() { s.position = 0 }

// add takes more text of the current attempt, and returns what the editor lacks. If the
// attempt diverges from what was sent, the editor lacks the whole attempt.
func (s *sentText) add(text string) (unsent string, diverged bool) {
	start := s.position
	s.position += len(text)
	overlap := min(len(text), len(s.sent)-start)
	if string(s.sent[start:start+overlap]) != text[:overlap] {
		s.sent = append(s.sent[:start], text...)
		return string(s.sent), true
	}
	s.sent = append(s.sent, text[overlap:]...)
	return text[overlap:], false
}

// remainder returns the text that add still needs to make the current attempt equal
// whole. If whole does not begin as that attempt does, it begins a new attempt.
func (s *sentText) remainder(whole string) string {
	rest, continues := strings.CutPrefix(whole, string(s.sent[:s.position]))
	if !continues {
		s.restart()
	}
	return rest
}
