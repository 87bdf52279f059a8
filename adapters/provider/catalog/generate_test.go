package catalog

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

var update = flag.Bool("update", false, "rewrite models.txt")

// sources pairs luc's providers with catwalk's: makers first, then those that host others' models.
var sources = [][2]string{
	{"anthropic", "anthropic"}, {"openai", "openai"}, {"gemini", "gemini"}, {"deepseek", "deepseek"},
	{"moonshot", "moonshot"}, {"kimi", "kimi-coding"}, {"xai", "xai"}, {"zai", "zai"}, {"minimax", "minimax"},
	{"bedrock", "bedrock"}, {"vertex", "vertexai"}, {"cerebras", "cerebras"}, {"groq", "groq"}, {"openrouter", "openrouter"},
}

type entry struct {
	provider, id string
	model.Info
}

func TestTableMatchesCatwalk(t *testing.T) {
	entries := generate()
	var want strings.Builder
	for _, e := range entries {
		want.WriteString(e.line())
	}
	if *update {
		if err := os.WriteFile("models.txt", []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if table != want.String() {
		t.Fatal("models.txt is out of date; run this test with -update")
	}
	for _, e := range entries {
		if got, _ := Lookup(e.provider, e.id); !reflect.DeepEqual(got, e.Info) {
			t.Errorf("%s/%s: got %+v at %+v, want %+v at %+v", e.provider, e.id, got, got.Price, e.Info, e.Price)
		}
		if e.Window <= 0 || e.MaxOutput >= e.Window {
			t.Errorf("%s/%s: a window of %d for an output of %d", e.provider, e.id, e.Window, e.MaxOutput)
		}
		if p := e.Price; p != nil && (p.CacheRead > p.Input || p.CacheRead > p.CacheWrite || p.CacheWrite > 2*p.Input) {
			t.Errorf("%s/%s: implausible prices %+v", e.provider, e.id, p)
		}
	}
}

func (e entry) line() string {
	takes, efforts := "images", []string{}
	if e.TextOnly {
		takes = "text"
	}
	for _, effort := range e.Efforts {
		efforts = append(efforts, string(effort))
	}
	fields := []any{parseName(e.id).model, e.provider, e.id, e.Window, e.MaxOutput, takes, cmp.Or(strings.Join(efforts, ","), noEfforts)}
	if p := e.Price; p != nil {
		fields = append(fields, p.Input, p.Output, p.CacheRead, p.CacheWrite)
	}
	return fmt.Sprintln(fields...)
}

func generate() []entry {
	lists := map[string][]catwalk.Model{}
	for _, p := range embedded.GetAll() {
		lists[string(p.ID)] = p.Models
	}
	var entries []entry
	for _, source := range sources {
		for _, m := range complete(source[0], lists[source[1]], lists) {
			entries = append(entries, convert(source[0], m))
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(parseName(a.id).model, parseName(b.id).model) })
	return entries
}

// complete fills the gaps in one provider's list from the others.
func complete(provider string, own []catwalk.Model, lists map[string][]catwalk.Model) (models []catwalk.Model) {
	find := func(list []catwalk.Model, id string) int {
		return slices.IndexFunc(list, func(m catwalk.Model) bool { return parseName(m.ID).model == parseName(id).model })
	}
	switch provider {
	case "openai": // this snapshot costs twice as much as its alias
		m := lists["openrouter"][slices.IndexFunc(lists["openrouter"], func(m catwalk.Model) bool { return m.ID == "openai/gpt-4o-2024-05-13" })]
		m.ID = strings.TrimPrefix(m.ID, "openai/")
		return append(slices.Clone(own), m)
	case "bedrock": // from Claude 4.5 on, global profiles cost Anthropic's prices and the others a tenth more
		for _, m := range own {
			direct := lists["anthropic"][find(lists["anthropic"], m.ID)]
			add := func(region string, factor float64) {
				_, rest, _ := strings.Cut(m.ID, ".")
				m.ID = region + "." + rest
				m.CostPer1MIn, m.CostPer1MOut = direct.CostPer1MIn*factor, direct.CostPer1MOut*factor
				m.CostPer1MInCached, m.CostPer1MOutCached = direct.CostPer1MInCached*factor, direct.CostPer1MOutCached*factor
				models = append(models, m)
			}
			if parseName(m.ID).model == "claude-opus-4-1" {
				add("us", 1)
				continue
			}
			add("global", 1)
			add("us", 1.1)
		}
		return models
	case "vertex": // it serves the Claude models that Bedrock does, and writes a date after an @
		models = slices.Clone(own)
		for _, m := range lists["anthropic"] {
			if find(own, m.ID) < 0 && find(lists["bedrock"], m.ID) >= 0 {
				models = append(models, m)
			}
		}
		for i, m := range models {
			if n := parseName(m.ID); n.date != "" {
				models[i].ID = n.model + "@" + n.date
			}
		}
		return models
	}
	return own
}

func convert(provider string, m catwalk.Model) entry {
	e := entry{provider, m.ID, model.Info{
		Window: int(m.ContextWindow), MaxOutput: int(m.DefaultMaxTokens), TextOnly: !m.SupportsImages, Price: price(provider, m),
	}}
	for _, level := range api.Effort("").Values() {
		if slices.Contains(m.ReasoningLevels, level) {
			e.Efforts = append(e.Efforts, api.Effort(level))
		}
	}
	if provider == "openrouter" && e.MaxOutput == e.Window/10 { // catwalk's stand-in for a limit that it lacks
		e.MaxOutput = 0
	}
	if provider == "openrouter" || provider == "minimax" { // more is a share of the window, not a known limit
		e.MaxOutput = min(e.MaxOutput, 128_000)
	}
	switch name := parseName(m.ID).model; {
	case name == "claude-sonnet-4", name == "claude-sonnet-4-5": // more took a beta header
		e.Window = 200_000
	case name == "claude-sonnet-4-6", name == "claude-opus-4-6": // this no longer does
		e.Window = 1_000_000
	case strings.HasPrefix(name, "gpt-5") && e.Window >= 400_000: // the prompt may not use the room of the longest reply
		e.Window -= 128_000
	case name == "gemini-3-5-flash": // a tenth of the input, as catwalk has it under OpenRouter
		e.Price.CacheRead = 0.15
	case name == "minimax-m3":
		e.TextOnly = false
	case name == "kimi-k2-instruct-0905": // it does not reason
		e.Efforts = nil
	}
	return e
}

// price untangles the two cache columns. They are meant for writes and reads, in
// that order, but many lists have the price of a read in the first.
func price(provider string, m catwalk.Model) *api.Price {
	input, write, read := m.CostPer1MIn, m.CostPer1MInCached, m.CostPer1MOutCached
	switch {
	case strings.HasSuffix(m.ID, ":free"):
		return &api.Price{}
	case input == 0 || m.CostPer1MOut == 0:
		return nil
	case provider == "minimax":
		read, write = write, read
	case write == 0 || write >= input:
	case provider == "openrouter": // Gemini's fee for storage, on top of the input
		write += input
	default:
		read, write = write, 0
	}
	round := func(dollars float64) float64 { return math.Round(dollars*1e6) / 1e6 }
	return &api.Price{Input: round(input), Output: round(m.CostPer1MOut), CacheRead: round(cmp.Or(read, input)), CacheWrite: round(cmp.Or(write, input))}
}
