package chat

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

func encodeRequest(body *rawjson.Body, req model.Request, d dialect, efforts []api.Effort) {
	body.Raw(`{"model":`)
	body.Quote(req.Model)
	body.Raw(`,"stream":true`)
	if !d.noStreamOptions {
		body.Raw(`,"stream_options":{"include_usage":true}`)
	}
	if req.Temperature != nil && !compat.IsOpenAIReasoner(req.Model) {
		body.Raw(`,"temperature":` + strconv.FormatFloat(*req.Temperature, 'f', -1, 64))
	}
	if limit := compat.MaxTokens(req); limit > 0 && d.completionTokens {
		body.Raw(`,"max_completion_tokens":` + strconv.Itoa(limit))
	} else if limit > 0 {
		body.Raw(`,"max_tokens":` + strconv.Itoa(limit))
	}
	if effort := d.effort(req, efforts); effort != "" {
		body.Raw(`,"reasoning_effort":`)
		body.Quote(string(effort))
	}
	encodeTools(body, req.Tools)

	body.Raw(`,"messages":[`)
	if !compat.Blank(req.System) {
		body.Raw(`{"role":"system","content":`)
		body.Quote(req.System)
		body.Raw(`},`)
	}
	encodeHistory(body, req, d)
	body.Raw(`]}`)
}

func encodeTools(body *rawjson.Body, tools []api.ToolSpec) {
	if len(tools) == 0 {
		return
	}
	before := `,"tools":[`
	for _, tool := range tools {
		body.Raw(before)
		body.Raw(`{"type":"function","function":{"name":`)
		body.Quote(tool.Name)
		body.Raw(`,"description":`)
		body.Quote(tool.Description)
		body.Raw(`,"parameters":`)
		body.Schema(tool.InputSchema)
		before = `}},`
	}
	body.Raw(`}}]`)
}

func encodeHistory(body *rawjson.Body, req model.Request, d dialect) {
	key := fmt.Sprint("chat ", d, req.Source)
	encode := func(m *model.Message) []byte { return encodeMessage(m, req.Source, d) }
	t := transcript{body: body, dialect: d}
	for _, m := range req.Messages {
		encoded := m.Encoded(key, encode)
		var images []byte
		if len(m.Images) > 0 {
			encoded, images, _ = bytes.Cut(encoded, []byte{imagesFollow})
		}
		switch {
		case m.Role == model.ToolResult:
			t.result(encoded, images)
		case m.Role == model.User:
			t.user(encoded, images)
		case len(encoded) > 0:
			t.reply(encoded)
		}
		// A model that reasons in this field wants it back from here on, whatever its name.
		if !d.reasoningContent && m.Source == req.Source && d.reasoningField(m.Blocks) == reasoningContent {
			d.reasoningContent = true
			key = fmt.Sprint("chat ", d, req.Source)
		}
	}
	t.endUserSide()
}
