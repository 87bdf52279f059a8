package mcp_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/mcp"
)

// site serves a fake over streamable HTTP, without the optional stream.
type site struct {
	mu        sync.Mutex
	fake      fake
	session   int
	forgotten int // the status for another session
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	data, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if id := r.Header.Get("Mcp-Session-Id"); id != "" && id != fmt.Sprint(s.session) {
		w.WriteHeader(s.forgotten)
		fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"No valid session ID"}}`)
		return
	}
	w.Header().Set("Mcp-Session-Id", fmt.Sprint(s.session))
	s.fake.send = func(line string) { fmt.Fprint(w, line) }
	s.fake.handle(gjson.ParseBytes(data))
}

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func remote(t *testing.T, url string, more ...string) []mcp.Definition {
	return define(t, `{"web": {`+strings.Join(append(more, `"url": `+quoted(url)), ",")+`}}`)
}

func TestAForgottenSessionIsStartedAgain(t *testing.T) {
	web := &site{}
	defs := remote(t, serve(t, web.ServeHTTP))
	s := newWorld(t).session(defs)
	before := s.Tools(t.Context())
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest, http.StatusNotFound} {
		web.mu.Lock()
		web.session, web.forgotten = web.session+1, status
		web.mu.Unlock()
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() { s.call("mcp__web__pid", `{}`) })
		}
		wg.Wait()
	}
	equal(t, &s.Tools(t.Context())[0], &before[0])
	equal(t, s.reported(), "")
}

func TestAStreamThatNeverOpensIsDoneWithout(t *testing.T) {
	t.Parallel()
	web := &site{}
	defs := remote(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			<-r.Context().Done()
		}
		web.ServeHTTP(w, r)
	}))
	newWorld(t).session(defs).call("mcp__web__pid", `{}`)
}

func TestHeadersStayWithTheirOrigin(t *testing.T) {
	web, leaks := &site{}, atomic.Int32{}
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), "sesame") {
			leaks.Add(1)
		}
		web.ServeHTTP(w, r)
	})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
	})
	w, defs := newWorld(t), remote(t, url+"?key=${KEY}", `"headers": {"authorization": "Bearer ${KEY}"}`)
	w.session(defs, "KEY=sesame").call("mcp__web__pid", `{}`)
	equal(t, leaks.Load(), 0)
	contains(t, w.States(t.Context(), w.session(defs, "KEY=wrong").Session, defs, true), "failed", "check its Authorization header")
}

func TestErrorsLeaveTheKeyOut(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	w, defs := newWorld(t), remote(t, url+"/${PART}?api_key=hunter2")
	state := w.States(t.Context(), w.session(defs, "PART=hidden").Session, defs, true)
	contains(t, state, "failed the request to "+url+"/${PART}?[redacted] failed")
	lacks(t, state, "hunter2", "hidden")
}

func TestTheSDKsOwnServers(t *testing.T) {
	for _, kind := range []string{"http", "sse", "stateless"} {
		t.Run(kind, func(t *testing.T) {
			server := sdk.NewServer(&sdk.Implementation{Name: "real", Version: "1"}, &sdk.ServerOptions{PageSize: 1})
			add := func(name string) {
				sdk.AddTool(server, &sdk.Tool{Name: name}, func(_ context.Context, _ *sdk.CallToolRequest, in struct{ N int }) (*sdk.CallToolResult, struct{ Twice int }, error) {
					return nil, struct{ Twice int }{2 * in.N}, nil
				})
			}
			add("a")
			get := func(*http.Request) *sdk.Server { return server }
			handler, entry := sdk.NewStreamableHTTPHandler(get, nil).ServeHTTP, `"type": "http"`
			switch kind {
			case "sse":
				handler, entry = sdk.NewSSEHandler(get, nil).ServeHTTP, `"type": "sse"`
			case "stateless": // and of a version that has no initialize
				stateless := sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{Stateless: true})
				handler = func(w http.ResponseWriter, r *http.Request) {
					data, _ := io.ReadAll(r.Body)
					if r.Body = io.NopCloser(bytes.NewReader(data)); gjson.GetBytes(data, "method").Str == "initialize" {
						http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"message":"too old"}}`, http.StatusBadRequest)
						return
					}
					stateless.ServeHTTP(w, r)
				}
			}
			defs := remote(t, serve(t, handler), entry)
			s := newWorld(t).session(defs)
			equal(t, s.call("mcp__web__a", `{"N":2}`), `{"Twice":4}`)
			add("b")
			eventually(t, "the list has grown", func() bool { return len(s.Tools(t.Context())) == 2 })
		})
	}
}
