// Package providertest holds what the tests of the providers share.
package providertest

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// Serve runs handler on loopback until the test ends.
func Serve(t testing.TB, handler http.HandlerFunc) httpstream.Endpoint {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	base, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return httpstream.Endpoint{Base: base, Transport: server.Client().Transport}
}

// Answer returns a handler that reads the request and writes body.
func Answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, body)
	}
}

// Canned returns an endpoint at base that needs no network. It hands each request
// to inspect, if that is set, and answers with body.
func Canned(base, body string, inspect func(*http.Request)) httpstream.Endpoint {
	u, _ := url.Parse(base)
	return httpstream.Endpoint{Base: u, Transport: canned{body, inspect}}
}

type canned struct {
	body    string
	inspect func(*http.Request)
}

func (c canned) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	if c.inspect != nil {
		c.inspect(r)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

// Events frames each text as an event without a name.
func Events(data ...string) string {
	return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"
}

// Progress records what a provider reports, and checks it against the contract.
type Progress struct {
	T                     testing.TB
	Sends                 atomic.Int32
	Text, Thinking, Input strings.Builder
}

// Sent implements model.Progress.
func (p *Progress) Sent() { p.Sends.Add(1) }

// Arguments implements model.Progress.
func (p *Progress) Arguments(text string) { p.Input.WriteString(text) }

// Delta implements model.Progress.
func (p *Progress) Delta(kind api.DeltaKind, text string) {
	if text == "" || !utf8.ValidString(text) {
		p.T.Errorf("delta %q is empty or not whole runes", text)
	}
	if kind == api.DeltaThinking {
		p.Thinking.WriteString(text)
	} else {
		p.Text.WriteString(text)
	}
}

// Quiet is a model.Progress that ignores everything.
type Quiet struct{}

// Sent implements model.Progress.
func (Quiet) Sent() {}

// Arguments implements model.Progress.
func (Quiet) Arguments(string) {}

// Delta implements model.Progress.
func (Quiet) Delta(api.DeltaKind, string) {}

// Stream sends a greeting, and checks that the deltas add up to the reply.
func Stream(t testing.TB, provider model.Provider) (model.Reply, error) {
	t.Helper()
	progress := &Progress{T: t}
	reply, err := provider.Stream(t.Context(), Request(User("hi")), progress)
	if err != nil {
		return reply, err
	}
	size := map[api.BlockType]int{}
	for _, block := range reply.Blocks {
		size[block.Type] += len(block.Text)
	}
	if size[api.BlockText] != progress.Text.Len() || size[api.BlockThinking] != progress.Thinking.Len() {
		t.Errorf("deltas %q and %q do not add up to %+v", &progress.Thinking, &progress.Text, reply.Blocks)
	}
	return reply, nil
}

// WantError fails unless err is a *model.Error of that kind that says text.
func WantError(t testing.TB, err error, kind model.Kind, text string) *model.Error {
	t.Helper()
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, text) {
		t.Fatalf("got %#v, want kind %d saying %q", err, kind, text)
	}
	return failure
}
