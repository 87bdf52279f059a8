package chat

import (
	"bytes"
	"fmt"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

func encodeHistory(body *rawjson.Body, req model.Request, d dialect) {
	cacheKey := fmt.Sprint("chat ", d, req.Source)
	encode := func(m *model.Message) []byte { return encodeMessage(m, req.Source, d) }
	w := historyWriter{body: body, dialect: d}
	for _, m := range req.Messages {
		encoded := m.Encoded(cacheKey, encode)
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
			w.writeReply(encoded)
		}
		// A model that reasons in this field wants it back from here on, whatever the model is called.
		if !d.reasoningContent && m.Source == req.Source && d.thinkingField(m.Blocks) == reasoningContentField {
			d.reasoningContent = true
			cacheKey = fmt.Sprint("chat ", d, req.Source)
		}
	}
	w.endUserSide()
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
}

func (w *historyWriter) writeReply(message []byte) {
	w.endUserSide()
	w.body.Raw(`,`)
	w.body.Share(message)
	w.at = afterReply
}

func (w *historyWriter) writeResult(message, images []byte) {
	w.body.Raw(`,`)
	w.body.Share(message)
	w.at = afterResult
	if len(images) > 0 {
		w.images = append(w.images, images)
	}
}

// writeUser takes a user message's text as the inside of a JSON string, and its images as content parts.
func (w *historyWriter) writeUser(text, images []byte) {
	w.flushImages()
	if len(text) > 0 && len(images) == 0 && w.at != inUserParts {
		w.writeUserText(text)
		return
	}
	if len(text) > 0 {
		w.beginPart()
		w.body.Raw(`{"type":"text","text":"`)
		w.body.Share(text)
		w.body.Raw(`"}`)
	}
	if len(images) > 0 {
		w.beginPart()
		w.body.Share(images)
	}
}

// writeUserText uses a plain string, which is all that some servers understand.
func (w *historyWriter) writeUserText(text []byte) {
	if w.at == inUserText {
		w.body.Raw(`\n\n`)
	} else {
		w.beginUser(`"`, inUserText)
	}
	w.body.Share(text)
}

func (w *historyWriter) beginPart() {
	if w.at == inUserParts {
		w.body.Raw(`,`)
	} else {
		w.beginUser(`[`, inUserParts)
	}
}

func (w *historyWriter) beginUser(opening string, at position) {
	w.closeUser()
	needsBridge := w.at == inUserText || (w.at == afterResult && w.dialect.bridgeAfterResults)
	if needsBridge {
		w.body.Raw(`,`)
		w.body.Share(encodeReply([]model.Block{{Type: api.BlockText, Text: bridgeText}}, false, w.dialect))
	}
	if w.at != atStart {
		w.body.Raw(`,`)
	}
	w.body.Raw(`{"role":"user","content":`)
	w.body.Raw(opening)
	w.at = at
}

func (w *historyWriter) closeUser() {
	switch w.at {
	case inUserText:
		w.body.Raw(`"}`)
	case inUserParts:
		w.body.Raw(`]}`)
	}
}

func (w *historyWriter) flushImages() {
	for _, images := range w.images {
		w.beginPart()
		w.body.Share(images)
	}
	w.images = w.images[:0]
}

// endUserSide closes the user's turn, with a filler text if the turn is empty, so that the model speaks next.
func (w *historyWriter) endUserSide() {
	w.flushImages()
	if w.at == atStart || w.at == afterReply {
		w.writeUserText([]byte(compat.Continue))
	}
	w.closeUser()
}
