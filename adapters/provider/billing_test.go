package provider

import (
	"testing"

	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/chat"
	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/adapters/provider/responses"
	"github.com/luc-harness/luc/engine/model"
)

func TestAFailedAttemptSaysWhatItHasUsed(t *testing.T) {
	const arguments = `"{\"id\":9007199254740993"`
	for wire, provider := range map[string]model.Provider{
		"messages": &anthropic.Provider{Endpoint: Canned("http://test", Events(
			`{"type":"message_start","message":{"usage":{"input_tokens":70}}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"c","name":"Read","input":{}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"partial_json":`+arguments+`}}`), nil)},
		"chat": &chat.Provider{Endpoint: Canned("http://test", Events(
			`{"usage":{"prompt_tokens":70},"choices":[{"delta":{"tool_calls":[{"id":"c","function":{"name":"Read","arguments":`+arguments+`}}]}}]}`), nil)},
		"responses": &responses.Provider{Endpoint: Canned("http://test", Events(
			`{"type":"response.function_call_arguments.delta","item_id":"c","delta":`+arguments+`}`,
			`{"type":"response.failed","response":{"usage":{"input_tokens":70}}}`), nil)},
	} {
		progress := &Progress{T: t}
		reply, err := provider.Stream(t.Context(), Request(User("hi")), progress)
		if err == nil || reply.Usage.InputTokens != 70 || progress.Input.String() != `{"id":9007199254740993` {
			t.Errorf("%s: the usage %+v, the arguments %q and the error %v", wire, reply.Usage, &progress.Input, err)
		}
	}
}
