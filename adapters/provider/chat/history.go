package chat

import (
	"bytes"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// encodeHistory writes the messages. Where breakpoints are wanted, it sets one at the end and one where the previous request ended.
func encodeHistory(body *rawjson.Body, req model.Request, d dialect) {
	keys := compat.NewEncodingKeys("chat ", d, req.Source)
	encode := func(m *model.Message) []byte { return encodeMessage(m, req, d) }
	w := historyWriter{body: body, dialect: d, breakpoint: d.breakpoint(req)}
	lastReply := compat.LastReply(req.Messages)
	for i, m := range req.Messages {
		encoded := m.Encoded(keys.For(m), encode)
		var images []byte
		if len(m.Images) > 0 {
			encoded, images, _ = bytes.Cut(encoded, []byte{imageSeparator})
		}
		switch {
		case m.Role == model.ToolResult:
			w.writeResult(encoded, images)
		case m.Role == model.User:
			w.writeUser(encoded, images)
		case len(encoded) > 0:
			w.endUserSide(i == lastReply)
			w.writeReply(encoded)
		}
		// A model that reasons in this field wants it back from here on, whatever the model is called.
		if !d.reasoningContent && m.Source == req.Source && d.thinkingField(m.Blocks) == reasoningContentField {
			d.reasoningContent = true
			keys = compat.NewEncodingKeys("chat ", d, req.Source)
		}
	}
	w.endUserSide(true)
}

// bridgeText is put in as the assistant's message where a chat template would refuse a user message.
const bridgeText = "Noted."

// position is what a historyWriter wrote last.
type position int

const (
	atStart position = iota
	afterReply
	afterResult
	inUserText  // inside the string of a user message
	inUserParts // inside the array of a user message
)

// historyWriter writes messages in an order that strict chat templates accept. It
// merges neighbouring user messages, begins and ends on the user's side, and
// never looks ahead, so that more history only adds bytes.
type historyWriter struct {
	body    *rawjson.Body
	dialect dialect
	at      position
	// images wait for the last result of their batch, because a tool message cannot hold an image.
	images [][]byte
	// breakpoint is empty for a request that has none.
	breakpoint string
	// unwritten is the end of the last part or result. It is held back so that a breakpoint can go in before it.
	unwritten string
}

func (w *historyWriter) raw(text string) {
	w.body.Raw(w.unwritten)
	w.body.Raw(text)
	w.unwritten = ""
}

func (w *historyWriter) share(text []byte) {
	w.raw("")
	w.body.Share(text)
}

// shareAllBut writes text, and holds back the end that it is known to have.
func (w *historyWriter) shareAllBut(text []byte, end string) {
	w.share(text[:len(text)-len(end)])
	w.unwritten = end
}

func (w *historyWriter) writeReply(message []byte) {
	w.raw(`,`)
	w.share(message)
	w.at = afterReply
}

func (w *historyWriter) writeResult(message, images []byte) {
	w.raw(`,`)
	w.shareAllBut(message, w.dialect.resultEnd())
	w.at = afterResult
	if len(images) > 0 {
		w.images = append(w.images, images)
	}
}

// writeUser takes a user message's text as the inside of a JSON string, and its images as content parts.
func (w *historyWriter) writeUser(text, images []byte) {
	w.flushImages()
	needsParts := len(images) > 0 || w.at == inUserParts || w.dialect.cacheControl
	if len(text) > 0 && !needsParts {
		w.writeUserText(text)
		return
	}
	if len(text) > 0 {
		w.beginPart()
		w.raw(`{"type":"text","text":"`)
		w.share(text)
		w.raw(`"`)
		w.unwritten = `}`
	}
	if len(images) > 0 {
		w.beginPart()
		w.shareAllBut(images, `}`)
	}
}

// writeUserText uses a plain string, which is all that some servers understand.
func (w *historyWriter) writeUserText(text []byte) {
	if w.at == inUserText {
		w.raw(`\n\n`)
	} else {
		w.beginUser(`"`, inUserText)
	}
	w.share(text)
}

func (w *historyWriter) beginPart() {
	if w.at == inUserParts {
		w.raw(`,`)
	} else {
		w.beginUser(`[`, inUserParts)
	}
}

func (w *historyWriter) beginUser(opening string, at position) {
	w.closeUser()
	needsBridge := w.at == inUserText || (w.at == afterResult && w.dialect.bridgeAfterResults)
	if needsBridge {
		w.raw(`,`)
		w.share(encodeReply([]model.Block{{Type: api.BlockText, Text: bridgeText}}, false, w.dialect))
	}
	if w.at != atStart {
		w.raw(`,`)
	}
	w.raw(`{"role":"user","content":`)
	w.raw(opening)
	w.at = at
}

func (w *historyWriter) closeUser() {
	switch w.at {
	case inUserText:
		w.raw(`"}`)
	case inUserParts:
		w.raw(`]}`)
	}
}

func (w *historyWriter) flushImages() {
	for _, images := range w.images {
		w.beginPart()
		w.shareAllBut(images, `}`)
	}
	w.images = w.images[:0]
}

// endUserSide closes the user's turn, with a filler text if the turn is empty, so that the model speaks next.
func (w *historyWriter) endUserSide(withBreakpoint bool) {
	w.flushImages()
	if w.at == atStart || w.at == afterReply {
		w.writeUser([]byte(compat.Continue), nil)
	}
	if withBreakpoint {
		w.body.Raw(w.breakpoint)
	}
	w.raw("")
	w.closeUser()
}
