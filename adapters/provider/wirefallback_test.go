package provider

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
)

func TestWhatAServerRefusesIsSentAnotherWayFromThenOn(t *testing.T) {
	const deployment = "/openai/deployments/prod?api-version=2024-10-21"
	for _, c := range []struct {
		name, model, path, wire string
		// A request whose path or body holds refused is answered with status and message.
		refused, message string
		status           int
		// want is the requests for two replies.
		want string
	}{
		{name: "an older model", model: "gpt-5.5", want: "/chat/completions /chat/completions"},
		{name: "a newer model", model: "gpt-5.6-sol", want: "/responses /responses"},
		{name: "a named wire", model: "gpt-6", wire: "chat", want: "/chat/completions /chat/completions"},
		{
			name: "no Responses", model: "gpt-6", refused: "/responses", status: http.StatusNotFound,
			want: "/responses /chat/completions /chat/completions",
		},
		{
			name: "a deployment", model: "any", path: deployment,
			refused: "/chat/", status: http.StatusBadRequest, message: "To use function tools, use /v1/responses",
			want: "/openai/deployments/prod/chat/completions?api-version=2024-10-21 /openai/v1/responses(prod) /openai/v1/responses(prod)",
		},
		{
			name: "no cache key", model: "gpt-5.5",
			refused: "prompt_cache_key", status: http.StatusBadRequest, message: "Unrecognized request argument supplied: prompt_cache_key",
			want: "/chat/completions /chat/completions /chat/completions",
		},
		{
			name: "no breakpoints", model: "claude-sonnet-5",
			refused: "cache_control", status: http.StatusUnprocessableEntity, message: "cache_control: Extra inputs are not permitted",
			want: "/chat/completions /chat/completions /chat/completions",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			seen := make(chan string, 10)
			root := Serve(t, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if name := gjson.GetBytes(body, "model").Str; name != c.model {
					seen <- r.RequestURI + "(" + name + ")"
				} else {
					seen <- r.RequestURI
				}
				if c.refused != "" && strings.Contains(r.URL.Path+string(body), c.refused) {
					http.Error(w, c.message, c.status)
					return
				}
				_, _ = io.WriteString(w, Events(`{"type":"response.completed"}`, "[DONE]"))
			}).Base.String()

			pool := newPool(t)
			req := Request(User("hi"))
			req.Model = c.model
			for range 2 {
				connection := choose(t, pool, "OPENAI_BASE_URL="+root+c.path, "OPENAI_MODEL="+c.model, "OPENAI_WIRE="+c.wire)
				if _, err := connection.Provider.Stream(t.Context(), req, Quiet{}); err != nil {
					t.Fatal(err)
				}
			}
			var got []string
			for len(seen) > 0 {
				got = append(got, <-seen)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q", got)
			}
		})
	}
}
