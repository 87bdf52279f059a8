package catalog

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/luc-harness/luc/api"
)

func usd(input, output, read, write, longWrite float64) *api.Price {
	return &api.Price{Input: input, Output: output, CacheRead: read, CacheWrite: write, LongCacheWrite: longWrite}
}

func tiered(base *api.Price, above int64, long *api.Price) *api.Price {
	base.Tier = &api.PriceTier{Above: above, Price: *long}
	return base
}

func TestPrices(t *testing.T) {
	sonnet := usd(3, 15, 0.3, 3.75, 6)
	regionalSonnet := usd(3.3, 16.5, 0.33, 4.125, 6.6)
	for _, c := range []struct {
		provider, id string
		want         *api.Price
	}{
		{"anthropic", "claude-opus-5-6", usd(4, 20, 0.2, 5, 8)},
		{"anthropic", "claude-haiku-5-5", tiered(usd(0.1, 0.5, 0.01, 0.125, 0.2), 100_000, usd(0.5, 2.5, 0.05, 0.625, 1))},
		{"anthropic", "Claude-Sonnet-4.6-latest", sonnet},
		{"anthropic", "claude-haiku-4-5@20251001", usd(1, 5, 0.1, 1.25, 2)},
		{"anthropic", "claude-opus-4-0", usd(15, 75, 1.5, 18.75, 30)},
		{"vertex", "claude-haiku-4-5-20251001", usd(1, 5, 0.1, 1.25, 2)},
		{"vertex", "publishers/anthropic/models/claude-sonnet-4-6@default", sonnet},
		{"bedrock", "anthropic.claude-sonnet-4-5-20250929-v1:0", sonnet},
		{"bedrock", "global.anthropic.claude-sonnet-4-5", sonnet},
		{"bedrock", "jp.anthropic.claude-sonnet-5-6", usd(2.2, 11, 0.11, 2.75, 4.4)},
		{"bedrock", "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-sonnet-4-6", regionalSonnet},
		{"bedrock", "us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", nil},
		{"bedrock", "arn:aws-us-gov:bedrock:us-gov-west-1::foundation-model/anthropic.claude-sonnet-4-6", nil},
		{"openai", "gpt-5.5", tiered(usd(5, 30, 0.5, 5, 0), 272_000, usd(10, 45, 1, 10, 0))},
		{"openai", "gpt-6.2-sol", tiered(usd(2, 10, 0.1, 2.5, 0), 272_000, usd(4, 15, 0.2, 5, 0))},
		{"openai", "gpt-4o-2024-08-06", usd(2.5, 10, 1.25, 2.5, 0)},
		{"openai", "gpt-4o-2024-05-13", usd(5, 15, 5, 5, 0)},
		{"gemini", "models/gemini-3.7-flash", usd(1.5, 7.5, 0.15, 1.5, 0)},
		{"gemini", "gemini-4-hydrogen", usd(1.5, 7.5, 0.075, 1.5, 0)},
		{"deepseek", "deepseek-v4-pro", usd(1.32, 3.96, 0.044, 1.32, 0)},
		{"minimax", "minimax-m2.7", usd(0.3, 1.2, 0.06, 0.375, 0)},
		{"mistral", "mistral-small-latest", usd(0.15, 0.6, 0.015, 0.15, 0)},
		{"kimi", "kimi-for-coding", nil},
		{"openrouter", "anthropic/claude-sonnet-5.5", usd(2, 10, 0.1, 2.5, 4)},
		{"openrouter", "qwen/qwen3-coder:free", &api.Price{}},
		{"openrouter", "z-ai/glm-5.2:nitro", nil},
	} {
		if info, ok := Lookup(c.provider, c.id); !ok || !reflect.DeepEqual(info.Price, c.want) {
			t.Errorf("%s/%s: got %+v, %v; want %+v", c.provider, c.id, info.Price, ok, c.want)
		}
	}
}

func TestLookalikesAreUnknown(t *testing.T) {
	for _, c := range [][2]string{
		{"anthropic", ""}, {"anthropic", "claude"}, {"anthropic", "zzz"}, {"anthropic", "gpt-5.5"}, {"", "gpt-5.5"},
		{"anthropic", "claude-opus-4-9"}, {"anthropic", "claude-sonnet-5-9"}, {"openai", "gpt-oss-120b"},
		{"bedrock", "anthropic.claude-sonnet-4-5-20260101"}, {"openai", "ft:gpt-4o:acme"}, {"openai", "azure/gpt-4o"},
		{"openrouter", "other/gpt-4o"}, {"openrouter", "openai/gpt-4o:free"}, {"deepseek", "deepseek-v4-pro-0813"},
		{"bedrock", "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3"},
	} {
		if info, ok := Lookup(c[0], c[1]); ok {
			t.Errorf("%s/%s: got %+v", c[0], c[1], info)
		}
	}
}

func TestGuess(t *testing.T) {
	for id, want := range map[string][2]int{
		"anthropic/claude-sonnet-4.5":             {200_000, 64_000},
		"bedrock/us.anthropic.claude-opus-4-6-v1": {1_000_000, 128_000},
		"azure/gpt-5-2025-08-07":                  {272_000, 128_000},
		"mistral-medium-3.5":                      {262_144, 0},
		"qwen3-coder:30b":                         {},
	} {
		if info, ok := Guess(id); ok != (want[0] > 0) || [2]int{info.Window, info.MaxOutput} != want || info.Price != nil {
			t.Errorf("%s: got %+v, %v; want %v", id, info, ok, want)
		}
	}
}

func TestANewModelInheritsFromItsFamily(t *testing.T) {
	for id, want := range map[string]int{
		"claude-opus-9":                     1_000_000,
		"us.anthropic.claude-haiku-9-1":     1_000_000,
		"claude-haiku-4-9":                  200_000,
		"anthropic/claude-limerick-9":       1_000_000,
		"gpt-9.5-sol":                       922_000,
		"gpt-9":                             922_000,
		"gemini-9-helium":                   1_048_576,
		"moonshotai/kimi-k9":                1_048_576,
		"grok-9":                            500_000,
		"glm-4-9b":                          0,
		"gpt-35-mine":                       0,
		"claude-instant-1":                  0,
		"mistral-7b-instruct-v0.9":          32_768,
		"deepseek-r1-distill-mine-9b":       0,
		"application-inference-profile/a1b": 0,
		"scripted":                          0,
	} {
		info, ok := Predecessor(id)
		if ok != (want > 0) || info.Window != want || info.Price != nil {
			t.Errorf("%s: got %+v, %v; want %d", id, info, ok, want)
		}
	}
}

func TestEfforts(t *testing.T) {
	for id, want := range map[string]string{
		"claude-opus-5-6":    "[low medium high xhigh max]",
		"claude-haiku-4-5":   "[]",
		"gpt-5.5":            "[none low medium high xhigh]",
		"gemini-4-hydrogen":  "[low medium high xhigh]",
		"mistral-medium-3-5": "[none high]",
		"kimi-k3":            "[low high max]",
	} {
		info, _ := Guess(id)
		if got := fmt.Sprint(info.Efforts); got != want {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
}

func TestPrefersPatches(t *testing.T) {
	for want, ids := range map[bool][]string{
		true:  {"gpt-5", "GPT-6.2-sol", "azure/gpt-4.1-mini-2025-04-14", "codex-mini-latest", "openai.gpt-12", "ft:gpt-4.1:acme", "team-gpt-5.5"},
		false: {"", "gpt-", "gpt-4o", "gpt-4-1106-preview", "gpt-35-turbo", "gpt-3.5-turbo", "openai/gpt-oss-20b", "o3", "claude-opus-5-6"},
	} {
		for _, id := range ids {
			if PrefersPatches(id) != want {
				t.Errorf("%s: want %v", id, want)
			}
		}
	}
}

func TestOnlyCurrentModelsAreListed(t *testing.T) {
	for provider, c := range map[string]struct{ current, retired string }{
		"anthropic":  {"claude-sonnet-5-6", "claude-opus-4-1"},
		"vertex":     {"claude-haiku-4-5@20251001", "claude-sonnet-4-5@20250929"},
		"openai":     {"gpt-6.2-sol", "gpt-5-codex"},
		"gemini":     {"gemini-4-neon", "gemini-2.5-pro"},
		"moonshot":   {"kimi-k3", "moonshot-v1-8k"},
		"openrouter": {"anthropic/claude-opus-5.6", "anthropic/claude-3-haiku"},
	} {
		ids := Models(provider)
		if !slices.IsSorted(ids) || !slices.Contains(ids, c.current) || slices.Contains(ids, c.retired) {
			t.Errorf("%s: got %q", provider, ids)
		}
	}
}

// The generator spells names and writes numbers in another language, so every row is read back.
func TestEveryRowIsWellFormed(t *testing.T) {
	previous := ""
	for r := range rowsFrom("") {
		if r.model < previous || r.model != parseName(r.id).model {
			t.Fatalf("%s/%s is filed under %s, after %s", r.provider, r.id, r.model, previous)
		}
		previous = r.model
		info, _ := Lookup(r.provider, r.id)
		if !reflect.DeepEqual(info, r.info()) {
			t.Errorf("%s/%s: got %+v, which is another row's", r.provider, r.id, info)
		}
		if (r.listed && info.Window == 0) || (info.MaxOutput > 0 && info.MaxOutput >= info.Window) {
			t.Errorf("%s/%s: a window of %d for an output of %d", r.provider, r.id, info.Window, info.MaxOutput)
		}
		p := info.Price
		if p != nil && r.listed && (p.CacheRead > p.Input || p.CacheWrite > 2*p.Input || (p.Tier != nil && p.Tier.Price.Input < p.Input)) {
			t.Errorf("%s/%s: implausible prices %+v", r.provider, r.id, p)
		}
	}
}

func FuzzLookup(f *testing.F) {
	f.Add("bedrock", "arn:aws:bedrock:x/us.anthropic.claude-haiku-4-5-20251001-v1:0")
	f.Add("openai", "gpt-4o-2024-05-13")
	f.Fuzz(func(t *testing.T, provider, id string) {
		info, listed := Lookup(provider, id)
		if _, guessed := Guess(id); listed && info.Window > 0 && !guessed {
			t.Errorf("got %+v, and guessed: %v", info, guessed)
		}
		if inherited, ok := Predecessor(id); ok && inherited.Window == 0 {
			t.Errorf("%s inherits no window, and prefers patches: %v", id, PrefersPatches(id))
		}
	})
}

func BenchmarkLookup(b *testing.B) {
	for b.Loop() {
		Lookup("anthropic", "claude-sonnet-4-5")
	}
}
