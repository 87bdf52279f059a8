package scripted

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// The proofs that the stand-in for AWS's identity services exchanges for the keys that
// the Bedrock stand-in accepts.
const (
	// AWSUserKeyID is the id of a user's key that may assume AWSRole, and nothing else.
	AWSUserKeyID = "SCRIPTEDUSERKEYID000"
	AWSRole      = "arn:aws:iam::123456789012:role/scripted"
	// AWSToken passes as a web identity, an SSO access token and a container's authorization.
	AWSToken = "scripted-identity-token"
)

// AWSEndpoints returns the KEY=value entries that send every request of the AWS SDK's search
// for credentials to one server. A container's endpoint is asked only if a variable names it.
func AWSEndpoints(url string) []string {
	entries := []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT=" + url}
	for _, service := range []string{"STS", "SSO", "SSO_OIDC", "SIGNIN"} {
		entries = append(entries, "AWS_ENDPOINT_URL_"+service+"="+url)
	}
	return entries
}

// StartAWSIdentity serves STS, the SSO portal, a container's endpoint at /container, and the
// instance metadata service. Its Env points a client at all of these but the container's
// endpoint, which would hide the metadata service.
func StartAWSIdentity() (*Cloud, error) {
	return startCloud(nil, func(c *Cloud) (http.Handler, error) {
		c.env = append(AWSEndpoints(c.URL), "AWS_EC2_METADATA_DISABLED=false")
		const metadataToken = "scripted-metadata-token"
		const roles = "GET /latest/meta-data/iam/security-credentials/"
		mux := http.NewServeMux()
		mux.HandleFunc("POST /{$}", assumeRole)
		mux.HandleFunc("GET /federation/credentials", requireHeader("X-Amz-Sso_bearer_token", AWSToken, ssoKeys))
		mux.HandleFunc("GET /container", requireHeader("Authorization", AWSToken, machineKeys))
		mux.HandleFunc("PUT /latest/api/token", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
			fmt.Fprint(w, metadataToken)
		})
		mux.HandleFunc(roles+"{$}", requireHeader("X-Aws-Ec2-Metadata-Token", metadataToken, func() string { return "scripted" }))
		mux.HandleFunc(roles+"scripted", requireHeader("X-Aws-Ec2-Metadata-Token", metadataToken, machineKeys))
		return mux, nil
	})
}

// requireHeader answers with a body if a header has the right value.
func requireHeader(name, value string, body func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(name) != value {
			answerJSON(w, http.StatusUnauthorized, `{"message":"the token is not valid"}`)
			return
		}
		answerJSON(w, http.StatusOK, body())
	}
}

func keyExpiry() time.Time { return time.Now().Add(time.Hour).UTC() }

func machineKeys() string {
	return fmt.Sprintf(`{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":%q,"Token":%q,"Expiration":%q}`,
		awsKeyID, awsSecret, awsSession, keyExpiry().Format(time.RFC3339))
}

func ssoKeys() string {
	return fmt.Sprintf(`{"roleCredentials":{"accessKeyId":%q,"secretAccessKey":%q,"sessionToken":%q,"expiration":%d}}`,
		awsKeyID, awsSecret, awsSession, keyExpiry().UnixMilli())
}

// assumeRole answers STS's AssumeRole and AssumeRoleWithWebIdentity.
func assumeRole(w http.ResponseWriter, r *http.Request) {
	action := r.FormValue("Action")
	isUser := action == "AssumeRole" && strings.Contains(r.Header.Get("Authorization"), "Credential="+AWSUserKeyID+"/")
	isWebIdentity := action == "AssumeRoleWithWebIdentity" && r.FormValue("WebIdentityToken") == AWSToken
	w.Header().Set("Content-Type", "text/xml")
	if r.FormValue("RoleArn") != AWSRole || (!isUser && !isWebIdentity) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>not allowed to assume it</Message></Error></ErrorResponse>`)
		return
	}
	const answer = `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>` +
		`<SessionToken>%s</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`
	fmt.Fprintf(w, answer, action, awsKeyID, awsSecret, awsSession, keyExpiry().Format(time.RFC3339))
}
