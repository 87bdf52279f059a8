package chat

import "strings"

const (
	openTag  = "<think>"
	closeTag = "</think>"
	blanks   = " \t\r\n"
	// maxLead bounds the blanks that may come before openTag.
	maxLead = 64
)

// thinkTags separates the reasoning that a model writes between tags at the
// start of its answer. A tag anywhere else is text: it may be in code.
type thinkTags struct {
	phase tagPhase
	held  string // may be the start of a tag
}

type tagPhase int

const (
	beforeTags tagPhase = iota
	insideTags
	afterTags // blanks are dropped here
	inAnswer
)

// split sorts the next piece of content.
func (t *thinkTags) split(piece string) (thinking, text string) {
	if t.phase == inAnswer {
		return "", piece
	}
	piece, t.held = t.held+piece, ""

	if t.phase == beforeTags {
		lead := strings.TrimLeft(piece, blanks)
		switch {
		case len(piece)-len(lead) > maxLead:
			t.phase = inAnswer
		case strings.HasPrefix(lead, openTag):
			t.phase, piece = insideTags, lead[len(openTag):]
		case strings.HasPrefix(openTag, lead):
			t.held, piece = piece, ""
		default:
			t.phase = inAnswer
		}
	}
	if t.phase == insideTags {
		var closed bool
		if thinking, piece, closed = strings.Cut(piece, closeTag); closed {
			t.phase = afterTags
		} else if i := strings.LastIndexByte(thinking, '<'); i >= 0 && strings.HasPrefix(closeTag, thinking[i:]) {
			thinking, t.held = thinking[:i], thinking[i:]
		}
	}
	if t.phase == afterTags {
		if piece = strings.TrimLeft(piece, blanks); piece != "" {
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
