package skill

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/engine/asset"
)

// overlay applies a luc.yaml, which wins over the front matter.
func (d *definition) overlay(files asset.Files, path string) error {
	var m struct {
		Name             string   `yaml:"name"`
		Description      string   `yaml:"description"`
		ShortDescription string   `yaml:"short_description"`
		DefaultPrompt    string   `yaml:"default_prompt"`
		Triggers         []string `yaml:"triggers"`
		Always           bool     `yaml:"always"`
		Interface        struct {
			DisplayName      string `yaml:"display_name"`
			ShortDescription string `yaml:"short_description"`
			DefaultPrompt    string `yaml:"default_prompt"`
		} `yaml:"interface"`
	}
	content, err := files.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := configfile.Read(path, content, &m); err != nil {
		return err
	}
	d.content = slices.Concat(d.content, content)
	d.name, d.title = firstText(m.Name, d.name), firstText(m.Interface.DisplayName)
	d.description = firstText(m.Interface.ShortDescription, m.ShortDescription, m.Description, d.description)
	d.body = firstText(d.body, m.Interface.DefaultPrompt, m.DefaultPrompt)
	d.always = d.always || m.Always
	if len(m.Triggers) > 0 {
		d.triggers = m.Triggers
	}
	return nil
}

func firstText(texts ...string) string {
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" {
			return text
		}
	}
	return ""
}
