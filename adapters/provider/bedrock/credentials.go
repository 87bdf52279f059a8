package bedrock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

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
// AWS CLI too.
func readVariables(getenv func(string) string) credential.Variables {
	return credential.Read(getenv, append(KeyVariables(), skipVariable,
		"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_REGION", "AWS_DEFAULT_REGION",
		"AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_LOGIN_CACHE_DIRECTORY",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
		"AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
		"AWS_EC2_METADATA_DISABLED", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS")...)
}

// Supplied reports whether a client's variables or shared files name a
// credential. It runs no program and contacts nothing.
func Supplied(getenv func(string) string) bool {
	env := readVariables(getenv)
	if env.First(bearerVariable, "AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI") != "" {
		return true
	}
	p, _ := loadProfile(env)
	return p.needsCLI() || p.get("aws_access_key_id") != "" || p.get("credential_process") != ""
}

// accessKeys are AWS credentials. The tags are the names that a credential process prints.
type accessKeys struct {
	ID     string `json:"AccessKeyId"`
	Secret string `json:"SecretAccessKey"`
	Token  string `json:"SessionToken"`
}

// Cache keeps the credentials that programs gave, across turns. The zero value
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
// when a request needs them. Whatever needs the network is left to programs that run starts.
func (c *Cache) Source(getenv func(string) string, run credential.Runner) Source {
	s := Source{cache: c, env: readVariables(getenv), run: run, seen: &credential.Secrets{}}
	for _, name := range []string{bearerVariable, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN"} {
		s.seen.Add(s.env[name])
	}
	return s
}

// Secrets returns the secrets in the variables, and the secrets that requests have used so far.
func (s Source) Secrets() []string { return s.seen.List() }

// retrieve looks for keys where the AWS CLI does, in its order. If the keys are
// cached, forget drops them from the cache; else forget is nil.
func (s Source) retrieve(ctx context.Context) (keys accessKeys, forget func(), err error) {
	if s.cache == nil {
		return accessKeys{}, nil, errors.New("no AWS credentials: " + orSetKeys)
	}
	if id := s.env["AWS_ACCESS_KEY_ID"]; id != "" {
		keys = accessKeys{ID: id, Secret: s.env["AWS_SECRET_ACCESS_KEY"], Token: s.env["AWS_SESSION_TOKEN"]}
		return keys, nil, s.check(keys, "the environment")
	}

	p, err := loadProfile(s.env)
	if err != nil {
		return accessKeys{}, nil, fmt.Errorf("the AWS profile cannot be read: %w", err)
	}
	where := fmt.Sprintf("the AWS profile %q", p.name)
	inCredentialsFile := keysIn(p.credentials)
	inConfigFile := keysIn(p.config)
	fetch := s.askCLI
	switch {
	case p.credentials == nil && p.config == nil && p.name != "default":
		return accessKeys{}, nil, fmt.Errorf("%s does not exist; check AWS_PROFILE, or create it with `aws configure`", where)
	case p.needsCLI() || s.env["AWS_WEB_IDENTITY_TOKEN_FILE"] != "": // The CLI is asked, whatever else the profile holds.
	case inCredentialsFile.ID != "":
		return inCredentialsFile, nil, s.check(inCredentialsFile, where)
	case p.get("credential_process") != "":
		fetch = func(ctx context.Context) (accessKeys, time.Time, error) {
			return s.runProcess(ctx, "the credential_process of "+where, "/bin/sh", "-c", p.get("credential_process"))
		}
	case inConfigFile.ID != "":
		return inConfigFile, nil, s.check(inConfigFile, where)
	}

	cacheKey := credential.KeyOf(s.env, p.files...)
	keys, err = s.cache.fetched.Get(ctx, cacheKey, fetch)
	s.seen.Add(keys.Secret, keys.Token)
	return keys, func() { s.cache.fetched.Forget(cacheKey) }, err
}

func (s Source) askCLI(ctx context.Context) (accessKeys, time.Time, error) {
	const command = "aws configure export-credentials"
	k, expiry, err := s.runProcess(ctx, "`"+command+"`", strings.Fields(command+" --format process")...)
	if err != nil {
		const format = "no AWS credentials: install version 2 of the AWS CLI and log in, as with `aws sso login`, or %s. %w"
		err = fmt.Errorf(format, orSetKeys, err)
	}
	return k, expiry, err
}

// runProcess runs a credential process, which errors call who. They never quote its output.
func (s Source) runProcess(ctx context.Context, who string, argv ...string) (accessKeys, time.Time, error) {
	if s.run == nil {
		return accessKeys{}, time.Time{}, fmt.Errorf("%s cannot be run from here", who)
	}
	output, err := s.run(ctx, argv)
	if err != nil {
		return accessKeys{}, time.Time{}, fmt.Errorf("%s failed: %w", who, err)
	}
	var answer struct {
		accessKeys
		Version    int
		Expiration time.Time
	}
	if json.Unmarshal(output, &answer) != nil || answer.Version != 1 {
		return accessKeys{}, time.Time{}, fmt.Errorf(`%s did not print credentials as JSON with "Version": 1`, who)
	}
	return answer.accessKeys, answer.Expiration, s.check(answer.accessKeys, who)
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
