package chat

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/engine/model"
)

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
	// opened says that the prompt is thought to end in the opening tag. It is cleared if the content has the tag after all.
	opened bool
}

// openedInPrompt is the Native of thinking that had only a closing tag.
const openedInPrompt = `{"opened_in_prompt":true}`

// promptOpensThinking reports whether the model's last reply had only a closing tag. The next one
// is then taken for thinking from its start, so that the user is not shown it as the answer.
func promptOpensThinking(req model.Request) bool {
	last := compat.LastReply(req.Messages)
	if last < 0 || req.Messages[last].Source != req.Source {
		return false
	}
	return slices.ContainsFunc(req.Messages[last].Blocks, func(b model.Block) bool { return b.Native == openedInPrompt })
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
			t.opened = false
			piece = lead[len(openTag):]
		case strings.HasPrefix(openTag, lead):
			t.held = piece
			piece = ""
		case t.opened:
			t.phase = insideTags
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

// splitAtLoneCloseTag separates reasoning whose opening tag was part of the prompt, as it is with many
// chat templates. That cannot be known until the closing tag comes, so this takes the whole content.
// A tag that stands in code, in quotes or between the words of a sentence is text.
func splitAtLoneCloseTag(content string) (thinking, text string) {
	before, after, found := strings.Cut(content, closeTag)
	if !found || strings.Contains(before, openTag) {
		return "", content
	}
	line := before[strings.LastIndexByte(before, '\n')+1:]
	inCode := strings.Count(before, "```")%2 == 1 || strings.Count(line, "`")%2 == 1
	endsLine := after == "" || after[0] == '\n' || after[0] == '\r'
	followsWord := line != strings.TrimRight(line, ` "'(`)
	if inCode || (followsWord && !endsLine) {
		return "", content
	}
	return strings.TrimSpace(before), strings.TrimLeft(after, whitespace)
}
