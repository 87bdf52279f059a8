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
	d.encodeKey(body, req)
	if d.disableToolValidation && len(req.Tools) > 0 { // A deferred tool is called by name without being declared.
		body.Raw(`,"disable_tool_validation":true`)
	}
	encodeTools(body, req)

	body.Raw(`,"messages":[`)
	switch {
	case compat.IsBlank(req.System):
	case d.cacheControl: // The cache reads tools, then system, so this breakpoint covers both.
		body.Raw(`{"role":"system","content":[{"type":"text","text":`)
		body.Quote(req.System)
		body.Raw(d.breakpoint(req) + `}]},`)
	default:
		body.Raw(`{"role":"system","content":`)
		body.Quote(req.System)
		body.Raw(`},`)
	}
	encodeHistory(body, req, d)
	body.Raw(`]}`)
}

func encodeTools(body *rawjson.Body, req model.Request) {
	if len(req.Tools) == 0 {
		return
	}
	separator := `,"tools":[`
	for _, tool := range req.Tools {
		body.Raw(separator)
		body.Raw(`{"type":"function","function":{"name":`)
		body.Quote(tool.Name)
		body.Raw(`,"description":`)
		body.Quote(tool.Description)
		body.Raw(`,"parameters":`)
		body.Schema(compat.ToolSchema(tool, req.Model))
		separator = `}},`
	}
	body.Raw(`}}]`)
}
