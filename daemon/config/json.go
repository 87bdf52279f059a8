package config

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/configfile"
)

// json reads a JSON file by its own rules, which are not a subset of YAML's.
func (p *parser) json(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return p.fail(1+bytes.Count(text[:max(0, syntax.Offset-1)], []byte("\n")), "this is not valid JSON: %v", syntax)
	}
	p.copied = gjson.GetBytes(text, claudeSection).IsObject()
	if p.ofClaude || p.named && p.copied {
		return p.claude(configfile.JSONTree(text), "")
	}
	return p.section(configfile.JSONTree(text), "")
}
