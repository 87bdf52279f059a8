package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

const testKey = "k3y-for-tests"

func searching(t *testing.T, settings SearchSettings, key string) *session {
	return newSession(t, SearchTool(func() SearchSettings { return settings }, func(context.Context) (string, error) { return key, nil }))
}

func TestEachServicesWire(t *testing.T) {
	results := func(snippet string) string {
		return strings.ReplaceAll(`[{"title":"Go\ndocs","url":"https://pkg.go.example/a","S":"First."},{"title":"b","url":"https://old.go.example/","S":"b"},
			{"title":"c","url":"https://notgo.example/","S":"c"},{"title":"d","url":"magnet:?d"},{"title":"Rust","url":"https://RS.example/","S":null}]`, "S\"", snippet+`"`)
	}
	const sites = "q=a%26b+site%3Ago.example+OR+site%3Ars.example"
	for provider, c := range map[Engine]struct{ request, answer string }{
		SearXNG: {"GET /base/search?format=json&" + sites + " [] [] ", `{"results":` + results("content") + `,"unresponsive_engines":[["x","timeout"]]}`},
		Brave: {
			"GET /base/res/v1/web/search?count=20&" + sites + "&result_filter=web&text_decorations=false [] [" + testKey + "] ",
			`{"type":"search","web":{"results":` + results("description") + `}}`,
		},
		Tavily: {
			"POST /base/search [Bearer " + testKey + `] [] {"query":"a&b","max_results":10,"include_domains":["go.example","rs.example"],"exclude_domains":["old.go.example"]}`,
			`{"results":` + results("content") + `}`,
		},
	} {
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			equal(t, fmt.Sprintf("%s %s %v %v %s", r.Method, r.RequestURI, r.Header["Authorization"], r.Header["X-Subscription-Token"], body), c.request)
			_, _ = io.WriteString(w, c.answer)
		})
		s := searching(t, SearchSettings{Provider: provider, URL: site + "/base/"}, testKey+"\n")
		equal(t, s.ok(input{"query": "a&b", "allowed_domains": []string{"https://Go.example/", "*.rs.example"}, "blocked_domains": []string{"old.go.example"}}),
			"1. Go docs\nhttps://pkg.go.example/a\nFirst.\n\n2. Rust\nhttps://rs.example/")
	}
}

func TestHowManyResults(t *testing.T) {
	one := `{"title":"t","url":"https://a.example"}`
	many := searching(t, SearchSettings{Provider: SearXNG, URL: serveBody(t, "", `{"results":[`+strings.Repeat(one+",", 30)+one+`]}`)}, "")
	equal(t, strings.Count(many.ok(input{"query": "q"}), "a.example"), maxHits)
	equal(t, many.ok(input{"query": "q", "blocked_domains": []string{"example"}}), "No results: the domains that you gave rule out all that was found (31).")
	equal(t, searching(t, SearchSettings{Provider: Brave, URL: serveBody(t, "", `{"type":"search"}`)}, testKey).ok(input{"query": "q"}), "No results.")
}

func TestAFailedSearchSaysWhyAndHidesTheKey(t *testing.T) {
	elsewhere, connections := hops(t)
	for _, c := range []struct {
		provider   Engine
		status     int
		body, want string
	}{
		{Tavily, 401, `{"detail":{"error":"bad key ` + testKey + `"}}`, "401 Unauthorized: bad key [redacted]; check the key in TAVILY_API_KEY"},
		{Tavily, 432, `{"detail":{"error":"over the plan"}}`, "432: over the plan"},
		{Tavily, 307, "", "a redirect is not followed"},
		{Brave, 302, "", "a redirect is not followed"},
		{Brave, 422, `{"error":{"detail":"invalid token"}}`, "invalid token"},
		{Brave, 200, `{"other":1}`, "no list of results"},
		{SearXNG, 403, "<html>", "search.formats"},
		{SearXNG, 200, `{"results":[`, "no list of results"},
		{SearXNG, 200, `{"results":[],"unresponsive_engines":[["x","CAPTCHA"]]}`, "CAPTCHA"},
	} {
		site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		searching(t, SearchSettings{Provider: c.provider, URL: site}, testKey).fails(input{"query": "q"}, c.want)
	}
	equal(t, connections.Load(), 0)

	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"results":[{"title":%q,"url":"https://a.example"}]}`, r.URL.Path+" "+r.Header.Get("Authorization"))
	})
	gated := searching(t, SearchSettings{Provider: SearXNG, URL: echo + "/search", KeyVariable: "GATE"}, testKey)
	equal(t, gated.ok(input{"query": "q"}), "1. /search Bearer [redacted]\nhttps://a.example")
}

func TestWhatIsRefusedBeforeAnyRequest(t *testing.T) {
	site, connections := hops(t)
	q, brave := input{"query": "q"}, SearchSettings{Provider: Brave, URL: site}
	searching(t, SearchSettings{}, "").fails(q, "luc config set web.search.provider")
	searching(t, SearchSettings{Provider: SearXNG}, "").fails(q, "web.search.url")
	searching(t, SearchSettings{Provider: SearXNG, URL: "searx.test"}, "").fails(q, "web.search.url must start with http")
	searching(t, brave, "").fails(q, "set BRAVE_API_KEY")
	searching(t, brave, "a\nb").fails(q, "no key has")
	searching(t, brave, testKey).fails(input{"query": " "}, "query is empty")
	searching(t, brave, testKey).fails(input{"query": strings.Repeat("a ", 51)}, "50 words")
	searching(t, brave, testKey).fails(input{"query": "q", "allowed_domains": []string{"a.example/path"}}, "no domain")
	newSession(t, SearchTool(func() SearchSettings { return brave }, func(context.Context) (string, error) { return "", errors.New("locked") })).fails(q, "locked")
	equal(t, connections.Load(), 0)
}

func TestKeyNames(t *testing.T) {
	for settings, want := range map[SearchSettings]string{
		{}: " ", {Provider: SearXNG}: " ", {Provider: SearXNG, KeyVariable: "K"}: "K searxng",
		{Provider: Brave}: "BRAVE_API_KEY brave", {Provider: Tavily}: "TAVILY_API_KEY tavily", {Provider: Tavily, KeyVariable: "K"}: "K tavily",
	} {
		variable, stored := settings.KeyName()
		equal(t, variable+" "+stored, want)
	}
}
