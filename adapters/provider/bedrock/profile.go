package bedrock

import (
	"cmp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/credential"
)

const defaultRegion = "us-east-1"

// profile is one profile's settings in each of the two shared files. A map is
// nil if its file lacks the profile.
type profile struct {
	name                string
	credentials, config map[string]string
	// files are the whole texts of both files, because a profile may refer to other sections.
	files []string
}

func loadProfile(env credential.Variables) (profile, error) {
	credentials, err := env.OptionalFile(cmp.Or(env["AWS_SHARED_CREDENTIALS_FILE"], "~/.aws/credentials"))
	if err != nil {
		return profile{}, err
	}
	config, err := env.OptionalFile(cmp.Or(env["AWS_CONFIG_FILE"], "~/.aws/config"))
	if err != nil {
		return profile{}, err
	}
	name := cmp.Or(env.First("AWS_PROFILE", "AWS_DEFAULT_PROFILE"), "default")
	titles := []string{"profile " + name}
	if name == "default" {
		titles = append(titles, name)
	}
	return profile{
		name:        name,
		credentials: section(credentials, name),
		config:      section(config, titles...),
		files:       []string{credentials, config},
	}, nil
}

func (p profile) get(setting string) string { return cmp.Or(p.credentials[setting], p.config[setting]) }

// needsCLI reports whether only the AWS CLI can turn the profile into keys. Any
// keys in such a profile are a step on the way.
func (p profile) needsCLI() bool {
	return slices.ContainsFunc([]string{"role_arn", "sso_session", "sso_start_url", "login_session"},
		func(setting string) bool { return p.get(setting) != "" })
}

func keysIn(settings map[string]string) accessKeys {
	return accessKeys{
		ID:     bareValue(settings["aws_access_key_id"]),
		Secret: bareValue(settings["aws_secret_access_key"]),
		Token:  bareValue(settings["aws_session_token"]),
	}
}

// bareValue returns a value of one word without its quotes or a comment after it.
func bareValue(value string) string {
	if i := strings.IndexAny(value, "#;"); i >= 0 {
		value = value[:i]
	}
	return strings.Trim(value, " \t\"'")
}

// section returns the settings under any of the titles in an INI text, or nil.
// It leaves out nested settings, which are indented below another.
func section(text string, titles ...string) map[string]string {
	var settings map[string]string
	inside := false
	lastIndent := -1 // of the section's last setting
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			title, _, _ := strings.Cut(line[1:], "]")
			title = strings.Join(strings.Fields(strings.ReplaceAll(title, `"`, "")), " ")
			inside = slices.Contains(titles, title)
			lastIndent = -1
			if inside && settings == nil {
				settings = map[string]string{}
			}
		case inside && (lastIndent < 0 || indent <= lastIndent):
			if name, value, ok := strings.Cut(line, "="); ok {
				settings[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
				lastIndent = indent
			}
		}
	}
	return settings
}

// Region returns the region that a client's variables or its profile name, or
// else us-east-1.
func Region(getenv func(string) string) string {
	env := readVariables(getenv)
	if region := env.First("AWS_REGION", "AWS_DEFAULT_REGION"); region != "" {
		return region
	}
	p, _ := loadProfile(env) // A request that needs the files reports their faults.
	return cmp.Or(bareValue(p.get("region")), defaultRegion)
}
