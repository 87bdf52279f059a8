package httpstream_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/provider/chat"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const (
	key      = "sk-0123456789"
	word     = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n"
	finished = "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n"
	done     = "data: [DONE]\n\n"
)

func at(endpoint httpstream.Endpoint) model.Provider {
	endpoint.Secrets = append(endpoint.Secrets, key)
	return &chat.Provider{Endpoint: endpoint, Key: key}
}

// stall sends body, if any, and then keeps the response open.
func stall(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if body != "" {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}
}

func TestSilence(t *testing.T) {
	stream := func(status int, body string, idle time.Duration) error {
		endpoint := Serve(t, stall(status, body))
		endpoint.IdleTimeout = idle
		_, err := Stream(t, at(endpoint))
		return err
	}
	_ = WantError(t, stream(200, "", time.Millisecond), model.Transient, "sent nothing for 1ms")
	_ = WantError(t, stream(200, word, 50*time.Millisecond), model.Transient, "sent nothing for 50ms")
	_ = WantError(t, stream(401, "no", 500*time.Millisecond), model.Rejected, "401")
	if err := stream(200, word+finished, 500*time.Millisecond); err != nil {
		t.Errorf("open after the finish reason: %v", err)
	}
	if err := stream(200, word+done, 0); err != nil {
		t.Errorf("open after the final event: %v", err)
	}
}

type onDelta struct {
	Quiet
	do func()
}

func (p onDelta) Delta(api.DeltaKind, string) { p.do() }

func TestCancel(t *testing.T) {
	for _, body := range []string{word, word + finished} {
		ctx, cancel := context.WithCancel(t.Context())
		reply, err := at(Serve(t, stall(200, body))).Stream(ctx, Request(User("hi")), onDelta{do: cancel})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %+v, %v", reply, err)
		}
	}
}

func TestSentComesBeforeTheAnswer(t *testing.T) {
	sent := make(chan struct{})
	provider := at(Serve(t, func(w http.ResponseWriter, r *http.Request) {
		<-sent
		Answer(done)(w, r)
	}))
	if _, err := provider.Stream(t.Context(), Request(User("hi")), onSent{sent: sent}); err != nil {
		t.Fatal(err)
	}
}

type onSent struct {
	Quiet
	sent chan struct{}
}

func (p onSent) Sent() { close(p.sent) } // panics on a second call

func TestAnswersThatAreNoStream(t *testing.T) {
	for _, c := range []struct {
		body string
		kind model.Kind
		text string
	}{
		{"", model.Transient, "ended before"},
		{"<html>\n<title>Sign in</title>", model.Rejected, "check the base URL: <html> <title>Sign in"},
		{`{"choices":[{"message":{"content":"a"}}]}`, model.Rejected, "not an event stream"},
		{"{\n \"error\": {\"message\": \"prompt is too long\"}\n}", model.Overflow, "too long"},
		{word + `error: {"code":400,"message":"bad grammar"}`, model.Rejected, "bad grammar"},
	} {
		_, err := Stream(t, at(Serve(t, Answer(c.body))))
		_ = WantError(t, err, c.kind, c.text)
	}
}

func TestBrokenConnection(t *testing.T) {
	endpoint := Serve(t, func(w http.ResponseWriter, r *http.Request) {
		Answer(word)(w, r)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	endpoint.Base.User, endpoint.Base.RawQuery = url.UserPassword("ann", "hunter2"), "sig=abc"
	_, err := Stream(t, at(endpoint))
	_ = WantError(t, err, model.Transient, "the connection to http://[redacted]@"+endpoint.Base.Host+"?[redacted] failed")

	endpoint.Base.Scheme = "https"
	_, err = Stream(t, at(endpoint))
	_ = WantError(t, err, model.Rejected, "https://[redacted]@"+endpoint.Base.Host+"?[redacted] does not speak TLS")
}

func TestEndlessAnswersAreBounded(t *testing.T) {
	filler := strings.Repeat("x", 1<<20)
	for _, c := range []struct {
		status      int
		piece, text string
	}{
		{400, key + filler, "HTTP 400: [redacted]xxx"},
		{200, filler, "over the limit of 16 MiB"},
		{200, Events(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}}]}`), "over the limit"},
	} {
		_, err := Stream(t, at(Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, c.piece)
			}
		})))
		if failure := WantError(t, err, model.Rejected, c.text); len(failure.Message) > 1100 {
			t.Errorf("a message of %d bytes", len(failure.Message))
		}
	}
}

func TestRedirects(t *testing.T) {
	var strayed atomic.Bool
	other := Serve(t, func(http.ResponseWriter, *http.Request) { strayed.Store(true) })
	redirect := func(status int, to string) error {
		_, err := Stream(t, at(Serve(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); r.URL.Path != "/moved" {
				http.Redirect(w, r, to, status)
			} else if strings.Contains(string(body), `"hi"`) && r.Header.Get("Authorization") == "Bearer "+key {
				Answer(done)(w, r)
			}
		})))
		return err
	}
	if err := redirect(308, "/moved"); err != nil {
		t.Errorf("on the same server: %v", err)
	}
	_ = WantError(t, redirect(307, other.Base.String()+"/x?token=1"), model.Rejected, other.Base.String()+"/x?[redacted];")
	_ = WantError(t, redirect(302, "/moved"), model.Rejected, "redirects")
	_ = WantError(t, redirect(307, "/loop"), model.Rejected, "redirects")
	if strayed.Load() {
		t.Error("a request reached another server")
	}
}

func TestEndpointHeaderWins(t *testing.T) {
	var got string
	endpoint := Canned("http://test", done, func(r *http.Request) {
		got = strings.Join([]string{r.Header.Get("Authorization"), r.Header.Get("User-Agent"), r.Header.Get("X-Team"), r.Host}, " ")
	})
	endpoint.Header = http.Header{"authorization": {"a"}, "User-Agent": {"b"}, "x-team": {"c"}, "host": {"d"}}
	if _, err := Stream(t, at(endpoint)); err != nil || got != "a b c d" {
		t.Errorf("got %q, %v", got, err)
	}
}
