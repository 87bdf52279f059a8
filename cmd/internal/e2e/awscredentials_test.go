package e2e

import (
	"crypto/sha1"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const awsConfig = `
[profile user]
aws_access_key_id = ` + scripted.AWSUserKeyID + `
aws_secret_access_key = the-users-own-secret
[profile role]
role_arn = ` + scripted.AWSRole + `
source_profile = user
[profile forbidden]
role_arn = arn:aws:iam::123456789012:role/other
source_profile = user
[profile sso]
sso_session = work
sso_account_id = 123456789012
sso_role_name = Developer
[sso-session work]
sso_start_url = https://sso.test/start
sso_region = eu-west-3
`

// Each client has its own home, and the daemon was started by one whose variables lead to no credentials.
func TestBedrockTakesTheClientsRoleSSOOrMachineCredentials(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("signed") })
	bedrock, err := scripted.StartBedrock(w.Model)
	must(t, err)
	t.Cleanup(bedrock.Close)
	identity, err := scripted.StartAWSIdentity()
	must(t, err)
	t.Cleanup(identity.Close)
	w = w.keyless().with(bedrock.Env()...).with("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
	w = w.with(identity.Env()...)
	w = w.with("HTTPS_PROXY="+identity.URL, "HTTP_PROXY="+identity.URL) // A request for any other host would end there too.

	daemons := w.with("AWS_PROFILE=daemons", "AWS_CONTAINER_CREDENTIALS_FULL_URI="+identity.URL+"/nowhere")
	has(t, daemons.luc(1, "-p", "go").Stderr, `the AWS profile "daemons" does not exist`)

	home := filepath.Join(w.Dir, "client")
	w.put(filepath.Join(home, ".aws/config"), awsConfig)
	w.put(filepath.Join(home, "token"), scripted.AWSToken)
	client := w.with("HOME=" + home)

	has(t, client.with("AWS_PROFILE=sso").luc(1, "-p", "go").Stderr, "aws sso login")
	has(t, client.with("AWS_PROFILE=forbidden").luc(1, "-p", "go").Stderr, "not allowed to assume it")
	has(t, client.with("AWS_EC2_METADATA_DISABLED=true").luc(1, "-p", "go").Stderr, "no AWS credentials")
	equal(t, "requests", w.requestCount(), 0)

	login := fmt.Sprintf(`{"accessToken":%q,"expiresAt":"2099-01-01T00:00:00Z"}`, scripted.AWSToken)
	w.put(filepath.Join(home, fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("work")))), login)
	noInstance := client.with("AWS_EC2_METADATA_DISABLED=true")
	for kind, shell := range map[string]*world{
		"a role":         noInstance.with("AWS_PROFILE=role"),
		"SSO":            noInstance.with("AWS_PROFILE=sso"),
		"a web identity": noInstance.with("AWS_ROLE_ARN="+scripted.AWSRole, "AWS_WEB_IDENTITY_TOKEN_FILE="+filepath.Join(home, "token")),
		"a container": noInstance.with(
			"AWS_CONTAINER_CREDENTIALS_FULL_URI="+identity.URL+"/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN="+scripted.AWSToken),
		"one endpoint for all services": noInstance.with("AWS_PROFILE=role", "AWS_ENDPOINT_URL_", "AWS_ENDPOINT_URL="+identity.URL),
		"an instance":                   client,
	} {
		equal(t, "the answer with "+kind, shell.luc(0, "-p", "go").Stdout, "signed\n")
	}
}
