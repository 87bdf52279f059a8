package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	stdimage "image"
	"image/png"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func TestTypesAndCharsets(t *testing.T) {
	padding := strings.Repeat("a", 2000)
	for _, c := range [][3]string{
		{"application/json", `{"a": 1.0, "b": "<p>"}`, `{"a": 1.0, "b": "<p>"}`},
		{"application/problem+json", "{}", "{}"},
		{"image/svg+xml", "<svg/>", "<svg/>"},
		{"Text/Plain", "<b>a</b>\r\n", "<b>a</b>\r\n"},
		{"text/html", "<h1>a</h1>", "# a"},
		{"", "<html><h1>a</h1>", "# a"},
		{"application/octet-stream", "words", "words"},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		{"text/plain", "caf\xe9 \x80", "café €"},
		{"text/plain; charset=utf-8", "a\xffb", "a\uFFFDb"},
		{"text/plain; charset=nonsense", padding + "é", padding + "é"},
		{"text/plain; charset=latin1", "\ufeffé", "é"},
		{"text/plain", "\xff\xfea\x00\xe9\x00", "aé"},
		{"text/html", `<meta charset="shift_jis">` + "\x93\xfa\x96\x7b", "日本"},
		{"text/html", "<p>" + padding + "é", padding + "é"},
	} {
		equal(t, fetching(t).ok(at(serveBody(t, c[0], c[1]))), c[2])
	}
	for _, c := range [][3]string{
		{"application/pdf", "%PDF-1.4", "type application/pdf"},
		{"application/octet-stream", "PK\x03\x04", "type application/zip"},
		{"text/plain", "a\x00b", "binary"},
		{"image/png", "\x89PNG\r\n\x1a\nbroken", "corrupt"},
	} {
		fetching(t).fails(at(serveBody(t, c[0], c[1])), c[2])
	}
	for contentType, want := range map[string]string{"text/plain": "is empty.", "text/html": "run its scripts."} {
		equal(t, strings.HasSuffix(fetching(t).ok(at(serveBody(t, contentType, ""))), want), true)
	}
}

func TestAnImageComesAsOne(t *testing.T) {
	var data bytes.Buffer
	must(t, png.Encode(&data, stdimage.NewGray(stdimage.Rect(0, 0, 2, 2))))
	for _, contentType := range []string{"image/jpeg", "application/octet-stream"} {
		result, err := fetching(t).call(at(serveBody(t, contentType, data.String())))
		must(t, err)
		equal(t, result.Images[0].MediaType+string(result.Images[0].Data), "image/png"+data.String())
	}
}

func TestFailuresAndTheSizeLimit(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		switch r.URL.Path {
		case "/packed":
			size, _ := strconv.Atoi(r.URL.RawQuery)
			w.Header().Set("Content-Encoding", "gzip")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = packer.Write(bytes.Repeat([]byte("a"), size))
			packer.Close()
		case "/huge":
			w.Header().Set("Content-Length", strconv.Itoa(maxBody+1))
		case "/cut":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "half")
		case "/brotli":
			w.Header().Set("Content-Encoding", "br")
		default:
			http.Error(w, "no such\nthing", http.StatusNotFound)
		}
	})
	s := fetching(t)
	equal(t, s.ok(at(site+"/packed?3")), "aaa")
	s.fails(at(fmt.Sprint(site, "/packed?", maxBody+1)), "limit of 10 MiB")
	s.fails(at(site+"/huge"), "limit of 10 MiB")
	s.fails(at(site+"/cut"), "broke off")
	s.fails(at(site+"/brotli"), `"br"`)
	s.fails(at(site+"/none"), "404 Not Found. "+dataWarning+"\nno such thing")
	s.fails(input{"url": site + "/packed?3", "offset": 3}, "past the end")
	s.fails(input{"url": site, "offset": -1}, "negative")
}

func TestThePartsJoinToTheText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pieces := range [][]string{{"日", "a", "é"}, {"word ", "語", "\n"}} {
		var text, joined string
		for range 3000 {
			text += pieces[random.IntN(len(pieces))]
		}
		s, site := fetching(t), serveBody(t, "text/plain", text)
		s.env.OutputLimit = 1000
		for offset := 0; ; {
			result, err := s.call(input{"url": site, "offset": offset})
			must(t, err)
			equal(t, len(result.Text) <= 1000 && utf8.ValidString(result.Text), true)
			_, shown, _ := strings.Cut(result.Text, "\n\n")
			shown, footer, more := strings.Cut(shown, "\n[Bytes ")
			if joined += shown; !more {
				break
			}
			_, next, _ := strings.Cut(footer, "offset=")
			_, err = fmt.Sscanf(next, "%d.]", &offset)
			must(t, err)
		}
		equal(t, joined, text)
	}
}

// hops serves "end", or redirects to what its query says. It counts connections.
func hops(t *testing.T) (site string, connections *atomic.Int32) {
	connections = &atomic.Int32{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			_, _ = io.WriteString(w, "end")
			return
		}
		w.Header().Set("Location", r.URL.RawQuery)
		w.WriteHeader(http.StatusFound)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL, connections
}

func named(site, host string) string { return strings.Replace(site, "127.0.0.1", host, 1) }

func TestRedirects(t *testing.T) {
	site, _ := hops(t)
	other, connections := hops(t)
	other = named(other, "localhost")
	s := fetching(t)
	equal(t, s.ok(at(site+strings.Repeat("/?", maxRedirects)+"/")), "end")
	s.fails(at(site+strings.Repeat("/?", maxRedirects+1)+"/"), "more than 10 times")
	s.fails(at(site+"/?file:///a"), "must start with http")
	s.wantAsked()

	s.answer = func() error { return errors.New("the user said no") }
	s.fails(at(site+"/?"+other), "it redirects to "+other+": the user said no")
	s.wantAsked("[localhost] private=true")
	equal(t, connections.Load(), 0)

	s = fetching(t)
	result, err := s.call(at(site + "/?" + other + "/?" + site + "/?" + other + "/last"))
	must(t, err)
	equal(t, strings.HasPrefix(result.Text, other+"/last "), true)
	s.wantAsked("[localhost] private=true")
}

func TestANameWithAPrivateAddressIsNotDialledUnasked(t *testing.T) {
	site, connections := hops(t)
	inside := named(site, "inside.test")
	s := fetching(t)
	s.answer = func() error { return errors.New("the user said no") }
	s.fails(at(inside), "inside.test has a private address: the user said no")
	s.wantAsked("[inside.test] private=true")
	equal(t, connections.Load(), 0)

	s = fetching(t)
	equal(t, s.ok(at(inside+"/?/")), "end")
	s.wantAsked("[inside.test] private=true")
	equal(t, s.ok(at(site+"/?"+inside)), "end")
	s.wantAsked("[inside.test] private=false", "[inside.test] private=true")
	s.fails(at("http://unknown.test"), "no such host")
}

func TestTheClientsProxy(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.RequestURI+" "+r.Header.Get("Proxy-Authorization"))
	})
	s := fetching(t, "http_proxy="+strings.Replace(proxy, "http://", "a:b@", 1), "NO_PROXY=direct.test")
	equal(t, s.ok(at("http://outside.test/a")), "http://outside.test/a Basic YTpi")
	s.wantAsked()
	equal(t, s.ok(at("http://inside.test/")), "http://inside.test/ Basic YTpi")
	s.wantAsked("[inside.test] private=true")
	s.fails(at("http://direct.test"), "no such host")
	equal(t, strings.Contains(fetching(t, "HTTP_PROXY=ftp://a:word@b").fails(at("http://outside.test"), "HTTP_PROXY is not a proxy URL"), "word"), false)

	t.Setenv("HTTP_PROXY", proxy)
	fetching(t).fails(at("http://outside.test"), "no such host")
}

func TestTheClientsCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	fetching(t).fails(at(server.URL), "certificate")
	fetching(t, "SSL_CERT_FILE="+file+".gone").fails(at(server.URL), "SSL_CERT_FILE names")
	equal(t, fetching(t, "SSL_CERT_FILE="+file).ok(at(server.URL)), "HTTP/2.0")
	equal(t, fetching(t, "SSL_CERT_DIR="+filepath.Dir(file)).ok(at(server.URL)), "HTTP/2.0")
}

func TestTheTimeLimitAndCancelEndAStalledBody(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		if r.URL.Path == "/cancel" {
			cancel()
		}
		<-r.Context().Done()
	})
	newSession(t, fetchTool(localNames(), 50*time.Millisecond)).fails(at(site), "longer than the limit of 50ms")
	call, err := fetching(t).prepare(at(site + "/cancel"))
	must(t, err)
	_, err = call.Run(ctx, io.Discard)
	equal(t, errors.Is(err, context.Canceled), true)
}

func TestWaitingForApprovalSpendsNoTime(t *testing.T) {
	site, _ := hops(t)
	address := site + "/?" + named(site, "localhost")
	fetching(t).ok(at(address)) // the resolver's shared state must be made outside the bubble
	synctest.Test(t, func(t *testing.T) {
		s := fetching(t)
		s.answer = func() error { time.Sleep(time.Hour); return nil }
		equal(t, s.ok(at(address)), "end")
		s.wantAsked("[localhost] private=true")
	})
}

func TestAllWorkSharesOneAllowance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := timeBudget{limit: 3 * time.Second}
		work := func(ctx context.Context) error { time.Sleep(2 * time.Second); return ctx.Err() }
		must(t, a.spend(t.Context(), work))
		equal(t, fmt.Sprint(a.spend(t.Context(), work)), "it took longer than the limit of 3s")
	})
}
