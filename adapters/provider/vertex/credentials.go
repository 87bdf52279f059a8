package vertex

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider/internal/credential"
)

const howToLogIn = "run `gcloud auth application-default login`, or set " + fileVariable + " to a service account's key file"

// Cache keeps access tokens across turns. The zero value is empty, and it is
// safe for concurrent use.
type Cache struct{ tokens credential.Cache[string] }

// Source finds one client's access token. The zero value finds none.
type Source struct {
	cache     *Cache
	env       credential.Variables
	transport http.RoundTripper
	run       credential.Runner
	seen      *credential.Secrets
}

// Source returns the source for one client. It reads the variables at once, and files
// only when a request needs them. transport reaches Google's token endpoint.
func (c *Cache) Source(getenv func(string) string, transport http.RoundTripper, run credential.Runner) Source {
	s := Source{cache: c, env: readVariables(getenv), transport: transport, run: run, seen: &credential.Secrets{}}
	s.seen.Add(s.env[tokenVariable])
	return s
}

// Secrets returns the secrets in the variables, and the secrets that requests have used so far.
func (s Source) Secrets() []string { return s.seen.List() }

// retrieve returns an access token. If the token is cached, forget drops it from the cache; else forget is nil.
func (s Source) retrieve(ctx context.Context) (token string, forget func(), err error) {
	if s.cache == nil {
		return "", nil, errors.New("no Google credentials: " + howToLogIn)
	}
	if given := s.env[tokenVariable]; given != "" {
		return given, nil, nil
	}
	f, err := loadFile(s.env)
	if err != nil {
		return "", nil, err
	}
	s.seen.Add(f.PrivateKey, f.ClientSecret, f.RefreshToken)

	key := credential.KeyOf(s.env, f.text)
	token, err = s.cache.tokens.Get(ctx, key, func(ctx context.Context) (string, time.Time, error) {
		if f.canRequestToken() {
			return f.requestToken(ctx, s.transport)
		}
		token, err := s.askGcloud(ctx)
		return token, time.Time{}, err
	})
	s.seen.Add(token)
	return token, func() { s.cache.tokens.Forget(key) }, err
}

// askGcloud gets a token from gcloud. Its errors never quote the program's output.
func (s Source) askGcloud(ctx context.Context) (string, error) {
	const command = "gcloud auth application-default print-access-token"
	if s.run == nil {
		return "", fmt.Errorf("no Google credentials: `%s` cannot be run from here", command)
	}
	output, err := s.run(ctx, strings.Fields(command))
	if err != nil {
		return "", fmt.Errorf("no Google credentials: install gcloud and %s. `%s` failed: %w", howToLogIn, command, err)
	}
	token := strings.TrimSpace(string(output))
	if token == "" || !credential.IsWellFormed(token) {
		return "", fmt.Errorf("`%s` did not print a token; %s", command, howToLogIn)
	}
	return token, nil
}
