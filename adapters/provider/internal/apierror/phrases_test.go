package apierror

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/luc-harness/luc/engine/model"
)

func TestRefusedReasoningIsRecognisedInEveryWrapping(t *testing.T) {
	for message, want := range map[string]model.Kind{
		"messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.": model.StaleThinking,
		"messages.3.content.0: Invalid `signature` in `thinking` block":                                                  model.StaleThinking,
		"messages.1.content.0: Invalid `data` in `redacted_thinking` block":                                              model.StaleThinking,
		"The encrypted content for item rs_1 could not be verified.":                                                     model.StaleThinking,
		"invalid_encrypted_content":    model.StaleThinking,
		"Corrupted thought signature.": model.StaleThinking,
		"The request signature we calculated does not match the signature you provided.": model.Rejected,
		"thinking.budget_tokens: invalid value":                                          model.Rejected,
	} {
		direct := `{"error":{"type":"invalid_request_error","message":` + strconv.Quote(message) + `}}`
		for _, body := range []string{
			direct,
			`[` + direct + `]`,
			`{"message":` + strconv.Quote(message) + `}`,
			`{"error":{"message":"Provider returned error","metadata":{"raw":` + strconv.Quote(direct) + `}}}`,
			`{"error":{"message":` + strconv.Quote("litellm.BadRequestError: "+direct) + `}}`,
		} {
			if got := (Reported{Status: http.StatusBadRequest, Body: body}).Classify(true); got.Kind != want {
				t.Errorf("%s: got kind %d", body, got.Kind)
			}
		}
		if got := FromText(message, true, nil); got.Kind != want {
			t.Errorf("%s: got kind %d from the bare text", message, got.Kind)
		}
	}
}
