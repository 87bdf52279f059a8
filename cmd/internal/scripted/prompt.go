package scripted

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"
)

// promptBlock is one step of a prompt, in the order in which a model reads it: tools, system prompt, messages.
type promptBlock struct {
	// content is the block and its role as JSON, without any cache marker.
	content string
	// ttl is "5m" or "1h" if the block is a cache breakpoint.
	ttl string
	// signature is set for thinking that has one.
	signature string
}

// prompt is all that a model reads of a request, in a form that is the same for every wire.
type prompt []promptBlock

func (r *Request) prompt() prompt {
	body := gjson.ParseBytes(r.Body)
	var p prompt
	p.add("tool", body.Get("tools"), "")
	p.add("system", body.Get("system"), "")
	p.add("system", body.Get("instructions"), "")
	for _, item := range body.Get("input").Array() {
		p.add("item", item, "encrypted_content")
	}
	for _, message := range body.Get("messages").Array() {
		role := message.Get("role").Str
		p.add(role, message.Get("reasoning_details"), "signature")
		p.add(role, message.Get("thinking_blocks"), "signature")
		p.add(role+message.Get("tool_call_id").Str, message.Get("content"), "signature")
		p.add(role, message.Get("tool_calls"), "")
		if marker := message.Get("cache_control"); marker.Exists() && len(p) > 0 {
			p[len(p)-1].ttl = ttlOf(marker)
		}
	}
	return p
}

// add adds a value, or each element of a list. signatureField is where a block has its signature, if it is thinking.
func (p *prompt) add(role string, values gjson.Result, signatureField string) {
	for _, value := range values.Array() {
		fields, isObject := value.Value().(map[string]any)
		if !isObject {
			fields = map[string]any{"type": "text", "text": value.String()}
		}
		delete(fields, "cache_control")
		content, _ := json.Marshal([]any{role, fields}) // What was JSON always encodes.
		signature, _ := fields[signatureField].(string)
		*p = append(*p, promptBlock{content: string(content), ttl: ttlOf(value.Get("cache_control")), signature: signature})
	}
}

func ttlOf(marker gjson.Result) string {
	switch {
	case !marker.Exists():
		return ""
	case marker.Get("ttl").Exists():
		return marker.Get("ttl").String()
	}
	return "5m"
}

// tokens counts four bytes as one token.
func (p prompt) tokens() int {
	total := 0
	for _, block := range p {
		total += len(block.content) / 4
	}
	return total
}

// checkBreakpoints applies Anthropic's limits, which hold behind a gateway too.
// It takes the markers in the order of the body, in which luc writes tools, system prompt and messages.
func (r *Request) checkBreakpoints() error {
	markers := bytes.Split(r.Body, []byte(`"cache_control":`))[1:] // Inside a string, the quotes would be escaped.
	if len(markers) > 4 {
		return fmt.Errorf("%d cache breakpoints; at most 4 are allowed", len(markers))
	}
	sawShort := false
	for _, rest := range markers {
		marker, _, _ := bytes.Cut(rest, []byte("}"))
		ttl := ttlOf(gjson.Parse(string(marker) + "}"))
		if ttl != "5m" && (ttl != "1h" || sawShort) {
			return fmt.Errorf("a cache breakpoint with ttl %q is not allowed here: 1h must come before 5m", ttl)
		}
		sawShort = ttl == "5m"
	}
	return nil
}

// chain returns the digest of a prefix that has grown by content.
func chain(digest, content string) string {
	sum := sha256.Sum256([]byte(digest + content))
	return hex.EncodeToString(sum[:12])
}
