package provider

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/catalog"
)

// ClaudeModel returns "provider/model" for the model that Claude Code's settings name.
// It counts only where the provider that would be used for current serves Claude,
// and no variable names a model.
func (s Setup) ClaudeModel(name, current string) (string, bool) {
	name = strings.TrimSuffix(name, "[1m]")
	if name == "" || s.Getenv("ANTHROPIC_MODEL") != "" {
		return "", false
	}
	d, _, err := s.resolve(current)
	if err != nil || !slices.Contains([]string{"anthropic", "bedrock", "vertex"}, d.ID) {
		return "", false
	}
	family := strings.TrimSuffix(strings.ToLower(name), "plan")
	switch {
	case family == "default" || family == "best":
		return d.ID + "/" + d.DefaultModel, true
	case strings.ContainsAny(family, "0123456789-/:"):
		return d.ID + "/" + name, true
	}
	id := s.Getenv("ANTHROPIC_DEFAULT_" + strings.ToUpper(family) + "_MODEL")
	if id == "" {
		id = newest(d.ID, family)
	}
	return d.ID + "/" + id, id != ""
}

// newest returns the provider's id of the latest Claude of a family, or "".
func newest(provider, family string) (newestID string) {
	var latest []string
	for _, id := range catalog.Models(provider) {
		_, version, found := strings.Cut(id, "claude-"+family+"-")
		isDateOrRevision := func(part string) bool { return len(part) != 1 }
		numbers := slices.DeleteFunc(strings.FieldsFunc(version, func(r rune) bool { return r == '-' || r == '@' }), isDateOrRevision)
		if found && slices.Compare(numbers, latest) > 0 {
			newestID = id
			latest = numbers
		}
	}
	return newestID
}
