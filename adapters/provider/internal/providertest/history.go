package providertest

import (
	"errors"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// Source names the model that Request asks and that Assistant replies as.
const Source = "test/m"

// Request asks the model "m".
func Request(messages ...*model.Message) model.Request {
	return model.Request{Model: "m", Source: Source, CacheKey: "session", Messages: messages}
}

// User is a message from the user.
func User(text string, images ...model.Image) *model.Message {
	return &model.Message{Role: model.User, Text: text, Images: images}
}

// Assistant is a reply from the model that Request asks.
func Assistant(blocks ...model.Block) *model.Message {
	return &model.Message{Role: model.Assistant, Source: Source, Blocks: blocks}
}

// Foreign is a reply from another model.
func Foreign(blocks ...model.Block) *model.Message {
	return &model.Message{Role: model.Assistant, Source: "other/m", Blocks: blocks}
}

// Result is the result of a call of the tool Read.
func Result(id, text string, images ...model.Image) *model.Message {
	return &model.Message{Role: model.ToolResult, CallID: id, Tool: "Read", Text: text, Images: images}
}

// Text is a text block.
func Text(text string) model.Block { return model.Block{Type: api.BlockText, Text: text} }

// Thinking is a thinking block.
func Thinking(text, native string) model.Block {
	return model.Block{Type: api.BlockThinking, Text: text, Native: native}
}

// Opaque is an opaque block.
func Opaque(native string) model.Block { return model.Block{Type: api.BlockOpaque, Native: native} }

// Call is a tool call block.
func Call(id, name, arguments string) model.Block {
	return model.Block{Type: api.BlockToolCall, Call: model.Call{ID: id, Name: name, Arguments: arguments}}
}

// Image is a picture whose bytes are "cG5n" in base64.
func Image() model.Image {
	return model.Image{MediaType: "image/png", Load: func() ([]byte, error) { return []byte("png"), nil }}
}

// LostImage is a picture that fails to load.
func LostImage() model.Image {
	return model.Image{MediaType: "image/png", Load: func() ([]byte, error) { return nil, errors.New("gone") }}
}
