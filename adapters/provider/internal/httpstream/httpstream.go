// Package httpstream sends one request to a model's server, feeds the events of the
// response to a decoder, and turns whatever goes wrong into a *model.Error.
package httpstream

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/adapters/provider/internal/sse"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxErrorBody = 64 << 10
	maxRedirects = 3
	// trailerWait is the longest silence after a reply is complete, or within the body of an error.
	trailerWait = 3 * time.Second
	// drainWait is how long to wait for the end of a finished response, so that its connection can be used again.
	drainWait = 50 * time.Millisecond
)

// Endpoint is a server and the way to reach it.
type Endpoint struct {
	// Base may hold a user, a password and a query.
	Base      *url.URL
	Transport http.RoundTripper
	// Header is sent with every request, and wins over the request's own headers.
	Header http.Header
	// IdleTimeout is the longest that the server may be silent. Zero means no limit.
	IdleTimeout time.Duration
	// Secrets are removed from error messages.
	Secrets []string
}

// Request is one POST in a vendor's format.
type Request struct {
	// Path is added to the Endpoint's Base.
	Path   string
	Header http.Header
	// Encode writes the body. It is called again if the body must be resent.
	Encode  func(*rawjson.Body)
	Decoder Decoder
	// Sign, if set, is the last to change the request. It reads the body through GetBody.
	Sign func(*http.Request) error
	// NewEventReader, if set, splits a response that is not made of server-sent events.
	NewEventReader func(io.Reader) EventReader
}

// Bearer returns a header that holds key as a bearer token, or an empty header for an empty key.
func Bearer(key string) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// EventReader splits a response into events.
type EventReader interface {
	// Next returns the next event, or io.EOF.
	Next() (sse.Event, error)
	// Unframed returns the start of the text that was no part of any event.
	Unframed() string
}

// State is how far a response has come.
type State int

// The states of a response.
const (
	// Incomplete means that more of the reply must follow.
	Incomplete State = iota
	// Complete means that the reply can be used, though its usage may still follow.
	Complete
	// Ended means that the final event has come.
	Ended
)

// Decoder assembles one reply.
type Decoder interface {
	// Decode takes the next event. It fails with a *model.Error or an apierror.Reported.
	Decode(sse.Event) (State, error)
	// Exceeded reports whether the reply is over fragment.MaxReply.
	Exceeded() bool
	// Usage returns what the provider has reported so far.
	Usage() api.Usage
	Reply() model.Reply
}

// Stream does the work of model.Provider's Stream. It sends post, which is the vendor's form of req.
func (e Endpoint) Stream(ctx context.Context, req model.Request, progress model.Progress, post Request) (model.Reply, error) {
	requestCtx, idle := startIdleTimer(ctx, e.IdleTimeout)
	defer idle.stop()

	// The transport calls reportSent on its own goroutine. Once.Do waits for a call
	// under way, so the deferred Do keeps any call from outlasting Stream.
	var once sync.Once
	defer once.Do(func() {})
	reportSent := func() { once.Do(progress.Sent) }

	resp, err := e.send(requestCtx, post, reportSent)
	if err == nil {
		defer resp.Body.Close()
		reportSent() // An answer can overtake the transport's report.
		err = receive(resp, idle, post)
	}
	switch {
	case ctx.Err() != nil:
		return model.Reply{Usage: post.Decoder.Usage()}, ctx.Err()
	case err == nil:
		return post.Decoder.Reply(), nil
	}
	failure := e.classify(err, context.Cause(requestCtx), compat.HasImages(req.Messages))
	failure.Message = apierror.Sanitize(failure.Message, e.Secrets)
	return model.Reply{Usage: post.Decoder.Usage()}, failure
}

// NotSent returns the error for a request that err kept from being made.
// Unless err is a *model.Error, it counts as Rejected.
func (e Endpoint) NotSent(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := errors.AsType[*model.Error](err)
	if !ok {
		failure = &model.Error{Kind: model.Rejected}
	}
	failure.Message = apierror.Sanitize(err.Error(), e.Secrets)
	return failure
}

// HasAuthorization reports whether Header holds a credential, as it may for a
// gateway. That credential would replace the request's own.
func (e Endpoint) HasAuthorization() bool {
	for name := range e.Header {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

func (e Endpoint) send(ctx context.Context, post Request, reportSent func()) (*http.Response, error) {
	trace := &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) {
		if info.Err == nil {
			reportSent()
		}
	}}
	req, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), http.MethodPost, e.Base.JoinPath(post.Path).String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header = post.Header
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "luc")
	for name, values := range e.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host) // net/http ignores Host as a header.

	body := rawjson.NewReader(post.Encode)
	req.Body = body
	req.ContentLength = body.Size()
	req.GetBody = func() (io.ReadCloser, error) { return rawjson.NewReader(post.Encode), nil }
	if post.Sign != nil {
		if err := post.Sign(req); err != nil {
			_ = body.Close()
			return nil, apierror.Rejected("the request cannot be signed: %v", err)
		}
	}

	client := http.Client{Transport: e.Transport, CheckRedirect: checkRedirect}
	return client.Do(req)
}

// checkRedirect keeps the key and the history from going to any other server.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	sameServer := next.URL.Scheme == first.Scheme && next.URL.Host == first.Host
	if sameServer && next.Method == http.MethodPost && len(via) <= maxRedirects {
		return nil
	}
	target := tool.PublicURL(next.URL.String())
	return apierror.Rejected("the provider redirects to %s; if you trust that address, use it as the base URL", target)
}

// receive feeds a response to the request's decoder.
func receive(resp *http.Response, idle *idleTimer, post Request) error {
	body := idle.reader(resp.Body)
	if resp.StatusCode != http.StatusOK {
		idle.shorten(trailerWait)
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody)) // The status alone will do.
		return apierror.Reported{Status: resp.StatusCode, Header: resp.Header, Body: string(text)}
	}

	var events EventReader = sse.NewReader(body, fragment.MaxReply)
	if post.NewEventReader != nil {
		events = post.NewEventReader(body)
	}
	state := Incomplete
	sawEvent := false
	for state != Ended {
		event, err := events.Next()
		if err != nil {
			return earlyEndError(err, state, sawEvent, events.Unframed())
		}
		sawEvent = true
		state, err = post.Decoder.Decode(event)
		if err != nil {
			return err
		}
		if post.Decoder.Exceeded() {
			return sse.ErrTooLong
		}
		if state == Complete {
			idle.shorten(trailerWait)
		}
	}
	if resp.ProtoMajor == 1 {
		idle.expireIn(drainWait)
		_, _ = io.Copy(io.Discard, resp.Body) // A failure here costs only the connection.
	}
	return nil
}

// earlyEndError returns the error for a stream that stopped with err before its
// final event, or nil if the reply can be used all the same.
func earlyEndError(err error, state State, sawEvent bool, unframed string) error {
	switch {
	case errors.Is(err, sse.ErrTooLong):
		return err
	case state == Complete:
		return nil
	case !errors.Is(err, io.EOF):
		return err
	case apierror.IsErrorBody(unframed):
		return apierror.Reported{Body: unframed}
	case !sawEvent && strings.ContainsAny(unframed, "<{ "): // This is a page, JSON or prose, and not half a field name.
		return apierror.Rejected("the provider's answer is not an event stream; check the base URL: %s", unframed)
	}
	return apierror.Transient("the provider's stream ended before the reply was complete. %s", unframed)
}

// CheckTunnel is an http.Transport's OnProxyConnectResponse. It keeps the
// status of a refusal, which tells a wrong password from an outage.
func CheckTunnel(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	return apierror.Reported{Status: resp.StatusCode, Header: resp.Header, Body: "the proxy refused the connection; check HTTPS_PROXY"}
}

// classify turns any failure into a *model.Error, whose message may still hold
// secrets. cause is why the request's context ended, if it did.
func (e Endpoint) classify(err, cause error, sentImages bool) *model.Error {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure
	}
	if reported, ok := errors.AsType[apierror.Reported](err); ok {
		return reported.Classify(sentImages)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	server := tool.PublicURL(e.Base.String())
	switch {
	case errors.Is(err, sse.ErrTooLong):
		return apierror.Rejected("the provider's reply is over the limit of %d MiB", fragment.MaxReply>>20)
	case errors.Is(cause, errIdle):
		return apierror.Transient("%s sent nothing for %s; raise the idle timeout if the model needs longer", server, e.IdleTimeout)
	case untrusted:
		return apierror.Rejected("%s: %v; to trust a private authority, set SSL_CERT_FILE", server, err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return apierror.Rejected("%s does not speak TLS; start the base URL with http://", server)
	}
	return apierror.Transient("the connection to %s failed: %v", server, err)
}
