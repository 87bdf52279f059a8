package config

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/tools/browser"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

// noteSource remembers where the value in force is from.
func (m merger) noteSource(k key, value any, source string) {
	if k.item == nil {
		m.Shown = slices.DeleteFunc(m.Shown, func(s api.Setting) bool { return s.Key == k.name })
	}
	m.Shown = append(m.Shown, api.Setting{Key: k.name, Value: shown(k, value), Source: source})
}

// shown returns a value without the parts of it that may be credentials.
func shown(k key, value any) string {
	text := fmt.Sprint(value)
	switch value := value.(type) {
	case permission.Rule:
		return value.Text
	case browser.Login:
		return tool.PublicURL(value.URL)
	case Variable:
		return value.public()
	case claudeModel:
		return string(value)
	case []string:
		return strings.Join(value, ", ")
	}
	switch last := k.path[len(k.path)-1]; {
	case len(k.path) == 4 && k.path[2] == "headers" && !onlyRefers(text):
		return tool.Redacted
	case last == "api_key_command":
		if program, _, more := strings.Cut(text, " "); more || strings.Contains(program, "=") {
			program, _, _ = strings.Cut(program, "=")
			return program + " " + tool.Redacted
		}
	case last == "api_key_env" && strings.ContainsAny(text, "-."): // a key pasted in place of a name
		return tool.Redacted
	case last == "base_url" || last == "url":
		return tool.PublicURL(text)
	}
	return text
}

// public returns a variable's value without its secrets.
func (v Variable) public() string {
	if tool.SecretName(v.Name) || strings.HasSuffix(v.Name, "_HEADERS") {
		return tool.Redacted
	}
	return tool.Secrets(nil).WithPasswordsIn(v.Value).Redact(v.Value)
}

// onlyRefers reports whether a header is a variable, with at most a scheme before it.
func onlyRefers(text string) bool {
	text = strings.TrimPrefix(text, "Bearer ")
	return strings.HasPrefix(text, "$") && os.Expand(text, func(string) string { return "" }) == ""
}

// Show returns the settings with a name or below it, or with "" all of them.
func (s *Settings) Show(name string) ([]api.Setting, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if _, isKey := lookup(name); !isKey && children(name) == nil && name != "env" {
		return nil, noSuchSetting(name)
	}
	found := slices.DeleteFunc(append([]api.Setting{}, s.Shown...), func(s api.Setting) bool {
		return name != "" && s.Key != name && !strings.HasPrefix(s.Key, name+".")
	})
	slices.SortStableFunc(found, func(a, b api.Setting) int { return strings.Compare(a.Key, b.Key) })
	return found, nil
}

func noSuchSetting(name string) error {
	return api.Errorf(api.CodeInvalidParams, "there is no setting %.80q; the names here are: %s", name, nearest(name))
}
