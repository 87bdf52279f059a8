package daemon

import (
	"encoding/base64"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// secrets returns those in a client's variables. A value that is part of one of
// the given paths is a name, whatever its variable is called.
func (e environment) secrets(paths ...string) (secrets tool.Secrets) {
	names := strings.Join(paths, "\n")
	for name, value := range e {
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

// conceal has a session redact this client's secrets, before it records text that
// the client sends without a turn.
func (c *caller) conceal(s *session.Session) {
	t, _ := c.terms(s.Summary(), api.TurnOptions{}, false) // with wrong settings, the variables still count
	s.Conceal(t.secrets.Plus(c.env.secrets(s.Summary().Cwd)))
}
