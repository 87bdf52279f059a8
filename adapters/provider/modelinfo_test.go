package provider

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/luc-harness/luc/adapters/provider/catalog"
	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
)

func TestEveryDefaultModelHasAWindowAndAPrice(t *testing.T) {
	for _, d := range presets() {
		info, _ := catalog.Lookup(d.ID, d.DefaultModel)
		isSubscription := d.ID == "kimi"
		if !d.local && (info.Window == 0 || (info.Price == nil && !isSubscription)) {
			t.Errorf("%s/%s: got %+v", d.ID, d.DefaultModel, info)
		}
	}
}

func TestAliasesAndNearMisses(t *testing.T) {
	const gateway = "OPENAI_BASE_URL=https://gateway.test/v1"
	for _, c := range []struct {
		name string
		env  []string
		want string // the route, the window and any notes
	}{
		{"sonnet", []string{anthropicKey}, "anthropic/claude-sonnet-5-6 1000000 []"},
		{"Opus[1m]", []string{anthropicKey}, "anthropic/claude-opus-5-6 1000000 []"},
		{"", []string{anthropicKey, "ANTHROPIC_MODEL=haiku"}, "anthropic/claude-haiku-5-5 1000000 []"},
		{"default", []string{anthropicKey}, "anthropic/" + DefaultAnthropicModel + " 1000000 []"},
		{"opus", []string{"CLAUDE_CODE_USE_BEDROCK=1"}, "bedrock/global.anthropic.claude-opus-5-6 1000000 []"},
		{"fable", []string{"CLAUDE_CODE_USE_VERTEX=1"}, "vertex/claude-fable-5-2 1000000 []"},
		{"sonnet", []string{openAIKey, "OPENROUTER_API_KEY=k"}, "openrouter/anthropic/claude-sonnet-5.6 1000000 []"},
		{"sonnet", []string{gateway}, "openai/claude-sonnet-5-6 1000000 []"},
		{"opus", []string{gateway, "ANTHROPIC_DEFAULT_OPUS_MODEL=team-big[1m]"}, "openai/team-big[1m] 1000000 []"},
		{"opus", []string{gateway, "ANTHROPIC_DEFAULT_OPUS_MODEL=opus"}, "openai/opus 0 []"},
		{"ollama/sonnet", nil, "ollama/sonnet 0 []"},
		{"claude-haiku-4-5[1m]", []string{anthropicKey},
			"anthropic/claude-haiku-4-5 200000 [claude-haiku-4-5 has a window of 200000 tokens, so [1m] has no effect.]"},
		{"sonet-5", []string{anthropicKey}, "Did you mean claude-sonnet-5?"},
		{"opus-5.6", []string{anthropicKey}, "Did you mean claude-opus-5-6?"},
		{"sonet", []string{anthropicKey}, "Did you mean sonnet?"},
		{"gtp-5.5", []string{openAIKey}, "Did you mean gpt-5.5?"},
		{"claude-sonnet-5-9", []string{anthropicKey}, "anthropic/claude-sonnet-5-9 1000000 []"},
		{"gpt-9-sol", []string{anthropicKey, openAIKey}, "openai/gpt-9-sol 922000 []"},
		{"[1m]", []string{anthropicKey}, "names no model"},
	} {
		choice, err := newPool(t).Select(c.name, Setup{Getenv: envOf(c.env...)})
		if got := fmt.Sprintln(choice.Route().Model, choice.Info.Window, choice.Notes, err); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestAManifestsOwnModelIsNoAlias(t *testing.T) {
	acme := Definition{ID: "acme", Settings: Settings{BaseURL: "https://acme.test/v1"}}
	acme.Models = map[string]ModelSettings{"opus": {}, "gpt-7": {}}
	setup := Setup{Getenv: envOf(), Manifests: []Definition{acme}}
	for name, want := range map[string]string{"opus": "opus false", "sonnet": "claude-sonnet-5-6 false", "gpt-7": "gpt-7 true"} {
		choice, err := newPool(t).Select("acme/"+name, setup)
		if got := fmt.Sprint(choice.Model, " ", choice.Info.PrefersPatches); got != want || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestSettingsKeepTheTiersOfAPriceThatTheyCorrect(t *testing.T) {
	var cheaperReads ModelSettings
	cheaperReads.Price.CacheRead = new(0.001)
	choice, err := newPool(t).Select("claude-haiku-5-5", Setup{
		Getenv: envOf(anthropicKey), Models: map[string]ModelSettings{"claude-haiku-5-5": cheaperReads},
	})
	if err != nil {
		t.Fatal(err)
	}
	long := choice.Info.Price.For(100_001)
	if long.Input != 0.5 || long.LongCacheWrite != 1 || long.CacheRead != 0.001 {
		t.Errorf("got %+v", long)
	}
}

func TestAProviderIsAskedOnceAboutAModelThatTheTableLacks(t *testing.T) {
	for _, c := range []struct {
		provider, path, id     string
		request, answer, wants string
	}{
		{"anthropic", "", "claude-opus-9", "/v1/models/claude-opus-9 X-Api-Key",
			`{"max_input_tokens":2000000,"max_tokens":256000}`, "2000000 256000 false <nil>"},
		{"anthropic", "", "claude-opus-9", "/v1/models/claude-opus-9 X-Api-Key", `<html>`, "1000000 128000 false <nil>"},
		{"anthropic", "", "claude-opus-5-6", "", "", "1000000 128000 false &{4 20 0.2 5 8 <nil>}"},
		{"gemini", "/v1beta/openai", "gemini-9", "/v1beta/models/gemini-9 X-Goog-Api-Key",
			`{"inputTokenLimit":2097152,"outputTokenLimit":65536}`, "2097152 65536 false <nil>"},
		{"openrouter", "/api/v1", "acme/big", "/api/v1/models Authorization",
			`{"data":[{"id":"acme/small","context_length":9},{"id":"acme/big","context_length":300000,` +
				`"top_provider":{"max_completion_tokens":20000},"architecture":{"input_modalities":["text"]},` +
				`"pricing":{"prompt":"0.000003","completion":"0.000009"}}]}`, "300000 20000 true &{3 9 3 3 0 <nil>}"},
		{"openrouter", "/api/v1", "acme/router", "/api/v1/models Authorization",
			`{"data":[{"id":"acme/router","context_length":5000,"pricing":{"prompt":"-1","completion":"-1"}}]}`, "5000 0 false <nil>"},
		{"groq", "/v1", "new", "/v1/models Authorization", `{"data":[{"id":"new","context_window":8192}]}`, "8192 0 false <nil>"},
	} {
		var requests atomic.Int32
		host := Serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			path, keyHeader, _ := strings.Cut(c.request, " ")
			if r.URL.Path != path || !strings.HasSuffix(r.Header.Get(keyHeader), "the-key") {
				t.Errorf("%s: asked for %s with %v", c.id, r.URL.Path, r.Header)
			}
			fmt.Fprint(w, c.answer)
		}).Base.Host
		prefix := strings.ToUpper(c.provider)
		setup := Setup{Getenv: envOf(prefix+"_API_KEY=the-key", prefix+"_BASE_URL=http://"+host+c.path)}
		pool := newPool(t)
		for range 2 {
			choice, err := pool.Select(c.provider+"/"+c.id, setup)
			if err != nil {
				t.Fatal(err)
			}
			choice.localServer = nil // The stand-in is on loopback, where the real provider is not.
			conn, err := choice.Open(t.Context())
			info := conn.Info
			if got := fmt.Sprint(info.Window, info.MaxOutput, info.TextOnly, info.Price); got != c.wants || err != nil {
				t.Errorf("%s: got %s, %v", c.id, got, err)
			}
		}
		if want := min(len(c.request), 1); int(requests.Load()) != want {
			t.Errorf("%s: %d requests, want %d", c.id, requests.Load(), want)
		}
	}
}

func TestCustomHeadersAreOnlyForClaudeCodesProviders(t *testing.T) {
	setup := Setup{Getenv: envOf("ANTHROPIC_CUSTOM_HEADERS=X-Team: blue\r\n\r\nX-Gate: Bearer gate-secret\nCookie: a=b:c\n")}
	for _, d := range presets() {
		header, secrets, err := setup.headers(d)
		want := "map[] []"
		if slices.Contains([]string{"anthropic", "bedrock", "vertex"}, d.ID) {
			want = "map[Cookie:[a=b:c] X-Gate:[Bearer gate-secret] X-Team:[blue]] [gate-secret a=b:c]"
		}
		if got := fmt.Sprint(header, secrets); got != want || err != nil {
			t.Errorf("%s: got %s, %v", d.ID, got, err)
		}
	}
}

func FuzzParseHeaders(f *testing.F) {
	f.Add("X-Team: blue\r\nAuthorization: Bearer x")
	f.Add("no colon")
	f.Fuzz(func(t *testing.T, text string) {
		header, _, _ := parseHeaders(text)
		for name := range header {
			if name == "" || !IsHeaderSafe(name+header.Get(name)) {
				t.Errorf("got %q", header)
			}
		}
	})
}

func BenchmarkSelect(b *testing.B) {
	pool := NewPool()
	setup := Setup{Getenv: envOf(anthropicKey)}
	for _, name := range []string{DefaultAnthropicModel, "sonnet", "claude-opus-9", "unheard-of"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := pool.Select(name, setup); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
