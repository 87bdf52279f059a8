package bedrock

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/luc-harness/luc/adapters/provider/internal/credential"
)

const (
	bearerVariable = "AWS_BEARER_TOKEN_BEDROCK"
	// skipVariable says that a gateway signs the requests.
	skipVariable = "CLAUDE_CODE_SKIP_BEDROCK_AUTH"
	orSetKeys    = "set " + bearerVariable + ", or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
)

// KeyVariables returns the variables that hold secrets. The key's id is among
// them, because AWS tools fail on an id without its secret.
func KeyVariables() []string {
	return []string{bearerVariable, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
}

// readVariables copies all that decides whose credentials these are, for the
// SDK's chain too.
func readVariables(getenv func(string) string) credential.Variables {
	return credential.Read(getenv, append(KeyVariables(), skipVariable,
		"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_REGION", "AWS_DEFAULT_REGION",
		"AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_LOGIN_CACHE_DIRECTORY",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
		"AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
		"AWS_EC2_METADATA_DISABLED", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
		"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL_SSO", "AWS_ENDPOINT_URL_SSO_OIDC", "AWS_ENDPOINT_URL_SIGNIN")...)
}

// Supplied reports whether a client's variables or shared files name a
// credential. It runs no program and contacts nothing.
func Supplied(getenv func(string) string) bool {
	env := readVariables(getenv)
	if env.First(bearerVariable, "AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI") != "" {
		return true
	}
	p := clientProfile(env)
	return p.Credentials.HasKeys() || cmp.Or(p.RoleARN, p.SSOSessionName, p.SSOStartURL, p.LoginSession, p.CredentialProcess) != ""
}

// accessKeys are AWS credentials.
type accessKeys struct{ ID, Secret, Token string }

// Cache keeps the credentials that the SDK's chain gave, across turns. The zero value
// is empty, and it is safe for concurrent use.
type Cache struct{ fetched credential.Cache[accessKeys] }

// Source finds one client's credentials. The zero value finds none.
type Source struct {
	cache *Cache
	env   credential.Variables
	run   credential.Runner
	seen  *credential.Secrets
}

// Source returns the source for one client. It reads the variables at once, and files only
// when a request needs them. run starts the helper, which does whatever needs the network.
func (c *Cache) Source(getenv func(string) string, run credential.Runner) Source {
	s := Source{cache: c, env: readVariables(getenv), run: run, seen: &credential.Secrets{}}
	for _, name := range []string{bearerVariable, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN"} {
		s.seen.Add(s.env[name])
	}
	return s
}

// Secrets returns the secrets in the variables, and the secrets that requests have used so far.
func (s Source) Secrets() []string { return s.seen.List() }

// retrieve returns the keys in the variables, or else those of the SDK's chain. If the keys are
// cached, forget drops them from the cache; else forget is nil.
func (s Source) retrieve(ctx context.Context) (keys accessKeys, forget func(), err error) {
	if s.cache == nil {
		return accessKeys{}, nil, errors.New("no AWS credentials: " + orSetKeys)
	}
	if id := s.env["AWS_ACCESS_KEY_ID"]; id != "" {
		keys = accessKeys{ID: id, Secret: s.env["AWS_SECRET_ACCESS_KEY"], Token: s.env["AWS_SESSION_TOKEN"]}
		return keys, nil, s.check(keys, "the environment")
	}

	files, err := readSharedFiles(s.env)
	if err != nil {
		return accessKeys{}, nil, fmt.Errorf("the AWS profile cannot be read: %w", err)
	}
	cacheKey := credential.KeyOf(s.env, files.credentials, files.config)
	keys, err = s.cache.fetched.Get(ctx, cacheKey, func(ctx context.Context) (accessKeys, time.Time, error) {
		return s.askHelper(ctx, files)
	})
	s.seen.Add(keys.Secret, keys.Token)
	return keys, func() { s.cache.fetched.Forget(cacheKey) }, err
}

// askHelper runs the SDK's chain. Its errors never quote the helper's output.
func (s Source) askHelper(ctx context.Context, files sharedFiles) (accessKeys, time.Time, error) {
	// The chain would pass over some faults of a profile, and end with the machine's identity instead.
	profile, err := files.profile(profileName(s.env))
	if err != nil {
		return accessKeys{}, time.Time{}, err
	}
	if s.run == nil {
		return accessKeys{}, time.Time{}, errors.New("no AWS credentials: " + orSetKeys)
	}
	output, err := s.run(ctx, []string{HelperName})
	if err != nil {
		return accessKeys{}, time.Time{}, fmt.Errorf("the search for AWS credentials failed: %w", err)
	}
	var answer helperAnswer
	if json.Unmarshal(output, &answer) != nil {
		return accessKeys{}, time.Time{}, errors.New("the search for AWS credentials gave no answer; " + orSetKeys)
	}
	if answer.Error != "" {
		return accessKeys{}, time.Time{}, fmt.Errorf("no AWS credentials: %s. The AWS SDK says: %s", howToLogIn(profile), answer.Error)
	}
	return answer.Keys, answer.Expires, s.check(answer.Keys, fmt.Sprintf("the AWS profile %q", profileName(s.env)))
}

// howToLogIn returns the likeliest fix for a profile that gave no credentials.
func howToLogIn(profile config.SharedConfig) string {
	switch {
	case profile.Source != nil:
		return howToLogIn(*profile.Source)
	case profile.SSOSessionName != "" || profile.SSOStartURL != "":
		return "log in with `aws sso login`"
	case profile.LoginSession != "":
		return "log in with `aws login`"
	}
	return "check AWS_PROFILE, or " + orSetKeys
}

// check records the keys as secrets, and fails if they cannot be used. where names their origin.
func (s Source) check(k accessKeys, where string) error {
	s.seen.Add(k.Secret, k.Token)
	switch {
	case k.ID == "" || k.Secret == "":
		return fmt.Errorf("%s does not give both an access key id and a secret access key", where)
	case !credential.IsWellFormed(k.ID, k.Secret, k.Token):
		return fmt.Errorf("%s gives an AWS key with a blank or another character that no key has; copy the key again", where)
	}
	return nil
}
