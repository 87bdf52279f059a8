package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/tools/browser"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/permission"
)

// merger adds up layers in a viper of its own: one cannot be shared, and its
// AutomaticEnv would read the daemon's environment in place of the client's.
type merger struct {
	*Settings
	viper   *viper.Viper
	getenv  func(string) string
	trusted bool
}

func merge(layers []layer, getenv func(string) string, trusted bool) (*Settings, error) {
	m := merger{Settings: &Settings{}, viper: viper.NewWithOptions(viper.KeyDelimiter(viperDelimiter)), getenv: getenv, trusted: trusted}
	for _, k := range keys() {
		if text := k.Tag.Get("default"); text != "" {
			value, err := k.parse(text)
			if err != nil {
				return nil, err
			}
			m.viper.SetDefault(k.viperName(), value)
			m.noteSource(k, value, "default")
		}
	}
	for _, layer := range layers {
		assignments, err := parseFile(layer)
		if err != nil {
			return nil, err
		}
		if layer.text != nil {
			m.Files = append(m.Files, layer.path)
		}
		for _, a := range assignments {
			if err := m.apply(a, layer); err != nil {
				return nil, err
			}
		}
	}
	for _, k := range keys() {
		if text := k.fromEnvironment(getenv); text != "" {
			value, err := k.parse(text)
			if err != nil {
				return nil, api.Errorf(api.CodeBadConfig, "the variable %s %v", k.variable, err)
			}
			m.viper.Set(k.viperName(), value)
			if k.name == "model" {
				m.ClaudeModel = ""
			}
			m.noteSource(k, value, k.variable)
		}
	}
	err := m.viper.UnmarshalExact(m.Settings, func(c *mapstructure.DecoderConfig) { c.TagName = "key" })
	m.Permission.Mode, m.Approvals = m.Permission.Mode.Canonical()
	if m.Restrictions.NoAuto != "" && m.Permission.Mode == api.ModeAuto {
		m.Permission.Mode = api.ModeDefault
	}
	m.Memory.Enabled = m.Memory.Enabled && m.Restrictions.NoMemory == ""
	return m.Settings, err
}

// apply gives an assignment its effect, if its file may have that.
func (m merger) apply(a assignment, from layer) error {
	source := fmt.Sprintf("%s:%d", from.path, a.line)
	switch value := a.value.(type) {
	case restriction:
		value(&m.Restrictions)
	case skipped:
		m.Ignored = append(m.Ignored, source+": "+string(value))
	case unused:
		m.Unused = append(m.Unused, source+": "+string(value))
	case managedText:
		m.ManagedInstructions = strings.TrimSpace(m.ManagedInstructions + "\n\n" + string(value))
	default:
		if !from.project || m.projectMaySet(a, from) {
			m.noteSource(a.key, a.value, source)
			return m.add(a, from)
		}
	}
	return nil
}

func (m merger) add(a assignment, from layer) error {
	if a.key.name == "model" {
		m.ClaudeModel = ""
	}
	switch value := a.value.(type) {
	case permission.Rule:
		value.FromProject = from.project
		value.Managed = from.managed
		value.Below = from.below
		m.Rules = append(m.Rules, value)
	case browser.Login:
		m.Logins = append(m.Logins, value)
	case AllowedHost:
		value.Managed = from.managed
		m.AllowedHosts = append(m.AllowedHosts, value)
	case Directory:
		m.Directories = append(m.Directories, Directory{from.fromRoot(value.Path), from.project})
	case Variable:
		m.Variables = append(m.Variables, value)
	case claudeModel:
		m.ClaudeModel = string(value)
	default:
		return m.viper.MergeConfigMap(nest(a.key.path, value))
	}
	return nil
}

// projectMaySet reports whether a project's setting holds, and notes why not.
func (m merger) projectMaySet(a assignment, from layer) bool {
	path := from.path
	switch power := m.powerOver(a); {
	case power == never:
		m.Ignored = append(m.Ignored, fmt.Sprintf(
			"%s:%d: %s was ignored, because a repository may not set it so; set it in your own config.yaml", path, a.line, a.key.name))
		return false
	case power == ifTrusted && !m.trusted:
		value := a.value
		switch typed := value.(type) {
		case permission.Rule:
			value = typed.Text
		case Variable: // the list is shown and stored
			value = typed.Value
			if public := typed.public(); public != typed.Value {
				value = fmt.Sprintf("%s (%.8x)", public, sha256.Sum256([]byte(typed.Value)))
			}
		}
		// Without the line and the directory, so that neither an edit elsewhere nor a worktree makes it new.
		m.Held = append(m.Held,
			fmt.Sprintf("%s: %s: %v", filepath.Join(from.below, filepath.Base(filepath.Dir(path)), filepath.Base(path)), a.key.name, value))
		return false
	}
	return true
}

// projectPower says when a repository may make a setting.
type projectPower int

const (
	never projectPower = iota
	ifTrusted
	always
)

func (m merger) powerOver(a assignment) projectPower {
	current := m.viper.Get(a.key.viperName())
	tightens := false
	switch value := a.value.(type) {
	case permission.Rule:
		tightens = value.Action != api.ActionAllow
	case Directory, AllowedHost, browser.Login, Variable, claudeModel:
	default:
		switch a.key.Tag.Get("project") {
		case "set":
			tightens = true
		case "lower":
			proposed, _ := value.(int)
			if limit, _ := current.(int); proposed > limit {
				return never
			}
			tightens = true
		case "mode":
			mode, _ := api.PermissionMode(fmt.Sprint(value)).Canonical()
			userIsCareful := current == string(api.ModePlan) || current == string(api.ModeSandboxed)
			if userIsCareful && mode != api.ModePlan && string(mode) != current {
				return never
			}
			tightens = mode == api.ModePlan || mode == api.ModeDefault || string(mode) == current
		case "approvals":
			if value != string(ByPolicy) && current == string(ByPolicy) {
				return never
			}
			tightens = true
		case "model": // another provider would be sent the code
			own, _ := current.(string)
			tightens = provider.IDForModel(fmt.Sprint(value), m.getenv) == provider.IDForModel(own, m.getenv)
		case "":
			return never
		}
	}
	if tightens {
		return always
	}
	return ifTrusted
}

// nest returns a value inside one map for each part of a path.
func nest(path []string, value any) map[string]any {
	if len(path) > 1 {
		value = nest(path[1:], value)
	}
	return map[string]any{path[0]: value}
}
