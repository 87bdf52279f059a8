package luc

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/document/frontmatter"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

const basePrompt = "system"

func loadPrompts(files asset.Files, dir string, o Options) asset.Found {
	paths, found := configfile.List(files, api.KindPrompt, dir, false, ".yaml", ".yml", ".json", ".md")
	found.Add(parseEach(files, api.KindPrompt, slices.DeleteFunc(paths, isOtherMarkdown), func(f *file) (asset.Found, error) {
		switch {
		case word(filepath.Ext(f.path)) != ".md":
			return parsePrompt(f)
		case o.Package:
			return asset.Found{}, configfile.Errorf(f.path, 1, "a package cannot replace the base prompt; put the text in a luc.prompt/v1 manifest")
		}
		return parseBasePrompt(f), nil
	}))
	return found
}

func isOtherMarkdown(path string) bool {
	return word(filepath.Ext(path)) == ".md" && word(configfile.Stem(path)) != basePrompt
}

func parseBasePrompt(f *file) asset.Found {
	content := strings.TrimSpace(frontmatter.Decode(f.data))
	if content == "" {
		return asset.Found{}
	}
	return f.asset(api.KindPrompt, basePrompt, "Replaces luc's base prompt.", "", asset.Content{Prompt: &asset.Prompt{Text: content, Base: true}})
}

type promptMatch struct {
	Providers []string `yaml:"providers"`
	Models    []string `yaml:"models"`
	Prefixes  []string `yaml:"model_prefixes"`
}

func parsePrompt(f *file) (none asset.Found, err error) {
	var m struct {
		Schema      string      `yaml:"schema"`
		ID          string      `yaml:"id"`
		Description string      `yaml:"description"`
		Prompt      string      `yaml:"prompt"`
		Match       promptMatch `yaml:"match"`
	}
	if err := f.decode(&m); err != nil {
		return none, err
	}
	if err := f.checkSchema(m.Schema, "luc.prompt/v1"); err != nil {
		return none, err
	}
	prompt := asset.Prompt{Text: strings.TrimSpace(m.Prompt), Matches: m.Match.matches}
	if prompt.Text == "" {
		return none, f.errorf("prompt", "there is no text; write it under prompt")
	}
	id := cmp.Or(word(m.ID), word(configfile.Stem(f.path)))
	if id == basePrompt { // which it must not replace
		id += "-addition"
	}
	return f.asset(api.KindPrompt, id, m.Description, "", asset.Content{Prompt: &prompt}), nil
}

func (m promptMatch) matches(provider, model string) bool {
	providers, models, prefixes := words(m.Providers), words(m.Models), words(m.Prefixes)
	isProvider := func(name string) bool { return unalias(name) == unalias(word(provider)) }
	startsModel := func(prefix string) bool { return strings.HasPrefix(word(model), prefix) }
	return (providers == nil || slices.ContainsFunc(providers, isProvider)) &&
		(models == nil && prefixes == nil || slices.Contains(models, word(model)) || slices.ContainsFunc(prefixes, startsModel))
}

func unalias(provider string) string {
	if provider == "openai-compatible" {
		return "openai"
	}
	return provider
}
