// Package window derives what the model is shown from a session's events.
package window

import (
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// noResult stands for a result that the history does not hold, as after a
// rewind to the middle of a step.
const noResult = "This call has no recorded result. It may or may not have run."

// Window is a conversation that can always be sent: a call gets its place for
// a result as it enters, so no order of events can part the two.
type Window struct {
	context  api.ContextSet
	messages []*model.Message
	open     map[string]int // call id -> index of its stand-in result
	loadBlob func(id string) ([]byte, error)
}

// New returns an empty window whose images are read with loadBlob.
func New(loadBlob func(id string) ([]byte, error)) *Window {
	return &Window{open: map[string]int{}, loadBlob: loadBlob}
}

// Apply takes in the next event. It must not run while a request is in use.
func (w *Window) Apply(event api.Payload) {
	switch e := event.(type) {
	case api.ContextSet:
		w.context = e
	case api.UserMessage:
		w.messages = append(w.messages, &model.Message{Role: model.User, Text: e.Text, Images: w.images(e.Images)})
	case api.AssistantMessage:
		w.addReply(e)
	case api.ToolFinished:
		if i, ok := w.open[e.CallID]; ok {
			delete(w.open, e.CallID)
			w.messages[i] = result(e.CallID, e.Tool, e.Content, e.Status != api.ToolOK)
			w.messages[i].Images = w.images(e.Images)
		}
	case api.ImagesDropped:
		w.dropImages()
	}
}

// Request returns the context and the history. The messages are shared.
func (w *Window) Request() model.Request {
	return model.Request{System: w.context.System, Tools: w.context.Tools, Messages: slices.Clip(w.messages)}
}

func (w *Window) addReply(e api.AssistantMessage) {
	clear(w.open)
	reply := &model.Message{Role: model.Assistant, Source: e.Model, Blocks: blocksOf(e)}
	w.messages = append(w.messages, reply)
	for _, block := range reply.Blocks {
		if block.Type == api.BlockToolCall {
			w.open[block.Call.ID] = len(w.messages)
			w.messages = append(w.messages, result(block.Call.ID, block.Call.Name, noResult, true))
		}
	}
}

func result(callID, tool, text string, failed bool) *model.Message {
	return &model.Message{Role: model.ToolResult, CallID: callID, Tool: sendableName(tool), Text: text, Failed: failed}
}

func (w *Window) images(stored []api.Image) (images []model.Image) {
	for _, image := range stored {
		images = append(images, model.Image{MediaType: image.MediaType, Load: func() ([]byte, error) { return w.loadBlob(image.Blob) }})
	}
	return images
}

func (w *Window) dropImages() {
	for i, m := range w.messages {
		if len(m.Images) > 0 {
			w.messages[i] = &model.Message{Role: m.Role, Text: m.Text + "\n" + model.MissingImage, CallID: m.CallID, Tool: m.Tool, Failed: m.Failed}
		}
	}
}
