// Package oauth logs in to MCP servers, and keeps and renews their tokens.
package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

const requestLimit = 30 * time.Second

// TokenStore keeps one private file for each server's URL.
type TokenStore struct {
	Files *disk.Files
	Dir   string
}

// grant is the result of a login: the token, and all that is needed to renew it.
type grant struct {
	Token        *oauth2.Token    `json:"token,omitempty"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Resource     string           `json:"resource"`
	Scopes       []string         `json:"scopes,omitempty"`
	Challenge    []string         `json:"challenge,omitempty"`
}

// Token returns the access token for a server, or "" if a login is needed. A token that has
// expired, or that equals rejected, is renewed first. A refresh token may be good for one
// use only, so the renewal happens under the file's lock, and is not cancelled.
func (s TokenStore) Token(ctx context.Context, network http.RoundTripper, server, rejected string) (string, error) {
	g := s.load(server)
	if g.needsRenewal(rejected) {
		err := s.update(server, func(stored grant) (grant, error) {
			g = stored // Another request may have renewed the token meanwhile.
			if !g.needsRenewal(rejected) {
				return g, nil
			}
			var err error
			g.Token, err = g.renew(context.WithoutCancel(ctx), network)
			return g, err
		})
		if err != nil {
			return "", err
		}
	}
	if g.Token == nil {
		return "", nil
	}
	return g.Token.AccessToken, nil
}

// needsRenewal reports whether the token should and can be renewed. A token without an
// expiry counts as good until it is rejected.
func (g grant) needsRenewal(rejected string) bool {
	return g.Token != nil && g.Token.RefreshToken != "" && (!g.Token.Valid() || g.Token.AccessToken == rejected)
}

// renew gets a new token. It returns nil, and no error, if the refresh token is refused.
func (g grant) renew(ctx context.Context, network http.RoundTripper) (*oauth2.Token, error) {
	// Unlike oauth2.Config, this can send the resource, which MCP requires.
	config := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}, "resource": {g.Resource}},
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: network, Timeout: requestLimit}))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		temporary := status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
		if !temporary {
			return nil, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("its token could not be renewed: %w", withoutBody(err))
	}
	token.RefreshToken = cmp.Or(token.RefreshToken, g.Token.RefreshToken)
	return token, nil
}

// withoutBody leaves out what a token endpoint answered, which may repeat a secret.
func withoutBody(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token endpoint answered %d %.60s", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	return err
}

func (s TokenStore) path(server string) string {
	return filepath.Join(s.Dir, tool.Digest([]byte(server))[:32]+".json")
}

func (s TokenStore) load(server string) grant {
	if s.Dir == "" {
		return grant{}
	}
	data, _ := os.ReadFile(s.path(server))
	return decode(data)
}

// decode treats a damaged file like a missing file. The next login replaces it.
func decode(data []byte) grant {
	var g grant
	if json.Unmarshal(data, &g) != nil {
		return grant{}
	}
	return g
}

func (s TokenStore) update(server string, change func(grant) (grant, error)) error {
	if s.Dir == "" {
		return errors.New("there is no folder to keep tokens in")
	}
	path, err := disk.Resolve("/", "", s.path(server))
	if err != nil {
		return err
	}
	return s.Files.UpdateUnder(0o077, path, func(current []byte) ([]byte, error) {
		g, err := change(decode(current))
		if err != nil {
			return nil, err
		}
		return json.Marshal(g)
	})
}
