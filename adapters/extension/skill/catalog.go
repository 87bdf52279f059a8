package skill

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

const (
	// maxEntry bounds the characters of one skill's line in the catalog.
	maxEntry = 1536
	// minDescription is the shortest description that tells anything. Below it, only the name is listed.
	minDescription = 20
)

// Catalog returns the system prompt's list of what the Skill tool can load, or "" if
// there is nothing.
func Catalog(assets []asset.Asset) string { return catalog(assets, maxEntry, maxEntry) }

// CatalogWithin returns the list in at most room bytes, if names alone fit, and says
// what it cut. The descriptions from plugins and luc itself are shortened first, and
// the user's own and the project's only when the others are down to their names.
func CatalogWithin(assets []asset.Asset, room int) (text, lost string) {
	longestThatFits := func(build func(limit int) string) int {
		return sort.Search(maxEntry+1, func(limit int) bool { return len(build(limit)) > room }) - 1
	}
	others := longestThatFits(func(limit int) string { return catalog(assets, maxEntry, limit) })
	if others == maxEntry {
		return Catalog(assets), ""
	}
	if others >= 0 {
		return catalog(assets, maxEntry, others), describeCut(others, "the descriptions of the skills that are not your own")
	}
	own := max(0, longestThatFits(func(limit int) string { return catalog(assets, limit, 0) }))
	return catalog(assets, own, 0), describeCut(own, "the descriptions of skills")
}

func describeCut(limit int, what string) string {
	if limit < minDescription {
		return what
	}
	return fmt.Sprintf("all past %d characters of %s", limit, what)
}

// catalog cuts the descriptions of the user's own skills to ownLimit characters, and the
// descriptions of the other skills to otherLimit.
func catalog(assets []asset.Asset, ownLimit, otherLimit int) string {
	var entries []string
	for _, a := range assets {
		if a.Skill == nil || !a.Skill.ForModel {
			continue
		}
		limit := ownLimit
		if a.Package != "" || a.Layer == api.BuiltIn {
			limit = otherLimit
		}
		entry := a.Name
		if limit >= minDescription {
			entry = clipDescription(a.Name+": "+clipDescription(a.Description, limit), maxEntry)
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return ""
	}
	slices.Sort(entries)
	return "Skills. When one fits the task, load it with the Skill tool first:\n- " + strings.Join(slices.Compact(entries), "\n- ")
}

// Hint names the skills that are always relevant, or have a trigger in the prompt
// in any letter case. It is empty if there are none.
func Hint(assets []asset.Asset, prompt string) string {
	prompt = strings.ToLower(prompt)
	inPrompt := func(trigger string) bool {
		trigger = strings.TrimSpace(trigger)
		return trigger != "" && strings.Contains(prompt, strings.ToLower(trigger))
	}
	var names []string
	for _, a := range assets {
		if s := a.Skill; s != nil && s.ForModel && (s.Always || slices.ContainsFunc(s.Triggers, inPrompt)) {
			names = append(names, a.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return "These skills may help with this request; load them with the Skill tool if you have not: " + strings.Join(names, ", ")
}

// clipDescription returns text as one line of at most limit characters. It is for the model,
// so unlike render.Line it keeps invisible characters, such as the joiners of Persian and emoji.
func clipDescription(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}
