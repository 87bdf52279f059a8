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

// basePrompt is the name of the prompt that system.md replaces.
const basePrompt = "system"

func loadPrompts(files asset.Files, dir string, o Options) asset.Found {
	paths, found := configfile.List(files, api.KindPrompt, dir, false, ".yaml", ".yml", ".json", ".md")
	paths = slices.DeleteFunc(paths, isOtherMarkdown)
	found.Add(parseFiles(files, api.KindPrompt, paths, func(f *manifestFile) (asset.Found, error) {
		switch {
		case keyword(filepath.Ext(f.path)) != ".md":
			return parsePrompt(f)
		case o.Package:
			return asset.Found{}, configfile.Errorf(f.path, 1,
				"a package cannot replace the base prompt; put the text in a luc.prompt/v1 manifest")
		}
		return parseBasePrompt(f), nil
	}))
	return found
}

// isOtherMarkdown reports whether a file is Markdown, but not system.md.
func isOtherMarkdown(path string) bool {
	return keyword(filepath.Ext(path)) == ".md" && keyword(configfile.Stem(path)) != basePrompt
}

func parseBasePrompt(f *manifestFile) asset.Found {
	content := strings.TrimSpace(frontmatter.Decode(f.data))
	if content == "" {
		return asset.Found{}
	}
	prompt := asset.Prompt{Text: content, Base: true}
	return f.asset(api.KindPrompt, basePrompt, "Replaces luc's base prompt.", "", asset.Content{Prompt: &prompt})
}

// promptMatch limits a prompt to some providers and models. An empty list sets no limit.
type promptMatch struct {
	Providers []string `yaml:"providers"`
	Models    []string `yaml:"models"`
	Prefixes  []string `yaml:"model_prefixes"`
}

func parsePrompt(f *manifestFile) (asset.Found, error) {
	var m struct {
		Schema      string      `yaml:"schema"`
		ID          string      `yaml:"id"`
		Description string      `yaml:"description"`
		Prompt      string      `yaml:"prompt"`
		Match       promptMatch `yaml:"match"`
	}
	if err := f.decode(&m); err != nil {
		return asset.Found{}, err
	}
	if err := f.checkSchema(m.Schema, "luc.prompt/v1"); err != nil {
		return asset.Found{}, err
	}
	prompt := asset.Prompt{Text: strings.TrimSpace(m.Prompt), Matches: m.Match.matches}
	if prompt.Text == "" {
		return asset.Found{}, f.errorf("prompt", "there is no text; write it under prompt")
	}
	id := cmp.Or(keyword(m.ID), keyword(configfile.Stem(f.path)))
	if id == basePrompt { // A manifest adds to the base prompt, and must not replace it.
		id += "-addition"
	}
	return f.asset(api.KindPrompt, id, m.Description, "", asset.Content{Prompt: &prompt}), nil
}

func (m promptMatch) matches(provider, model string) bool {
	return m.matchesProvider(keyword(provider)) && m.matchesModel(keyword(model))
}

func (m promptMatch) matchesProvider(provider string) bool {
	providers := keywords(m.Providers)
	isSame := func(name string) bool { return canonicalProvider(name) == canonicalProvider(provider) }
	return len(providers) == 0 || slices.ContainsFunc(providers, isSame)
}

func (m promptMatch) matchesModel(model string) bool {
	models := keywords(m.Models)
	prefixes := keywords(m.Prefixes)
	if len(models) == 0 && len(prefixes) == 0 {
		return true
	}
	startsModel := func(prefix string) bool { return strings.HasPrefix(model, prefix) }
	return slices.Contains(models, model) || slices.ContainsFunc(prefixes, startsModel)
}

func canonicalProvider(provider string) string {
	if provider == "openai-compatible" {
		return "openai"
	}
	return provider
}
