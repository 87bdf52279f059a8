// Package catalog knows the windows, limits and list prices of hosted models.
// Its table comes from genai-prices and LiteLLM (see NOTICE) and is searched where
// it lies in the binary, so it costs nothing at start.
package catalog

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/model"
)

// Lookup returns what is known of a provider's model, under any of its aliases.
// Price is nil if the id is billed otherwise than the listed model.
func Lookup(provider, id string) (model.Info, bool) {
	asked := parseName(id)
	found, ok := closest(asked, func(r row) bool { return r.provider == provider && parseName(r.id).owner == asked.owner })
	if !ok {
		return model.Info{}, false
	}
	info := found.info()
	if parseName(found.id).billing != asked.billing {
		info.Price = nil
	}
	return info, true
}

// Guess returns what any provider says of the model, preferring the model's maker.
// It is for gateways, which set their own prices, so Price is nil.
func Guess(id string) (model.Info, bool) {
	asked := parseName(id)
	for candidate := range rowsOf(asked.model) {
		found, ok := closest(asked, func(r row) bool { return r.provider == candidate.provider && r.hasWindow() })
		if ok {
			info := found.info()
			info.Price = nil
			return info, true
		}
	}
	return model.Info{}, false
}

// Models returns the ids of a provider's current models, sorted.
func Models(provider string) []string {
	var ids []string
	for r := range rowsFrom("") {
		if r.provider == provider && r.listed {
			ids = append(ids, r.id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Canonical returns the spelling of a model's id that is the same at every provider, such as
// "claude-sonnet-4-5". It has no date.
func Canonical(id string) string { return parseName(id).model }

// PrefersPatches reports whether a model was trained to edit files with apply_patch, as GPT-4.1,
// GPT-5 and later, and the Codex models were. It goes by the name, so it holds at any gateway.
func PrefersPatches(id string) bool {
	name := parseName(id).model
	if strings.Contains(name, "codex") {
		return true
	}
	_, rest, isGPT := strings.Cut(name, "gpt-")
	rest, _, _ = strings.Cut(rest, ":") // A fine-tuned model has its owner's name there.
	if !isGPT || rest == "" || !isDigit(rune(rest[0])) {
		return false
	}
	const azureGPT35 = 35
	version := lineageOf(rest).version
	return version == 4.1 || (version >= 5 && version != azureGPT35)
}

// closest returns the eligible row that is most like the name. Among equals, the first wins.
func closest(asked name, eligible func(row) bool) (row, bool) {
	var best row
	bestScore := 0
	for r := range rowsOf(asked.model) {
		score := asked.similarity(parseName(r.id))
		if score > bestScore && eligible(r) {
			best = r
			bestScore = score
		}
	}
	return best, bestScore > 0
}
