package responses

import (
	"path"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// minOutput is the lowest limit that OpenAI accepts.
const minOutput = 16

const continueItem = `{"type":"message","role":"user","content":"` + compat.Continue + `"}`

// options are what a request's bytes depend on, besides the request.
type options struct {
	// name is what the server calls the model.
	name    string
	efforts []api.Effort
	// cacheKey says that the server takes OpenAI's fields for its cache.
	cacheKey bool
}

func encodeRequest(body *rawjson.Body, req model.Request, opts options) {
	body.Raw(`{"model":`)
	body.Quote(opts.name)
	body.Raw(`,"stream":true,"store":false`)
	if opts.cacheKey {
		compat.EncodeCacheKey(body, req)
	}
	if req.MaxTokens > 0 {
		limit := compat.MaxTokens(req)
		body.Raw(`,"max_output_tokens":` + strconv.Itoa(max(limit, minOutput)))
	}
	if req.Temperature != nil && !isReasoner(req.Model) {
		body.Raw(`,"temperature":` + strconv.FormatFloat(*req.Temperature, 'f', -1, 64))
	}
	// OpenAI refuses summaries to an organisation that it has not verified, so
	// they are asked for only along with an effort.
	effort := compat.EffortOf(req, opts.efforts)
	if effort != "" {
		body.Raw(`,"reasoning":{"effort":`)
		body.Quote(string(effort))
		body.Raw(`,"summary":"auto"}`)
	}
	// A model that does not reason refuses this field. Leaving it out when in doubt costs
	// little, because OpenAI itself sends the encrypted content unasked.
	if effort != "" || len(opts.efforts) > 0 || isReasoner(req.Model) {
		body.Raw(`,"include":["reasoning.encrypted_content"]`)
	}
	if !compat.IsBlank(req.System) {
		body.Raw(`,"instructions":`)
		body.Quote(req.System)
	}
	encodeTools(body, req)
	body.Raw(`,"input":[`)
	encodeHistory(body, req)
	body.Raw(`]}`)
}

// isReasoner reports whether a model reasons, which GPT's chat models do not.
func isReasoner(model string) bool {
	return compat.IsOpenAIReasoner(model) && !strings.Contains(strings.ToLower(path.Base(model)), "-chat")
}

// encodeTools turns strict mode off, which is on by default and makes every
// property of a schema required.
func encodeTools(body *rawjson.Body, req model.Request) {
	if len(req.Tools) == 0 {
		return
	}
	separator := `,"tools":[`
	for _, tool := range req.Tools {
		body.Raw(separator)
		body.Raw(`{"type":"function","name":`)
		body.Quote(tool.Name)
		body.Raw(`,"description":`)
		body.Quote(tool.Description)
		body.Raw(`,"strict":false,"parameters":`)
		body.Schema(compat.ToolSchema(tool, req.Model))
		separator = `},`
	}
	body.Raw(`}]`)
}

// encodeHistory sees to it that a user message or a result comes before each reply and
// at the end, which the models behind a gateway may insist on.
func encodeHistory(body *rawjson.Body, req model.Request) {
	keys := compat.NewEncodingKeys("responses ", req.Source)
	encode := func(m *model.Message) []byte { return encodeItems(m, req) }
	comma := ""
	afterUser := false
	for _, m := range req.Messages {
		items := m.Encoded(keys.For(m), encode)
		if len(items) == 0 {
			continue
		}
		body.Raw(comma)
		if m.Role == model.Assistant && !afterUser {
			body.Raw(continueItem + `,`)
		}
		body.Share(items)
		comma = `,`
		afterUser = m.Role != model.Assistant
	}
	if !afterUser {
		body.Raw(comma + continueItem)
	}
}
