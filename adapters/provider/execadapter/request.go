package execadapter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"

	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// envelope is a request without its messages, which go at its very end.
type envelope struct {
	HostCapabilities []string `json:"host_capabilities"`
	Request          request  `json:"request"`
}

type request struct {
	Model       string     `json:"model"`
	System      string     `json:"system,omitempty"`
	Temperature *float64   `json:"temperature,omitempty"`
	MaxTokens   int        `json:"max_tokens,omitempty"`
	Effort      api.Effort `json:"effort,omitempty"`
	Tools       []toolSpec `json:"tools,omitempty"`
}

type toolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

func (p *Provider) encodeRequest(req model.Request, d toolnames.Dialect) []byte {
	head := request{
		Model: req.Model, System: req.System, Effort: exchange.EffortOf(req, nil),
		MaxTokens: exchange.MaxTokens(req),
	}
	if t := req.Temperature; t != nil && math.Abs(*t) <= math.MaxFloat64 { // YAML has .nan and .inf; JSON does not
		head.Temperature = t
	}
	for _, spec := range d.ExportSpecs(req.Tools) {
		if !json.Valid(spec.InputSchema) {
			spec.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		head.Tools = append(head.Tools, toolSpec{spec.Name, spec.Description, spec.InputSchema})
	}
	out := bytes.TrimSuffix(encode(envelope{append([]string{}, p.Capabilities...), head}), []byte("}}"))
	out = append(out, `,"messages":[`...)

	key := fmt.Sprint("program ", d, req.Source)
	for _, m := range req.Messages {
		out = append(out, m.Encoded(key, func(m *model.Message) []byte { return encodeMessage(m, req.Source, d) })...)
	}
	return append(bytes.TrimSuffix(out, []byte(",")), "]}}"...)
}

func encode(value any) []byte {
	text, _ := api.Encode(value) // this package's types always encode
	return text
}
