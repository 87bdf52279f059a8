package plugin

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/engine/asset"
)

// maxFilled bounds the text that is inserted into one file, which could name a long default many times.
const maxFilled = 4 << 20

// option is an entry of userConfig, with the user's value or else its default.
type option struct {
	value                         string
	hasValue, sensitive, required bool
}

// options holds a plugin's options by key. The plugin's author or the user wrote their values,
// so they are filled in as text before anything is parsed. A secret is never filled
// in: it stays in the client's environment until a server or a hook starts.
type options map[string]option

// optionsOf combines the declared options with the user's values. A secret never takes its value from a settings file.
func optionsOf(declarations []declaration, chosen map[string]string) options {
	all := options{}
	for _, d := range declarations {
		for key, declared := range d.UserConfig {
			if all[key].hasValue {
				continue
			}
			o := option{sensitive: strings.EqualFold(declared.Sensitive, "true"), required: strings.EqualFold(declared.Required, "true")}
			o.value, o.hasValue = chosen[key]
			if !o.hasValue || o.sensitive {
				o.value, o.hasValue = optionText(&declared.Default)
			}
			all[key] = o
		}
	}
	return all
}

// optionText returns a value as text, and a list with commas between its items.
func optionText(node *yaml.Node) (text string, ok bool) {
	if node.Kind != yaml.SequenceNode {
		return node.Value, node.Kind == yaml.ScalarNode && isSet(node)
	}
	var items []string
	for _, item := range node.Content {
		items = append(items, item.Value)
	}
	return strings.Join(items, ","), true
}

// variableOf returns the name of an option in the environment.
func variableOf(key string) string {
	return hooks.OptionPrefix + strings.Map(func(r rune) rune {
		if ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9') {
			return r
		}
		return '_'
	}, strings.ToUpper(key))
}

// export adds the options that are not secret to the plugin's variables, and returns
// the names of the secrets' variables.
func (all options) export(variables map[string]string) (sensitive []string) {
	for _, key := range sortedKeys(all) {
		if o := all[key]; o.sensitive {
			sensitive = append(sensitive, variableOf(key))
		} else if o.hasValue {
			variables[variableOf(key)] = o.value
		}
	}
	return sensitive
}

// fill replaces each ${user_config.KEY}. In JSON, a secret or an option without a
// value becomes its variable; in Markdown, which the model reads, it stays as it is.
func (all options) fill(text string, inJSON bool) string {
	inserted := 0
	return configfile.Substitute(text, func(name string) (string, bool) {
		key, isOption := strings.CutPrefix(name, "user_config.")
		o, declared := all[key]
		fromEnvironment := o.sensitive || !o.hasValue
		if !isOption || !declared || inserted > maxFilled || (fromEnvironment && !inJSON) {
			return "", false
		}
		value := o.value
		switch {
		case fromEnvironment && o.required && o.value == "":
			value = "${" + variableOf(key) + "}"
		case fromEnvironment:
			value = "${" + variableOf(key) + ":-" + o.value + "}"
		}
		if inJSON {
			quoted, _ := json.Marshal(value) // A string always encodes.
			value = string(quoted[1 : len(quoted)-1])
		}
		inserted += len(value)
		return value, true
	})
}

// Configure gives the plugins the options that pluginConfigs has for them in the user's
// settings files. It skips a broken file, which the other readers of that file report.
func Configure(files asset.Files, plugins []Located, settingsFiles ...string) {
	for _, path := range settingsFiles {
		data, err := files.ReadFile(path)
		if err != nil || len(plugins) == 0 {
			continue
		}
		var settings struct {
			Configs map[string]struct {
				Options map[string]yaml.Node `yaml:"options"`
			} `yaml:"pluginConfigs"`
		}
		_, _ = configfile.Read(path, data, &settings)
		for i := range plugins {
			p := &plugins[i]
			if p.Options == nil {
				p.Options = map[string]string{}
			}
			for key, node := range settings.Configs[p.ID].Options {
				if text, ok := optionText(&node); ok {
					p.Options[key] = text
				}
			}
		}
	}
}

// filledFiles reads a plugin's files with its options filled in.
type filledFiles struct {
	asset.Files
	options options
}

func (f filledFiles) ReadFile(path string) ([]byte, error) {
	data, err := f.Files.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return []byte(f.options.fill(string(data), strings.EqualFold(filepath.Ext(path), ".json"))), nil
}
