package resolve

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/web"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Conceal has a session redact a client's secrets, before it records text that the
// client sends without a turn.
func (r *Resolver) Conceal(client session.ClientEnv, s *session.Session) {
	s.Conceal(r.Secrets(client, s.Summary(), api.TurnOptions{}))
}

// Secrets returns as many of a client's secrets as can be found. A fault in the settings
// loses only those that the settings name.
func (r *Resolver) Secrets(client session.ClientEnv, s api.Session, options api.TurnOptions) tool.Secrets {
	secrets := secretsIn(client.Variables, s.Cwd)
	entries, _ := r.Credentials(client).Entries() // no turn can use a key that cannot be read
	for _, entry := range entries {
		secrets = secrets.With(entry.Key)
	}
	inWorkspace, _ := withDeadline(s.Home(), func() (tool.Secrets, error) {
		if res, err := r.readSources(client, s, options, false); err == nil {
			return res.Secrets, nil
		}
		return gitSecrets(s.Home()), nil
	})
	return secrets.Plus(inWorkspace)
}

// secretsIn returns the secrets in some variables. A value that is part of one of
// the given paths is a name, whatever its variable is called.
func secretsIn(variables map[string]string, paths ...string) tool.Secrets {
	names := strings.Join(paths, "\n")
	var secrets tool.Secrets
	for name, value := range variables {
		if !strings.Contains(names, value) {
			secrets = secrets.WithVariable(name, value)
		}
	}
	return secrets
}

var gitHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)authorization: *\w+ +([^\s"]+)`) })

// gitSecrets returns the tokens in a repository's git configuration: those in the
// addresses of remotes, and the header that CI systems leave there.
func gitSecrets(workspace string) tool.Secrets {
	repo, found := git.Find(workspace)
	if !found {
		return nil
	}
	text, _ := disk.Load(filepath.Join(repo.Common, "config")) // what luc cannot read, no command can show
	secrets := tool.Secrets(nil).WithPasswordsIn(string(text))
	for _, match := range gitHeader().FindAllStringSubmatch(string(text), -1) {
		decoded, _ := base64.StdEncoding.DecodeString(match[1]) // a bearer token is no base64
		_, password, _ := strings.Cut(string(decoded), ":")
		secrets = secrets.With(match[1], password)
	}
	return secrets
}

// ToolSecretNames returns the variables and the stored names that tools take secrets from.
func (res *Resolved) ToolSecretNames() (variables, stored []string) {
	variable, name := res.Settings.Web.Search.KeyName()
	variables = []string{variable}
	stored = []string{name, string(web.Brave), string(web.Tavily)}
	for _, login := range res.Settings.Logins {
		for _, field := range login.Fields {
			variables = append(variables, field.Env)
			stored = append(stored, strings.ToLower(field.Secret))
		}
	}
	return variables, stored
}

// toolSecret returns a variable of the client's, else what is stored under a name.
func (res *Resolved) toolSecret(ctx context.Context, variable, name string) (string, error) {
	if value := res.getenv(variable); value != "" {
		return value, nil
	}
	store := res.resolver.Credentials(res.Client)
	entries, err := store.Entries()
	if err != nil {
		return "", err
	}
	name = strings.ToLower(name)
	entry := entries[name]
	switch {
	case entry.Secret:
		return store.Read(ctx, name, entry)
	case name == "":
		return "", fmt.Errorf("the variable %s is not set", variable)
	case variable == "":
		return "", fmt.Errorf("no secret %s is stored; run `luc auth set %[1]s`", name)
	}
	return "", fmt.Errorf("set %s, or run `luc auth set %s`", variable, name)
}
