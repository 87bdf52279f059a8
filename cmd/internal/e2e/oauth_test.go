package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
)

func TestALoginOpensTheClientsBrowserAndTakesAPastedAddress(t *testing.T) {
	t.Parallel()
	codes := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/.well-known/oauth-authorization-server":
			fmt.Fprintf(w, `{"issuer":"http://%s","authorization_endpoint":"http://%[1]s/page","token_endpoint":"http://%[1]s/token","code_challenge_methods_supported":["S256"]}`, r.Host)
		case "/token":
			codes <- r.FormValue("code")
			fmt.Fprint(w, `{"access_token":"the-access-token","token_type":"Bearer"}`)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	w := newWorld(t)
	w.luc(0, "sessions", "list") // the daemon starts without a browser
	w.put("servers.json", `{"mcpServers":{"web":{"url":"`+server.URL+`/mcp","oauth":{"clientId":"known"}}}}`)
	must(t, syscall.Mkfifo(w.path("opened"), 0o600))
	cmd := w.with("BROWSER=echo >opened").Command("mcp", "login", "--mcp-config", "servers.json", "web")
	stdin, err := cmd.StdinPipe()
	must(t, err)
	wait, opened := rig.Start(cmd), make(chan string, 1)
	go func() { opened <- w.file("opened") }()
	page, err := url.Parse(strings.TrimSpace(receive(t, opened, "the browser")))
	must(t, err)
	_, err = io.WriteString(stdin, page.Query().Get("redirect_uri")+"?code=granted&state="+page.Query().Get("state")+"\n")
	must(t, err)
	has(t, w.exits(0, wait).Stderr, server.URL+"/page?", "paste")
	equal(t, "code", receive(t, codes, "the exchange of the code"), "granted")
}
