package chat

import (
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
	limit := compat.MaxTokens(req)
	if limit > 0 && d.completionTokens {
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
	if !compat.IsBlank(req.System) {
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
	separator := `,"tools":[`
	for _, tool := range tools {
		body.Raw(separator)
		body.Raw(`{"type":"function","function":{"name":`)
		body.Quote(tool.Name)
		body.Raw(`,"description":`)
		body.Quote(tool.Description)
		body.Raw(`,"parameters":`)
		body.Schema(tool.InputSchema)
		separator = `}},`
	}
	body.Raw(`}}]`)
}
