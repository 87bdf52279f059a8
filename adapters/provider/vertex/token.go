package vertex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/credential"
)

const (
	defaultTokenURL = "https://oauth2.googleapis.com/token"
	scope           = "https://www.googleapis.com/auth/cloud-platform"
)

// canRequestToken reports whether one request to a token endpoint turns the file
// into an access token.
func (f credentialFile) canRequestToken() bool {
	return (f.Type == "service_account" || f.Type == "authorized_user") && (f.Universe == "" || f.Universe == "googleapis.com")
}

func (f credentialFile) requestToken(ctx context.Context, transport http.RoundTripper) (string, time.Time, error) {
	if transport == nil { // The default transport would read the daemon's proxy settings.
		return "", time.Time{}, errors.New("the token endpoint cannot be reached from here")
	}
	wrapped := &tokenTransport{ctx: ctx, transport: transport}
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := &http.Client{Transport: wrapped, CheckRedirect: noRedirects}
	token, err := f.tokenSource(context.WithValue(ctx, oauth2.HTTPClient, client)).Token()

	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case wrapped.failed:
		return "", time.Time{}, apierror.Transient("Google's token endpoint cannot be reached: %v", err)
	case refused && isTemporary(refusal.Response.StatusCode):
		return "", time.Time{}, apierror.Transient("Google's token endpoint answered %s", refusal.Response.Status)
	case refused:
		return "", time.Time{}, fmt.Errorf("the %s credentials were refused; %s. Google said: %s", f.Type, howToLogIn, refusal.Body)
	case err != nil:
		return "", time.Time{}, fmt.Errorf("the %s credentials are unusable; %s: %w", f.Type, howToLogIn, err)
	case token.AccessToken == "" || !credential.IsWellFormed(token.AccessToken):
		return "", time.Time{}, errors.New("the token endpoint gave no access token; check token_uri in the credential file")
	}
	return token.AccessToken, token.Expiry, nil
}

func isTemporary(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}

func (f credentialFile) tokenSource(ctx context.Context) oauth2.TokenSource {
	tokenURL := cmp.Or(f.TokenURL, defaultTokenURL)
	if f.Type == "service_account" {
		// Google wants this audience at each of its endpoints, private ones too.
		config := jwt.Config{
			Email: f.Email, PrivateKey: []byte(f.PrivateKey), PrivateKeyID: f.PrivateKeyID,
			Scopes: []string{scope}, TokenURL: tokenURL, Audience: defaultTokenURL,
		}
		return config.TokenSource(ctx)
	}
	config := oauth2.Config{
		ClientID: f.ClientID, ClientSecret: f.ClientSecret,
		Endpoint: oauth2.Endpoint{TokenURL: tokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
	return config.TokenSource(ctx, &oauth2.Token{RefreshToken: f.RefreshToken})
}

// tokenTransport makes up for package jwt, which sends its request without the
// context and words a broken connection like a broken key.
type tokenTransport struct {
	ctx       context.Context
	transport http.RoundTripper
	failed    bool
}

func (t *tokenTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.transport.RoundTrip(r.WithContext(t.ctx))
	t.failed = err != nil
	return resp, err
}
