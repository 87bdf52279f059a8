package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func webFetch(url string) scripted.Call {
	return scripted.Tool("WebFetch", obj{"url": url, "prompt": "the heading"})
}

// headingSite serves a page, and /away, which redirects to it under the name localhost.
func headingSite(t *testing.T) (url string, pages *atomic.Int32) {
	pages = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
			return
		}
		pages.Add(1)
		_, _ = io.WriteString(w, "<html><h1>Hello</h1><script>hidden()</script>")
	}))
	t.Cleanup(server.Close)
	return server.URL, pages
}

func TestWebFetchAsksOnceForEachPrivateHostEvenInAutoMode(t *testing.T) {
	t.Parallel()
	site, pages := headingSite(t)
	w := newWorld(t, calls(webFetch(site+"/away"), webFetch("file:///notes")), say("done"))
	p := w.client("c").open("auto")
	turn := p.start("go")
	for _, host := range []string{"127.0.0.1", "localhost"} {
		request := p.event("approval.requested")
		has(t, request.Raw, "it contacts "+host+", which is on this machine")
		equal(t, "pages served", pages.Load(), 0)
		p.allow(request)
	}
	p.wait(turn)
	equal(t, "approvals", len(p.events("approval.requested")), 2)
	results := w.texts(2, "tool")
	has(t, results[0], "http://localhost:", "# Hello")
	lacks(t, results[0], "hidden")
	has(t, results[1], "must start with http")
}

func TestARuleForOneHostDoesNotCoverItsRedirects(t *testing.T) {
	t.Parallel()
	site, pages := headingSite(t)
	w := newWorld(t, calls(webFetch(site), webFetch(site+"/away")), say("done"))
	has(t, w.luc(4, "-p", "--allowedTools", "WebFetch(domain:127.0.0.1)", "go").Stderr, "WebFetch(domain:localhost)")
	results := w.texts(2, "tool")
	has(t, results[0], "# Hello")
	has(t, results[1], "it redirects to http://localhost:")
	equal(t, "pages served", pages.Load(), 1)
}

func TestWebSearchIsSetUpAsItsErrorSaysAndKeepsItsKey(t *testing.T) {
	t.Parallel()
	const key = "search-key-for-this-test"
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "the key sent", r.Header.Get("X-Subscription-Token"), key)
		fmt.Fprintf(w, `{"web":{"results":[{"title":"Found","url":"https://go.example/","description":%q}]}}`, key)
	}))
	defer service.Close()
	find := calls(scripted.Tool("WebSearch", obj{"query": "go"}))
	w := newWorld(t, find, say("a"), find, say("b"), find, calls(bash("env")), say("c"))
	w.luc(0, "-p", "go")
	has(t, w.texts(2, "tool")[0], "luc config set web.search.provider")

	w.luc(0, "config", "set", "web.search.provider", "brave")
	w.luc(0, "config", "set", "web.search.url", service.URL)
	w.luc(0, "-p", "--allowedTools", "WebSearch", "go")
	has(t, w.texts(4, "tool")[0], "BRAVE_API_KEY")

	w.with("BRAVE_API_KEY=" + key).auto("go")
	results := w.texts(7, "tool")
	has(t, results[0], "1. Found\nhttps://go.example/")
	has(t, results[1], "PATH=")
	lacks(t, results[0]+results[1]+w.json("sessions", "show", "s").Raw, key, "BRAVE_API_KEY")
}
