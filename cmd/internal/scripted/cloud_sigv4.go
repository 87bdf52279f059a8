package scripted

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	awsRegion  = "eu-west-3"
	awsKeyID   = "SCRIPTEDACCESSKEYID0"
	awsSecret  = "scripted/secret+0123456789abcdefghijklmn"
	awsSession = "scripted-session/0123456789+abcdefghij=="
)

// checkSignature computes a request's Signature Version 4 afresh.
func checkSignature(r *http.Request, body []byte) error {
	const algorithm = "AWS4-HMAC-SHA256"
	list, ok := strings.CutPrefix(r.Header.Get("Authorization"), algorithm+" ")
	if !ok {
		return errors.New("the request has neither a signature nor a valid API key")
	}
	claims := map[string]string{}
	for item := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
		claims[name] = value
	}
	stamp := r.Header.Get("X-Amz-Date")
	at, err := time.Parse("20060102T150405Z", stamp)
	keyID, claimedScope, _ := strings.Cut(claims["Credential"], "/")
	scope := at.Format("20060102") + "/" + awsRegion + "/bedrock/aws4_request"
	signed := strings.Split(claims["SignedHeaders"], ";")
	switch {
	case err != nil || time.Since(at).Abs() > 5*time.Minute:
		return errors.New("signature expired")
	case keyID != awsKeyID || r.Header.Get("X-Amz-Security-Token") != awsSession:
		return errors.New("the security token included in the request is invalid")
	case claimedScope != scope:
		return fmt.Errorf("credential should be scoped to %s", scope)
	case !slices.Contains(signed, "host"):
		return errors.New("host must be a signed header")
	}

	digest := sha256.Sum256([]byte(canonicalRequest(r, signed, body)))
	key := []byte("AWS4" + awsSecret)
	for part := range strings.SplitSeq(scope, "/") {
		key = hmacSHA256(key, part)
	}
	signature := hmacSHA256(key, fmt.Sprintf("%s\n%s\n%s\n%x", algorithm, stamp, scope, digest))
	if claims["Signature"] != hex.EncodeToString(signature) {
		return errors.New("the request signature we calculated does not match the signature you provided")
	}
	return nil
}

func hmacSHA256(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func canonicalRequest(r *http.Request, signed []string, body []byte) string {
	// The path is escaped once more than it was on the wire.
	path, _, _ := strings.Cut(r.RequestURI, "?")
	path = strings.ReplaceAll(url.QueryEscape(path), "%2F", "/")
	lines := []string{r.Method, path, strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")}
	for _, name := range signed {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+strings.Join(strings.Fields(value), " "))
	}
	return strings.Join(append(lines, "", strings.Join(signed, ";"), fmt.Sprintf("%x", sha256.Sum256(body))), "\n")
}
