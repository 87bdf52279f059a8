package browser

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/engine/tool"
)

func TestAnotherHostIsAskedForOnceAndFirst(t *testing.T) {
	v := visitAfresh(t, map[string]any{
		"/":     `<a id=ok href="http://b.test/">b</a> <a id=no href="/away">no</a> <a id=new target=_blank href="http://denied.test/">new</a> <a id=home href="http://localhost:PORT/">home</a>`,
		"/away": redirect("http://denied.test/"),
	})
	v.goTo("http://a.test/")
	has(t, v.press("#ok"), "URL: http://b.test/")
	v.press("#ok")
	v.fails("Click", obj{"selector": "#no"}, "did not go to denied.test: the user said no")
	v.fails("Click", obj{"selector": "#new"}, "the user said no")
	has(t, v.look(), "URL: http://b.test/")
	v.fails("Navigate", obj{"url": "http://a.test/away"}, "the user said no")
	has(t, v.press("#home"), "URL: http://localhost:")
	v.want(&v.asked, "b.test private=false", "denied.test private=false", "denied.test private=false", "denied.test private=false", "localhost private=true")
	v.goTo("http://www.example.com/") // a name that Chromium takes for a real one
	// That these are all also shows that Chromium has asked for nothing of its own.
	v.want(&v.requests, "GET a.test/", "GET b.test/", "GET b.test/", "GET b.test/away", "GET a.test/away", "GET localhost/", "GET www.example.com/")
}

func TestAPageCannotLeaveBetweenCalls(t *testing.T) {
	now := make(chan struct{})
	v := visit(t, map[string]any{
		"/":    `Here<script>new EventSource("/now").onerror = (e) => { e.target.close(); location = "http://b.test/" }</script>`,
		"/now": func(http.ResponseWriter, *http.Request) { <-now },
	})
	v.goTo("http://a.test/")
	close(now)
	for s, changed := v.tab.Load().watch(); s.failure == ""; s, changed = v.tab.Load().watch() {
		<-changed
	}
	has(t, v.look(), "tried to go to b.test", "URL: http://a.test/")
	v.want(&v.asked)
	v.want(&v.requests, "GET a.test/", "GET a.test/now")
}

func TestOnlyAPrivatePageReachesPrivateHosts(t *testing.T) {
	v := visit(t, map[string]any{"/blank": "", "/": `<img src="http://127.0.0.1:PORT/image"><iframe src="http://localhost:PORT/frame"></iframe>
		<script>new WebSocket("ws://127.0.0.1:PORT/socket").onclose = () => location.hash = "done"</script>`})
	done := func(address string) string {
		page := v.goTo(address)
		for s, changed := v.tab.Load().watch(); s.url != address+"#done"; s, changed = v.tab.Load().watch() {
			<-changed
		}
		return page + v.look()
	}
	v.goTo("/blank")
	has(t, done("http://public.test/"), "request to 127.0.0.1 was refused", "request to localhost was refused")
	v.want(&v.requests, "GET 127.0.0.1/blank", "GET public.test/")
	has(t, done(v.site.URL+"/"), "request to localhost was refused")
	has(t, fmt.Sprint(v.requests), "/image", "/socket")
	lacks(t, fmt.Sprint(v.requests), "/frame")
}

func TestFailuresNameTheirCause(t *testing.T) {
	v := visit(t, nil)
	secure := httptest.NewTLSServer(nil)
	v.fails("Navigate", obj{"url": secure.URL}, "ERR_CERT_AUTHORITY_INVALID")
	v.fails("Navigate", obj{"url": "https://a.test"}, "a.test cannot be reached: the proxy answered 404")
	has(t, v.look(), "No page is open")
	secure.Close()
	v.fails("Navigate", obj{"url": secure.URL}, "connection refused")
}

func TestTheAddressIsJudgedAtConnecting(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) }))
	defer site.Close()
	r := netproxy.Routes{Upstream: func(*url.URL) *url.URL { return nil }, Resolve: func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}}
	g := newHostPolicy(&notes{})
	address, err := serveProxy(t.Context(), g, r, nil)
	if err != nil {
		t.Fatal(err)
	}
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Host: address})}}
	inner, _ := url.Parse(site.URL + "/?a;b=%")
	inner.Host = "inner.test:" + inner.Port()
	get := func() string {
		response, err := client.Get(inner.String())
		if err != nil {
			return "refused"
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	g.allow("inner.test", false) // as if the name had been public when it was judged
	g.arrivedAt("inner.test")
	equal(t, get(), "refused")

	var asked []bool
	g.setAsk(func(e tool.Effects) error { asked = append(asked, e.Private); return nil })
	equal(t, g.allowsNavigation(t.Context(), inner, r), true)
	equal(t, fmt.Sprint(asked), "[true]")
	equal(t, get(), "a;b=%")
	g.arrivedAt("public.test")
	equal(t, get(), "refused")
}
