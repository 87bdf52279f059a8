package bedrock

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/engine/model"
)

const (
	credentialsFile = "\ufeff[default]\r\nAWS_Access_Key_ID=DEFAULT\r\n\r\naws_secret_access_key = file-secret # old\r\n" +
		"[half]\naws_access_key_id=HALF\n"
	configFile = `; settings
[default]
s3 =
  region = nested
region = eu-west-1
[profile  "two words"] # a note
  aws_access_key_id = CONFIG
  aws_secret_access_key = s
  aws_session_token = config-token
[profile mfa]
role_arn = arn:aws:iam::1:role/a
source_profile = default
mfa_serial = arn:aws:iam::1:mfa/a
[profile sso]
sso_start_url = https://sso.test/start
sso_region = eu-west-1
sso_account_id = 1
sso_role_name = a
[profile tool]
credential_process = echo '{"Version":1,"AccessKeyId":"'$WHO'","SecretAccessKey":"s","SessionToken":"tool-token"}'
[profile babbler]
credential_process = echo printed-secret
[profile locked]
credential_process = echo the vault is locked >&2 && exit 3
`
)

func TestMain(m *testing.M) {
	RunHelper()
	os.Exit(m.Run())
}

// sourceFor returns a source whose helper is this binary, with only the given variables.
// The helper can reach no metadata service, and AWS's other services only at a stand-in that refuses.
func sourceFor(t *testing.T, variables []string) Source {
	refuser := providertest.Serve(t, http.NotFound).Base.Host
	variables = append(variables, "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://"+refuser, "HTTPS_PROXY=http://"+refuser)
	return new(Cache).Source(providertest.Getenv(variables...), func(ctx context.Context, argv []string) ([]byte, error) {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		var stderr strings.Builder
		cmd := exec.CommandContext(ctx, self)
		cmd.Args = argv
		cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, variables...)
		cmd.Stderr = &stderr
		output, err := cmd.Output()
		if err != nil {
			return nil, errors.New(stderr.String())
		}
		return output, nil
	})
}

func home(t *testing.T) string {
	return providertest.Folder(t, map[string]string{".aws/credentials": credentialsFile, ".aws/config": configFile})
}

// programs answers each run with new keys, and notes it.
type programs struct{ ran []string }

func (p *programs) run(_ context.Context, argv []string) ([]byte, error) {
	p.ran = append(p.ran, strings.Join(argv, "|"))
	return fmt.Appendf(nil, `{"Keys":{"ID":"RUN%d","Secret":"run-secret","Token":"run-token"},"Expires":%q}`,
		len(p.ran), time.Now().Add(time.Hour).Format(time.RFC3339)), nil
}

// signer returns the key id and the session token of one request.
func signer(t *testing.T, source Source) (who string, err error) {
	_, err = providertest.Stream(t, &Provider{Region: "r", Credentials: source, Endpoint: providertest.Canned("http://test", chunks(stop), func(r *http.Request) {
		who, _, _ = strings.Cut(strings.TrimPrefix(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 Credential="), "/")
		who = strings.TrimSpace(who + " " + r.Header.Get("X-Amz-Security-Token"))
	})})
	return who, err
}

func TestWhereCredentialsComeFrom(t *testing.T) {
	dir := home(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "DAEMON")
	for variables, want := range map[string]string{
		"X=": "DEFAULT",
		"AWS_BEARER_TOKEN_BEDROCK=b,AWS_ACCESS_KEY_ID=ENV":                                  "Bearer b",
		"AWS_ACCESS_KEY_ID=ENV,AWS_SECRET_ACCESS_KEY=s,AWS_SESSION_TOKEN=t,AWS_PROFILE=sso": "ENV t",
		"AWS_PROFILE=two words": "CONFIG config-token",
		"HOME=,AWS_SHARED_CREDENTIALS_FILE=credentials,PWD=" + dir + "/.aws": "DEFAULT",
		"AWS_DEFAULT_PROFILE=tool,WHO=CLIENT":                                "CLIENT tool-token",
	} {
		env := strings.Split("HOME="+dir+","+variables, ",")
		who, err := signer(t, sourceFor(t, env))
		if who != want || err != nil || !Supplied(providertest.Getenv(env...)) {
			t.Errorf("%s: signed by %q: %v", variables, who, err)
		}
	}
	if Supplied(providertest.Getenv("HOME="+providertest.Folder(t, map[string]string{".aws/config": "[default]\nregion=a"}), "AWS_REGION=a")) {
		t.Error("a region counts as a credential")
	}
}

func TestCredentialFaults(t *testing.T) {
	dir := home(t)
	for variables, want := range map[string]string{
		"AWS_ACCESS_KEY_ID=a":                           "does not give both",
		"AWS_ACCESS_KEY_ID=a,AWS_SECRET_ACCESS_KEY=x y": "copy the key again",
		"AWS_PROFILE=half":                              `"half" cannot be used`,
		"AWS_PROFILE=typo":                              `"typo" does not exist`,
		"AWS_DEFAULT_PROFILE=typo":                      `"typo" does not exist`,
		"AWS_PROFILE=babbler":                           "did not print credentials",
		"AWS_PROFILE=locked":                            "the vault is locked",
		"AWS_PROFILE=mfa":                               "needs an MFA code",
		"AWS_PROFILE=sso":                               "aws sso login",
		"HOME=":                                         "set AWS_BEARER_TOKEN_BEDROCK",
		"AWS_CONFIG_FILE=" + dir:                        "not a regular file",
	} {
		who, err := signer(t, sourceFor(t, strings.Split("HOME="+dir+","+variables, ",")))
		if failure := providertest.WantError(t, err, model.Rejected, want); who != "" || strings.Contains(failure.Message, "printed-secret") {
			t.Errorf("%s: signed by %q: %v", variables, who, err)
		}
	}
}

func TestKeysAreKeptForTheSameClientUntilRefused(t *testing.T) {
	var cache Cache
	var p programs
	dir := home(t)
	source := func(more ...string) Source {
		return cache.Source(providertest.Getenv(append([]string{"HOME=" + dir, "AWS_PROFILE=sso"}, more...)...), p.run)
	}
	want := func(s Source, id string) {
		t.Helper()
		if who, err := signer(t, s); who != id+" run-token" || err != nil || !slices.Equal(s.Secrets(), []string{"run-secret", "run-token"}) {
			t.Errorf("signed by %q, not %s, with the secrets %q: %v", who, id, s.Secrets(), err)
		}
	}
	if source().Secrets() != nil || p.ran != nil {
		t.Errorf("ran %q before any request", p.ran)
	}
	want(source(), "RUN1")
	want(source("AWS_PROFILE=tool"), "RUN2")
	want(source("PATH=/other"), "RUN3")
	want(source(), "RUN1")

	_, err := providertest.Stream(t, &Provider{Region: "r", Credentials: source(), Endpoint: providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "expired: "+r.Header.Get("X-Amz-Security-Token"), http.StatusForbidden)
	})})
	_ = providertest.WantError(t, err, model.Rejected, "expired: [redacted]")
	want(source(), "RUN4")

	if err := os.WriteFile(dir+"/.aws/config", []byte("[profile sso]\nregion=other"), 0o600); err != nil {
		t.Fatal(err)
	}
	want(source(), "RUN5")
}

func TestRegion(t *testing.T) {
	dir := "HOME=" + home(t)
	for want, env := range map[string][]string{
		"a": {dir, "AWS_REGION=a", "AWS_DEFAULT_REGION=b"}, "b": {dir, "AWS_DEFAULT_REGION=b"},
		"eu-west-1": {dir}, "us-east-1": {dir, "AWS_PROFILE=sso"},
	} {
		if got := BaseURL(Region(providertest.Getenv(env...))); got != "https://bedrock-runtime."+want+".amazonaws.com" {
			t.Errorf("%q: got %s", env, got)
		}
	}
}

func FuzzUnquoteTitles(f *testing.F) {
	f.Add(configFile)
	f.Fuzz(func(t *testing.T, text string) {
		const last = "\ncredential_process = \"/my tool\" --for 'a'\n"
		if got := unquoteTitles(text + last); !strings.HasSuffix(got, last) {
			t.Errorf("a setting was changed: %q", got)
		}
	})
}
