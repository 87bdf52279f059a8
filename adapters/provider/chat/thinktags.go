package chat

import "strings"

const (
	openTag    = "<think>"
	closeTag   = "</think>"
	whitespace = " \t\r\n"
	// maxLeadingSpace bounds the white space that may come before openTag.
	maxLeadingSpace = 64
)

// thinkTags separates the reasoning that a model writes between tags at the
// start of its answer. A tag anywhere else is text: it may be in code.
type thinkTags struct {
	phase tagPhase
	held  string // text that is held back because it may be the start of a tag
}

type tagPhase int

const (
	beforeTags tagPhase = iota
	insideTags
	afterTags // White space is dropped in this phase.
	inAnswer
)

// split divides the next piece of content into thinking and text.
func (t *thinkTags) split(piece string) (thinking, text string) {
	if t.phase == inAnswer {
		return "", piece
	}
	piece = t.held + piece
	t.held = ""

	if t.phase == beforeTags {
		lead := strings.TrimLeft(piece, whitespace)
		switch {
		case len(piece)-len(lead) > maxLeadingSpace:
			t.phase = inAnswer
		case strings.HasPrefix(lead, openTag):
			t.phase = insideTags
			piece = lead[len(openTag):]
		case strings.HasPrefix(openTag, lead):
			t.held = piece
			piece = ""
		default:
			t.phase = inAnswer
		}
	}
	if t.phase == insideTags {
		var closed bool
		thinking, piece, closed = strings.Cut(piece, closeTag)
		if closed {
			t.phase = afterTags
		} else if i := strings.LastIndexByte(thinking, '<'); i >= 0 && strings.HasPrefix(closeTag, thinking[i:]) {
			t.held = thinking[i:]
			thinking = thinking[:i]
		}
	}
	if t.phase == afterTags {
		piece = strings.TrimLeft(piece, whitespace)
		if piece != "" {
			t.phase = inAnswer
		}
	}
	return thinking, piece
}

// rest returns what was held back for a tag that never came.
func (t *thinkTags) rest() (thinking, text string) {
	if t.phase == insideTags {
		return t.held, ""
	}
	return "", t.held
}
