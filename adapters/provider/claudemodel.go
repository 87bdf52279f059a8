package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/catalog"
)

const (
	// longWindowSuffix after a model's name asks for a window of longWindow tokens. It is never sent.
	longWindowSuffix = "[1m]"
	longWindow       = 1_000_000
)

// cutLongWindow returns a model's name without longWindowSuffix, and whether it had that.
func cutLongWindow(name string) (string, bool) {
	if strings.HasSuffix(name, longWindowSuffix) || strings.HasSuffix(name, strings.ToUpper(longWindowSuffix)) {
		return name[:len(name)-len(longWindowSuffix)], true
	}
	return name, false
}

// claudeAliases returns Claude Code's names for the latest model of a family.
func claudeAliases() []string {
	return []string{"sonnet", "opus", "haiku", "fable", "best", "opusplan"}
}

// aliasedFamily returns the family of Claude, such as "opus", that an alias stands for, or "".
func aliasedFamily(name string) string {
	name = strings.ToLower(name)
	switch {
	case name == "best" || name == "opusplan":
		return "opus"
	case slices.Contains(claudeAliases(), name):
		return name
	}
	return ""
}

// isClaudeCodeProvider reports whether Claude Code's variables are meant for a provider.
func isClaudeCodeProvider(d Definition) bool {
	return d.preset && slices.Contains([]string{"anthropic", "bedrock", "vertex"}, d.ID)
}

// claudeVendor returns the provider in the catalogue whose ids for Claude a provider takes,
// or "" if it serves no Claude. A gateway is taken to use Anthropic's ids.
func (s Setup) claudeVendor(d Definition) string {
	switch {
	case d.local || d.Program != nil:
		return ""
	case d.Wire.isCloud():
		return string(d.Wire)
	case d.preset && d.ID == "openrouter":
		return d.ID
	case d.preset && d.ID != "anthropic" && !s.hasCustomURL(d):
		return ""
	}
	if base, wire, err := s.address(d); err == nil {
		return cmp.Or(vendorAt(base, wire), "anthropic")
	}
	return "anthropic"
}

// expandAlias returns the provider's id for a name such as "sonnet", and any other name as it
// is. The result may end in longWindowSuffix. A model that the user has described under
// such a name keeps it.
func (s Setup) expandAlias(d Definition, name string) string {
	bare, wantsLongWindow := cutLongWindow(name)
	if strings.EqualFold(bare, "default") && isClaudeCodeProvider(d) {
		bare, _ = cutLongWindow(d.DefaultModel)
	}
	id := bare
	family := aliasedFamily(bare)
	if family != "" && !s.describesModel(d, bare) {
		if vendor := s.claudeVendor(d); vendor != "" {
			pinned := s.variable("ANTHROPIC_DEFAULT_" + strings.ToUpper(family) + "_MODEL")
			id = cmp.Or(pinned, catalog.Latest(vendor, "claude-"+family), bare)
		}
	}
	if _, hasSuffix := cutLongWindow(id); wantsLongWindow && !hasSuffix {
		id += longWindowSuffix
	}
	return id
}

// describesModel reports whether a manifest or the settings describe a provider's model.
func (s Setup) describesModel(d Definition, id string) bool {
	_, inManifest := d.Models[id]
	_, inSettings := s.Models[strings.ToLower(id)]
	_, inSettingsOfProvider := s.Models[d.ID+"/"+strings.ToLower(id)]
	return inManifest || inSettings || inSettingsOfProvider
}

// ClaudeModel returns "provider/model" for the model that Claude Code's settings name, such as
// "opus". It reports false unless the provider of the current model serves Claude, and no
// variable names a model.
func (s Setup) ClaudeModel(name, current string) (string, bool) {
	if name == "" || s.Getenv("ANTHROPIC_MODEL") != "" {
		return "", false
	}
	d, _, err := s.resolve(current)
	if err != nil || !isClaudeCodeProvider(d) {
		return "", false
	}
	bare, _ := cutLongWindow(name)
	isAlias := aliasedFamily(bare) != "" || strings.EqualFold(bare, "default")
	if !isAlias && !strings.ContainsAny(bare, "0123456789-/:") {
		return "", false
	}
	return d.ID + "/" + s.expandAlias(d, name), true
}
