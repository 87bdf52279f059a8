package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/luc-harness/luc/adapters/system/rescue"
)

const loginLimit = 10 * time.Minute

// Client names an OAuth client that was registered beforehand. If it is empty, luc registers itself.
type Client struct {
	ClientID, ClientSecret, ClientMetadataURL string
	CallbackPort                              int
}

// Login says where and how to log in.
type Login struct {
	// URL is the address of the MCP server.
	URL string
	// Challenge holds the WWW-Authenticate headers of the server's refusal.
	Challenge []string
	Client    Client
	// Scopes, if set, are asked for in place of those that the server names.
	Scopes  []string
	Network http.RoundTripper
	// Succeeded is called once the token is stored.
	Succeeded func()
}

// Flow is a login that waits for the user's browser, on a loopback port.
type Flow struct {
	// URL is for the browser.
	URL     string
	Expires time.Time

	request  url.Values    // the query of URL
	prepared chan struct{} // closed once URL and request are set
	answer   chan url.Values
	done     chan struct{} // closed once err is set
	err      error
}

// Begin finds the authorization server and registers with it. The flow ends by
// itself, at the latest with alive; ctx bounds only this call.
func (s TokenStore) Begin(ctx, alive context.Context, login Login) (*Flow, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(login.Client.CallbackPort))
	if err != nil {
		return nil, fmt.Errorf("the browser has no port to come back to: %w", err)
	}
	redirect := "http://" + listener.Addr().String() + "/callback"
	if port := login.Client.CallbackPort; port != 0 { // Clients that are registered for Claude Code have this address.
		redirect = fmt.Sprintf("http://localhost:%d/callback", port)
	}
	f := &Flow{
		Expires:  time.Now().Add(loginLimit),
		prepared: make(chan struct{}),
		answer:   make(chan url.Values, 1),
		done:     make(chan struct{}),
	}
	alive, cancel := context.WithDeadlineCause(alive, f.Expires, fmt.Errorf("the browser did not come back within %v", loginLimit))
	callback := &http.Server{Handler: f, ReadHeaderTimeout: requestLimit}
	go func() { _ = callback.Serve(listener) }()
	go func() {
		defer cancel()
		f.err = rescue.Run(func() error { return s.authorize(alive, f, login, redirect) })
		if f.err == nil {
			login.Succeeded()
		}
		listener.Close() // A fixed port must be free for the next login.
		close(f.done)
		grace, stop := context.WithTimeout(context.Background(), time.Second)
		defer stop()
		_ = callback.Shutdown(grace) // The browser gets a moment to receive its page.
		callback.Close()
	}()
	select {
	case <-f.prepared:
		return f, nil
	case <-f.done:
		return nil, f.err
	case <-ctx.Done():
		cancel()
		return nil, ctx.Err()
	}
}

// authorize runs a login from the discovery of the authorization server to the stored token.
func (s TokenStore) authorize(ctx context.Context, f *Flow, login Login, redirect string) error {
	earlier := s.load(login.URL)
	if login.Challenge == nil {
		login.Challenge = earlier.Challenge
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, login.URL, nil)
	if err != nil {
		return err
	}
	// These parts of the URL do not name the resource, and may hold keys.
	req.URL.RawQuery = ""
	req.URL.Fragment = ""
	req.URL.User = nil
	config := login.Client.config(redirect)
	config.Client = &http.Client{Transport: legacyDiscovery{login.Network, req.URL.Scheme + "://" + req.URL.Host}, Timeout: requestLimit}
	config.AuthorizationCodeFetcher = f.fetchCode
	config.ScopeFilter = func(asked []string) []string {
		if login.Scopes != nil {
			return login.Scopes
		}
		// A login for more scopes must not lose the scopes of the last login.
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(asked, earlier.Scopes))))
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		g := grant{
			Token:        token,
			ClientID:     c.ClientID,
			ClientSecret: c.ClientSecret,
			TokenURL:     c.Endpoint.TokenURL,
			AuthStyle:    c.Endpoint.AuthStyle,
			Resource:     f.request.Get("resource"),
			Scopes:       c.Scopes,
			Challenge:    login.Challenge,
		}
		return oauth2.StaticTokenSource(token), s.update(login.URL, func(grant) (grant, error) { return g, nil })
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": login.Challenge}, Body: http.NoBody}
	err = handler.Authorize(ctx, req, refusal)
	if err != nil && login.Client.ClientID == "" && strings.Contains(err.Error(), "regist") {
		cause, _, _ := strings.Cut(err.Error(), "\n") // A whole page may follow the first line.
		return fmt.Errorf(`%.200s; if it takes only known clients, `+
			`register one and add "oauth": {"clientId": "ID", "callbackPort": PORT} to its entry`, cause)
	}
	return withoutBody(err)
}

func (c Client) config(redirect string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "luc", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	if c.ClientMetadataURL != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: c.ClientMetadataURL}
	}
	if c.ClientID != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: c.ClientID}
		if c.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: c.ClientSecret}
		}
	}
	return config
}

// fetchCode publishes the address of the login page, and waits for the browser to come back with a code.
func (f *Flow) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || (page.Scheme != "https" && page.Scheme != "http") {
		return nil, errors.New("its login page is not an http or https address")
	}
	f.URL = page.String()
	f.request = page.Query()
	close(f.prepared)
	select {
	case answer := <-f.answer:
		if refusal := answer.Get("error"); refusal != "" {
			return nil, fmt.Errorf("it was refused: %.300s", cmp.Or(answer.Get("error_description"), refusal))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Deliver takes the address that the browser was sent back to. After a wrong address
// the flow still waits. Of two right addresses, the first counts.
func (f *Flow) Deliver(redirect string) error {
	address, err := url.Parse(strings.TrimSpace(redirect))
	if err != nil || address.Query().Get("code")+address.Query().Get("error") == "" {
		return errors.New("that is not the address that the browser ended on; copy all of it, with its code and state")
	}
	if address.Query().Get("state") != f.request.Get("state") {
		return errors.New("that address is from another login; open the newest link")
	}
	select {
	case f.answer <- address.Query():
	default:
	}
	return nil
}

// Wait returns when the token is stored, or the login has failed.
func (f *Flow) Wait(ctx context.Context) error {
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ServeHTTP answers the browser.
func (f *Flow) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case <-f.prepared:
	default:
		http.NotFound(w, r)
		return
	}
	switch {
	case f.Deliver(r.URL.String()) != nil:
		http.Error(w, "This is not the login that luc is waiting for.", http.StatusBadRequest)
	case f.Wait(r.Context()) != nil:
		http.Error(w, "The login failed. Your terminal says why.", http.StatusBadRequest)
	default:
		fmt.Fprintln(w, "luc is logged in. You can close this page.")
	}
}
