package apierror

import (
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/luc-harness/luc/engine/model"
)

func said(message string) string { return `{"error":{"message":"` + message + `"}}` }

func TestClassification(t *testing.T) {
	gemini := func(quota string) string {
		return `[{"error":{"code":429,"message":"You exceeded your current quota","details":[{"violations":[{"quotaId":"` + quota + `"}]},{"retryDelay":"7s"}]}}]`
	}
	type answer struct {
		status int
		body   string
	}
	for kind, answers := range map[model.Kind][]answer{
		model.Overflow: {
			{400, said("prompt is too long: 210000 tokens > 200000 maximum")},
			{400, said("input length and `max_tokens` exceed context limit: 198000 + 32000 > 200000")},
			{400, `{"error":{"message":"Too much.","code":"context_length_exceeded"}}`},
			{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens."}`},
			{500, said("the request exceeds the available context size")},
			{400, `[{"error":{"message":"The input token count (9) exceeds the maximum"}}]`},
			{400, said("Your request exceeded model token limit: 262144")},
			{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"Prompt is too long"}}}`},
			{413, ""},
			{413, "<html>Request Entity Too Large</html>"},
			{0, said("Your input exceeds the context window of this model")},
		},
		model.Transient: {
			{429, said("Rate limit reached: too many tokens per minute; reduce the length of the messages. See settings/billing")},
			{429, gemini("RequestsPerMinute")},
			{408, ""}, {500, ""}, {502, "<html>Bad Gateway</html>"}, {503, said("Loading model")}, {529, said("Overloaded")},
			{503, said("the image service is down")},
			{0, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`},
			{0, `{"error":{"code":502,"message":"upstream"}}`},
			{0, `{"error":"runner stopped"}`},
		},
		model.Rejected: {
			{400, said("unknown field")}, {401, said("bad key")}, {402, ""}, {403, ""}, {501, ""}, {204, ""},
			{404, said("model llama3.2-vision-image not found")},
			{422, `{"detail":[{"msg":"Extra inputs are not permitted"}]}`},
			{429, `{"error":{"message":"Pay up.","code":"insufficient_quota"}}`},
			{429, gemini("RequestsPerDay")},
			{400, said("Your credit balance is too low")},
			{0, `{"type":"error","error":{"type":"invalid_request_error","message":"no"}}`},
			{0, `{"error":{"code":401,"message":"no"}}`},
			{0, `{"response":{"error":{"code":"invalid_prompt","message":"no"}}}`},
		},
		model.BadImage: {
			{400, said("messages.0.content.1.image.source.base64: image exceeds 5 MB maximum")},
			{400, "unknown variant `image_url`, expected `text`"},
			{404, said("No endpoints found that support image input")},
			{500, said("image input is not supported")},
			{400, said("qwen3 is not a multimodal model")},
		},
	} {
		for _, a := range answers {
			r := Reported{Status: a.status, Body: a.body}
			if got := r.Classify(true); got.Kind != kind {
				t.Errorf("%v: got %+v, want kind %d", a, got, kind)
			}
			if got := r.Classify(false); got.Kind == model.BadImage {
				t.Errorf("%v blames images that were not sent", a)
			}
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		body   string
		wait   time.Duration
		kind   model.Kind
	}{
		{http.Header{"Retry-After": {"3"}}, "", 3 * time.Second, model.Transient},
		{http.Header{"Retry-After": {"0.5"}}, "", time.Second / 2, model.Transient},
		{http.Header{"Retry-After": {"3"}, "Retry-After-Ms": {"20"}}, "", 20 * time.Millisecond, model.Transient},
		{http.Header{"Retry-After": {"Mon, 01 Jan 2001 00:00:09 GMT"}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}, "", 9 * time.Second, model.Transient},
		{http.Header{"Retry-After": {"Mon, 01 Jan 2001 00:00:09 GMT"}}, "", 0, model.Transient},
		{http.Header{"Retry-After": {"-1"}}, "", 0, model.Transient},
		{http.Header{"Retry-After": {"soon"}}, "", 0, model.Transient},
		{nil, `{"error":{"details":[{},{"retryDelay":"7s"}]}}`, 7 * time.Second, model.Transient},
		{http.Header{"Retry-After": {"7200"}}, "", 2 * time.Hour, model.Transient},
		{http.Header{"X-Should-Retry": {"false"}}, "", 0, model.Rejected},
	} {
		if got := (Reported{Status: 503, Header: c.header, Body: c.body}).Classify(false); got.RetryAfter != c.wait || got.Kind != c.kind {
			t.Errorf("%v: got %+v", c, got)
		}
	}
}

func TestPresentable(t *testing.T) {
	secrets := []string{"sk-a/b+c-12345", "x", ""}
	got := Sanitize("bad\x1b[0m\r\n key sk-a/b+c-12345 sk-a%2Fb%2Bc-12345 sk-a\\/b+c-12345, max 'x'", secrets)
	if want := "bad [0m key [redacted] [redacted] [redacted], max '[redacted]'"; got != want {
		t.Errorf("got %q", got)
	}
	for pad := maxMessage - 20; pad < maxMessage; pad++ {
		got := Sanitize(strings.Repeat(".", pad)+secrets[0]+strings.Repeat("é", 99), secrets)
		if strings.Contains(got, "sk-") || len(got) > maxMessage+3 || !utf8.ValidString(got) {
			t.Errorf("cut to %q", got[pad:])
		}
	}
}

func TestOverflowNamesTheWindow(t *testing.T) {
	for body, want := range map[string]int{
		said("prompt is too long: 210000 tokens > 200000 maximum"):                                          200000,
		said("input length and `max_tokens` exceed context limit: 198000 + 32000 > 204648, decrease it"):    204648,
		said("This model's maximum context length is 4096 tokens. However, you requested 5000 tokens"):      4096,
		said("This endpoint's maximum context length is 131,072 tokens"):                                    131072,
		said("The prompt (length 9000) is longer than the maximum model length of 8192."):                   8192,
		said("request (9000 tokens) exceeds the available context size (8192 tokens)"):                      8192,
		said("The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."):     1048576,
		said("Your request exceeded model token limit: 262144 (requested: 270000)"):                         262144,
		`{"error":{"type":"exceed_context_size_error","message":"no","n_prompt_tokens":9000,"n_ctx":2048}}`: 2048,

		said("Input is too long for requested model."):       0,
		said("prompt is too long: 210000 tokens"):            0,
		said("the maximum context length is 1024k"):          0,
		said("the maximum context length is 1000.5 million"): 0,
		said("the maximum context length is 0 tokens"):       0,
	} {
		if got := (Reported{Status: 400, Body: body}).Classify(false); got.Kind != model.Overflow || got.Window != want || got.Status != 400 {
			t.Errorf("%s: got %#v", body, got)
		}
	}
}

func TestClassifyBareText(t *testing.T) {
	for text, want := range map[string]model.Error{
		"prompt is too long: 210429 tokens > 200000 maximum": {Kind: model.Overflow, Window: 200000},
		"Rate limit: reduce the length of the messages":      {Kind: model.Transient},
		"API Error: 529":                      {Kind: model.Transient},
		"HTTP 429":                            {Kind: model.Transient},
		"the image service is overloaded":     {Kind: model.Transient},
		"image input is not supported":        {Kind: model.BadImage},
		"429 You exceeded your current quota": {},
		"a name has at most 500 letters":      {},
		"bad key\nsk-0123456789":              {},
		"":                                    {},
	} {
		got := FromText(text, true, []string{"sk-0123456789"})
		if got.Kind != want.Kind || got.Window != want.Window || got.Message == "" || strings.Contains(got.Message, "sk-") {
			t.Errorf("%q: got %#v", text, got)
		}
	}
}
