package web

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/luc-harness/luc/engine/tool"
)

type input = map[string]any

// session stands in for the engine. It allows what a call declares, and notes what it asks for later.
type session struct {
	tool.Session
	t      *testing.T
	tool   tool.Tool
	env    *tool.Env
	asked  []string
	answer func() error
}

func newSession(t *testing.T, used tool.Tool, environ ...string) *session {
	s := &session{t: t, tool: used, answer: func() error { return nil }}
	s.env = &tool.Env{Dir: "/", Environ: environ, OutputLimit: 32 << 10, Session: s}
	return s
}

func fetching(t *testing.T, environ ...string) *session {
	return newSession(t, fetchTool(localNames(), timeLimit), environ...)
}

func (s *session) Authorize(_ context.Context, e tool.Effects) error {
	s.asked = append(s.asked, describe(e))
	return s.answer()
}

func describe(e tool.Effects) string { return fmt.Sprint(e.Hosts, " private=", e.Private) }

func (s *session) wantAsked(want ...string) {
	s.t.Helper()
	equal(s.t, strings.Join(s.asked, "; "), strings.Join(want, "; "))
	s.asked = nil
}

func (s *session) prepare(in input) (tool.Call, error) {
	raw, err := json.Marshal(in)
	must(s.t, err)
	return s.tool.Prepare(s.env, raw)
}

func (s *session) call(in input) (tool.Result, error) {
	call, err := s.prepare(in)
	if err != nil {
		return tool.Result{}, err
	}
	return call.Run(s.t.Context(), io.Discard)
}

// ok returns a result's text without its header.
func (s *session) ok(in input) string {
	s.t.Helper()
	result, err := s.call(in)
	must(s.t, err)
	if _, text, found := strings.Cut(result.Text, dataWarning+"\n\n"); found {
		return text
	}
	return result.Text
}

func (s *session) fails(in input, want string) string {
	s.t.Helper()
	_, err := s.call(in)
	if err == nil || !strings.Contains(err.Error(), want) {
		s.t.Errorf("%.100v: got %v, want %q", in, err, want)
	}
	return fmt.Sprint(err)
}

func at(address string) input { return input{"url": address} }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveBody(t *testing.T, contentType, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	})
}

// localNames resolves names that start with "inside." to 127.0.0.1 and knows no others. It uses no network.
func localNames() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go func() {
			defer server.Close()
			var m dnsmessage.Message
			packet := make([]byte, 2048)
			if n, err := server.Read(packet); err != nil || m.Unpack(packet[2:n]) != nil {
				return
			}
			m.Response, m.Authoritative, m.Additionals = true, true, nil
			if q := m.Questions[0]; q.Type == dnsmessage.TypeA && strings.HasPrefix(q.Name.String(), "inside.") {
				m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}}
			}
			packet, _ = m.Pack()
			_, _ = server.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packet))), packet...))
		}()
		return client, nil
	}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%.2000v\nwant\n%.2000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}
