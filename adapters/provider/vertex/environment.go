package vertex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/credential"
)

const (
	tokenVariable = "CLOUDSDK_AUTH_ACCESS_TOKEN"
	fileVariable  = "GOOGLE_APPLICATION_CREDENTIALS"
	// skipVariable says that a gateway adds the credentials.
	skipVariable = "CLAUDE_CODE_SKIP_VERTEX_AUTH"
)

// KeyVariables returns the variables that hold secrets.
func KeyVariables() []string { return []string{tokenVariable} }

// readVariables copies all that decides whose credentials these are, for gcloud too.
func readVariables(getenv func(string) string) credential.Variables {
	return credential.Read(getenv, tokenVariable, fileVariable, "CLOUDSDK_CONFIG", "CLOUDSDK_ACTIVE_CONFIG_NAME", "CLOUDSDK_CORE_ACCOUNT",
		"CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT", "GCE_METADATA_HOST", "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES", skipVariable)
}

// Region returns the region that a client's variables name, or else "global".
func Region(getenv func(string) string) string {
	names := []string{"CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION", "GOOGLE_CLOUD_REGION"}
	return cmp.Or(credential.Read(getenv, names...).First(names...), "global")
}

// Project returns the project that a client's variables or its credential file
// name, or "".
func Project(getenv func(string) string) string {
	names := []string{"ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"}
	if project := credential.Read(getenv, names...).First(names...); project != "" {
		return project
	}
	f, _ := loadFile(readVariables(getenv)) // A request that needs the file reports its faults.
	return cmp.Or(f.Project, f.QuotaProject)
}

// Supplied reports whether a client's variables or gcloud's default file name a
// credential. It runs no program and contacts nothing.
func Supplied(getenv func(string) string) bool {
	env := readVariables(getenv)
	if env.First(tokenVariable, fileVariable) != "" {
		return true
	}
	f, _ := loadFile(env)
	return f.Type != ""
}

// credentialFile holds application default credentials. Its Type is "" if there is no file.
type credentialFile struct {
	Type         string `json:"type"`
	Project      string `json:"project_id"`
	QuotaProject string `json:"quota_project_id"`
	TokenURL     string `json:"token_uri"`
	Universe     string `json:"universe_domain"`

	Email        string `json:"client_email"`
	PrivateKey   string `json:"private_key"`
	PrivateKeyID string `json:"private_key_id"`

	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	RefreshToken string `json:"refresh_token"`

	text string
}

// loadFile reads the file that the client's variable names, or else gcloud's default file, which may be missing.
func loadFile(env credential.Variables) (credentialFile, error) {
	path := env[fileVariable]
	var text string
	var err error
	switch {
	case strings.HasPrefix(path, "{"): // The error must not quote this, because it holds a key.
		return credentialFile{}, fmt.Errorf("%s holds JSON; save that in a file and give its path", fileVariable)
	case path != "":
		text, err = env.File(path)
		if err != nil {
			return credentialFile{}, fmt.Errorf("check %s: %w", fileVariable, err)
		}
	default:
		path = filepath.Join(cmp.Or(env["CLOUDSDK_CONFIG"], "~/.config/gcloud"), "application_default_credentials.json")
		text, err = env.OptionalFile(path)
		if text == "" {
			return credentialFile{}, err
		}
	}
	f := credentialFile{text: text}
	if json.Unmarshal([]byte(text), &f) != nil || f.Type == "" {
		return credentialFile{}, fmt.Errorf("%s is not a Google credential file; %s", path, howToLogIn)
	}
	return f, nil
}
