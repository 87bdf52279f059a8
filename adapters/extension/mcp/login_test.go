package mcp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// guarded is a site and its authorization server. Its refresh tokens work once.
type guarded struct {
	site
	url string

	lock              sync.Mutex
	request           url.Values
	issued, refreshes int
	access, refresh   string
	expiry, needs     string
	down              bool
}

func newGuarded(t *testing.T) *guarded {
	g := &guarded{needs: "read"}
	g.url = serve(t, g.handle)
	return g
}

func (g *guarded) change(f func()) {
	g.lock.Lock()
	defer g.lock.Unlock()
	f()
}

func (g *guarded) handle(w http.ResponseWriter, r *http.Request) {
	g.lock.Lock()
	defer g.lock.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/about":
		fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":["%[1]s/as"]}`, g.url)
	case "/.well-known/oauth-authorization-server/as":
		fmt.Fprintf(w, `{"issuer":"%s/as","authorization_endpoint":"%[1]s/as/page","token_endpoint":"%[1]s/as/token","registration_endpoint":"%[1]s/as/new","code_challenge_methods_supported":["S256"]}`, g.url)
	case "/as/new":
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"c","token_endpoint_auth_method":"none"}`)
	case "/as/page":
		g.request = r.URL.Query()
		http.Redirect(w, r, g.request.Get("redirect_uri")+"?code=granted&state="+g.request.Get("state"), http.StatusFound)
	case "/as/token":
		g.token(w, r)
	case "/mcp":
		challenge := fmt.Sprintf(`Bearer resource_metadata="%s/about", scope=%q`, g.url, g.needs)
		switch {
		case g.access == "" || r.Header.Get("Authorization") != "Bearer "+g.access:
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
		case !strings.Contains(g.request.Get("scope"), g.needs):
			w.Header().Set("WWW-Authenticate", challenge+`, error="insufficient_scope"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			g.ServeHTTP(w, r)
		}
	default:
		http.NotFound(w, r)
	}
}

func (g *guarded) token(w http.ResponseWriter, r *http.Request) {
	valid := r.FormValue("code") == "granted" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == g.request.Get("code_challenge")
	if r.FormValue("grant_type") == "refresh_token" {
		valid, g.refreshes = r.FormValue("refresh_token") == g.refresh, g.refreshes+1
	}
	switch {
	case g.down:
		http.Error(w, "could not look up "+g.refresh, http.StatusBadGateway)
	case !valid || r.FormValue("resource") != g.url+"/mcp":
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
	default:
		g.issued++
		g.access, g.refresh = fmt.Sprint("access-", g.issued), fmt.Sprint("refresh-", g.issued)
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer"%s}`, g.access, g.refresh, g.expiry)
	}
}

// browse returns the page that a browser ends on, or with remote set the address
// that it cannot reach.
func browse(address string, remote bool) (string, error) {
	client := &http.Client{Transport: loopbackOnly()}
	defer client.CloseIdleConnections()
	if remote {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	resp, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if remote {
		return resp.Header.Get("Location"), nil
	}
	page, err := io.ReadAll(resp.Body)
	return string(page), err
}

func (w *world) login(s *session, def mcp.Definition) error {
	login, err := w.Login(w.Context(), s.Session, def, api.LoginParams{})
	if err == nil {
		_, err = browse(login.URL, false)
	}
	if err == nil {
		_, err = w.Login(w.Context(), s.Session, def, api.LoginParams{LoginID: login.LoginID})
	}
	return err
}

func TestLoginOutlastsTheDaemon(t *testing.T) {
	g := newGuarded(t)
	w, defs := newWorld(t), remote(t, g.url+"/mcp")
	s := w.session(defs)
	equal(t, len(s.Tools(t.Context())), 0)
	contains(t, s.reported(), "run `luc mcp login web`")
	equal(t, w.States(t.Context(), s.Session, defs, false)[0].Status, "needs-auth")

	must(t, w.login(s, defs[0]))
	equal(t, w.States(t.Context(), s.Session, defs, true)[0].Status, "connected")
	s.call("mcp__web__pid", `{}`)
	equal(t, s.reported(), "")

	stored, _ := filepath.Glob(w.options.StateDir + "/*")
	info, err := os.Stat(stored[0])
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
	newWorld(t, func(o *mcp.Options) { o.StateDir = w.options.StateDir }).session(defs).call("mcp__web__pid", `{}`)
	g.change(func() { equal(t, g.refreshes, 0) }) // it has no expires_in
}

func TestOneRefreshAtATime(t *testing.T) {
	g := newGuarded(t)
	w, defs := newWorld(t), remote(t, g.url+"/mcp")
	must(t, w.login(w.session(defs), defs[0]))
	var sessions []*session
	for i := range 8 { // each has a connection of its own
		sessions = append(sessions, w.session(defs, fmt.Sprint("N=", i)))
		sessions[i].Tools(t.Context())
	}
	for round := range 2 {
		g.change(func() { g.access = "revoked" })
		var wg sync.WaitGroup
		for _, s := range sessions {
			wg.Go(func() { s.call("mcp__web__pid", `{}`) })
		}
		wg.Wait()
		g.change(func() { equal(t, g.refreshes, round+1) })
	}

	s := sessions[0]
	g.change(func() { g.access, g.down = "revoked", true })
	failure := s.fail("mcp__web__pid", `{}`)
	contains(t, failure, "could not be renewed", "502")
	lacks(t, failure, "refresh-")
	g.change(func() { g.down, g.expiry = false, `,"expires_in":1` })
	s.call("mcp__web__pid", `{}`)

	g.change(func() { g.expiry, g.refreshes = "", 0 }) // that token still works, but is about to expire
	s.call("mcp__web__pid", `{}`)
	g.change(func() { equal(t, g.refreshes, 1) })

	g.change(func() { g.access, g.refresh = "revoked", "revoked" })
	contains(t, s.fail("mcp__web__pid", `{}`), "luc mcp login web")
}

func TestMoreScopesKeepTheOldOnes(t *testing.T) {
	g := newGuarded(t)
	w, defs := newWorld(t), remote(t, g.url+"/mcp")
	s := w.session(defs)
	must(t, w.login(s, defs[0]))
	s.call("mcp__web__pid", `{}`)
	g.change(func() { g.needs = "write" })
	contains(t, s.fail("mcp__web__pid", `{}`), "luc mcp login web")
	equal(t, w.States(t.Context(), s.Session, defs, true)[0].Status, "needs-auth")
	must(t, w.login(s, defs[0]))
	s.call("mcp__web__pid", `{}`)
	g.change(func() { contains(t, g.request.Get("scope"), "read", "write") })
}

func TestALoginAsksOnlyForTheScopesOfTheEntry(t *testing.T) {
	g := newGuarded(t)
	w := newWorld(t)
	entry := configfile.JSONTree([]byte(`{"web":{"url":"` + g.url + `/mcp","oauth":{"scopes":"profile"}}}`))
	def := mcp.Parse("/p/.mcp.json", entry, asset.Origin{}).Assets[0].Definition.(mcp.Definition)
	must(t, w.login(w.session([]mcp.Definition{def}), def))
	g.change(func() { equal(t, g.request.Get("scope"), "profile") })
}

func TestAPastedAddressFinishesTheLogin(t *testing.T) {
	g := newGuarded(t)
	w, defs := newWorld(t), remote(t, g.url+"/mcp")
	s := w.session(defs)
	var login api.Login
	begin := func() string {
		var err error
		login, err = w.Login(t.Context(), s.Session, defs[0], api.LoginParams{})
		must(t, err)
		address, err := browse(login.URL, true)
		must(t, err)
		return address
	}
	paste := func(address string) error {
		_, err := w.Login(t.Context(), s.Session, defs[0], api.LoginParams{LoginID: login.LoginID, Redirect: address})
		return err
	}
	old := begin()
	contains(t, paste(old+"&error=access_denied"), "it was refused: access_denied")

	address, waited := begin(), make(chan error)
	go func() { waited <- paste("") }()
	contains(t, paste("granted"), "copy all of it")
	contains(t, paste(old), "from another login")
	page, err := browse(address+"x", false)
	must(t, err)
	contains(t, page, "not the login")
	must(t, paste(" "+address+"\r\n"))
	must(t, <-waited)
	w.session(defs).call("mcp__web__pid", `{}`)

	login.LoginID = "gone"
	contains(t, paste(address), "that login is over")
	contains(t, w.login(s, fakes(t, "plain")[0]), "has no login")
}

func TestAnOlderServerNamesAnIssuerOfItsOwn(t *testing.T) {
	for issuer, want := range map[string]string{"/as": "<nil>", ".example/as": "does not match"} {
		g := newGuarded(t)
		older := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/.well-known/oauth-authorization-server" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"issuer":"http://%s%s","authorization_endpoint":"%s/as/page","token_endpoint":"%[3]s/as/token","code_challenge_methods_supported":["S256"]}`, r.Host, issuer, g.url)
		})
		w, defs := newWorld(t), remote(t, older+"/mcp", `"oauth": {"clientId": "known"}`)
		_, err := w.Login(t.Context(), w.session(defs).Session, defs[0], api.LoginParams{})
		contains(t, err, want)
	}
}
