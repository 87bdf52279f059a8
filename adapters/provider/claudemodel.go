package provider

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/catalog"
)

// ClaudeModel returns "provider/model" for the model that Claude Code's settings name, such as
// "opus". It reports false unless the provider of the current model serves Claude, and no
// variable names a model.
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
	case strings.ContainsAny(family, "0123456789-/:"): // This is a model's id, and not a family.
		return d.ID + "/" + name, true
	}
	id := s.Getenv("ANTHROPIC_DEFAULT_" + strings.ToUpper(family) + "_MODEL")
	if id == "" {
		id = newestClaude(d.ID, family)
	}
	return d.ID + "/" + id, id != ""
}

// newestClaude returns the provider's id for the latest Claude of a family, or "".
func newestClaude(provider, family string) string {
	isSeparator := func(r rune) bool { return r == '-' || r == '@' }
	isDateOrRevision := func(part string) bool { return len(part) != 1 }
	var newestID string
	var newestVersion []string
	for _, id := range catalog.Models(provider) {
		_, rest, found := strings.Cut(id, "claude-"+family+"-")
		version := slices.DeleteFunc(strings.FieldsFunc(rest, isSeparator), isDateOrRevision)
		if found && slices.Compare(version, newestVersion) > 0 {
			newestID = id
			newestVersion = version
		}
	}
	return newestID
}
