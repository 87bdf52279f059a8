package chat

import (
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// bridge is what the assistant says where templates refuse the user's turn.
const bridge = "Noted."

// position is what a transcript wrote last.
type position int

const (
	atStart position = iota
	afterReply
	afterResult
	inUserText  // inside the string of a user message
	inUserParts // inside the array of a user message
)

// transcript writes messages in an order that strict chat templates accept. It
// merges neighbouring user messages, begins and ends on the user's side, and
// never looks ahead, so that more history only adds bytes.
type transcript struct {
	body    *rawjson.Body
	dialect dialect
	at      position
	// images wait for the last result of their batch: tool messages hold none.
	images [][]byte
}

func (t *transcript) reply(message []byte) {
	t.endUserSide()
	t.body.Raw(`,`)
	t.body.Share(message)
	t.at = afterReply
}

func (t *transcript) result(message, images []byte) {
	t.body.Raw(`,`)
	t.body.Share(message)
	t.at = afterResult
	if len(images) > 0 {
		t.images = append(t.images, images)
	}
}

// user takes the inside of a JSON string, and content parts.
func (t *transcript) user(text, images []byte) {
	t.flushImages()
	if len(text) > 0 && len(images) == 0 && t.at != inUserParts {
		t.userText(text)
		return
	}
	if len(text) > 0 {
		t.beginPart()
		t.body.Raw(`{"type":"text","text":"`)
		t.body.Share(text)
		t.body.Raw(`"}`)
	}
	if len(images) > 0 {
		t.beginPart()
		t.body.Share(images)
	}
}

// userText uses a plain string, which is all that some servers understand.
func (t *transcript) userText(text []byte) {
	if t.at == inUserText {
		t.body.Raw(`\n\n`)
	} else {
		t.beginUser(`"`, inUserText)
	}
	t.body.Share(text)
}

func (t *transcript) beginPart() {
	if t.at == inUserParts {
		t.body.Raw(`,`)
	} else {
		t.beginUser(`[`, inUserParts)
	}
}

func (t *transcript) beginUser(opening string, at position) {
	t.closeUser()
	if t.at == inUserText || t.at == afterResult && t.dialect.bridgeAfterResults {
		t.body.Raw(`,`)
		t.body.Share(encodeReply([]model.Block{{Type: api.BlockText, Text: bridge}}, false, t.dialect))
	}
	if t.at != atStart {
		t.body.Raw(`,`)
	}
	t.body.Raw(`{"role":"user","content":`)
	t.body.Raw(opening)
	t.at = at
}

func (t *transcript) closeUser() {
	switch t.at {
	case inUserText:
		t.body.Raw(`"}`)
	case inUserParts:
		t.body.Raw(`]}`)
	}
}

func (t *transcript) flushImages() {
	for _, images := range t.images {
		t.beginPart()
		t.body.Share(images)
	}
	t.images = t.images[:0]
}

// endUserSide leaves the transcript where the model is to speak.
func (t *transcript) endUserSide() {
	t.flushImages()
	if t.at == atStart || t.at == afterReply {
		t.userText([]byte(compat.Continue))
	}
	t.closeUser()
}
