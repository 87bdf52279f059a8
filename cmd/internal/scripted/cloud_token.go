package scripted

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

const accountEmail = "luc@" + googleProject + ".iam.gserviceaccount.com"

// serviceAccount is Google's token endpoint, for one key.
type serviceAccount struct {
	key      *rsa.PublicKey
	tokenURL string
	token    string
}

func newServiceAccount(keyFile, tokenURL string) (*serviceAccount, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	text, _ := json.Marshal(map[string]string{ // Strings always encode.
		"type": "service_account", "project_id": googleProject, "client_email": accountEmail, "token_uri": tokenURL,
		"private_key_id": "scripted", "private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	})
	if err := os.WriteFile(keyFile, text, 0o600); err != nil {
		return nil, err
	}
	return &serviceAccount{key: &key.PublicKey, tokenURL: tokenURL, token: "scripted." + rand.Text()}, nil
}

func (a *serviceAccount) grant(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
		answerJSON(w, http.StatusBadRequest, `{"error":"unsupported_grant_type"}`)
		return
	}
	if err := a.verify(r.PostFormValue("assertion")); err != nil {
		answerJSON(w, http.StatusBadRequest, `{"error":"invalid_grant","error_description":`+quote(err.Error())+`}`)
		return
	}
	answerJSON(w, http.StatusOK, `{"access_token":`+quote(a.token)+`,"expires_in":3599,"token_type":"Bearer"}`)
}

func (a *serviceAccount) verify(jwt string) error {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return errors.New("not a JWT")
	}
	decode := func(part string) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(part, "=")) // A damaged part fails a check below.
		return data
	}
	var header struct{ Alg string }
	var claims struct {
		Iss, Aud, Scope string
		Iat, Exp        int64
	}
	if err := errors.Join(json.Unmarshal(decode(parts[0]), &header), json.Unmarshal(decode(parts[1]), &claims)); err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	now := time.Now().Unix()
	switch {
	case header.Alg != "RS256" || rsa.VerifyPKCS1v15(a.key, crypto.SHA256, digest[:], decode(parts[2])) != nil:
		return errors.New("invalid JWT signature")
	case claims.Iss != accountEmail:
		return errors.New("account not found")
	case claims.Aud != a.tokenURL && claims.Aud != "https://oauth2.googleapis.com/token":
		return errors.New("failed audience check")
	case !slices.Contains(strings.Fields(claims.Scope), "https://www.googleapis.com/auth/cloud-platform"):
		return errors.New("invalid scope")
	case claims.Iat > now+60 || claims.Exp < now || claims.Exp > claims.Iat+3900:
		return errors.New("the token must be short-lived and current")
	}
	return nil
}
