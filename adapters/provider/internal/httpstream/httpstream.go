// Package httpstream posts one request, feeds the
// events of the response to a decoder, and classifies whatever goes wrong.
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
	// trailerWait is the longest silence after the last thing that we need, or
	// within an error's body.
	trailerWait = 3 * time.Second
	// drainWait is how long the end of a finished response is worth waiting
	// for, to keep its connection.
	drainWait = 50 * time.Millisecond
)

// Endpoint is a server and the way to reach it.
type Endpoint struct {
	// Base may hold a user, a password and a query.
	Base      *url.URL
	Transport http.RoundTripper
	// Header is sent with every request, and wins over the adapter's own.
	Header http.Header
	// IdleTimeout is the longest silence; 0 allows any.
	IdleTimeout time.Duration
	// Secrets are removed from error messages.
	Secrets []string
}

// Post is one request in a vendor's format.
type Post struct {
	// Path is added to the Endpoint's Base.
	Path   string
	Header http.Header
	// Encode writes the body. It is called again if the body must be resent.
	Encode  func(*rawjson.Body)
	Decoder Decoder
	// Sign, if set, is the last to change the request. It reads the body
	// through GetBody.
	Sign func(*http.Request) error
	// Frames, if set, splits a response that is not made of server-sent events.
	Frames func(io.Reader) Events
}

// Bearer returns a header that holds key as a bearer token, if there is one.
func Bearer(key string) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// Events is a response, split up.
type Events interface {
	// Next returns the next event, or io.EOF.
	Next() (sse.Event, error)
	// Stray returns the start of what was no part of any event.
	Stray() string
}

// State is how far a response has come.
type State int

// The states of a response.
const (
	// Open means that the reply is not whole.
	Open State = iota
	// Whole means that the reply stands, though its usage may still follow.
	Whole
	// Ended means that the final event has come.
	Ended
)

// Decoder assembles one reply.
type Decoder interface {
	// Decode takes the next event. It fails with an *model.Error or a apierror.Reported.
	Decode(sse.Event) (State, error)
	// Exceeded reports whether the reply is over fragment.MaxReply.
	Exceeded() bool
	// Usage is what the provider has reported so far.
	Usage() api.Usage
	Reply() model.Reply
}

// Stream does the work of model.Provider's Stream.
func (e Endpoint) Stream(ctx context.Context, req model.Request, progress model.Progress, post Post) (model.Reply, error) {
	watched, dog := watch(ctx, e.IdleTimeout)
	defer dog.stop()

	// Once.Do waits for a call under way, so none can outlast Stream.
	var once sync.Once
	defer once.Do(func() {})
	sent := func() { once.Do(progress.Sent) }

	resp, err := e.send(watched, post, sent)
	if err == nil {
		defer resp.Body.Close()
		sent() // an answer can overtake the transport's report
		err = receive(resp, dog, post)
	}
	switch {
	case ctx.Err() != nil:
		return model.Reply{Usage: post.Decoder.Usage()}, ctx.Err()
	case err == nil:
		return post.Decoder.Reply(), nil
	}
	failure := e.classify(err, context.Cause(watched), compat.HasImages(req.Messages))
	failure.Message = apierror.Sanitize(failure.Message, e.Secrets)
	return model.Reply{Usage: post.Decoder.Usage()}, failure
}

// Refuse is what Stream returns for err, which kept a request from being made.
// Unless err is an *model.Error, it counts as Rejected.
func (e Endpoint) Refuse(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := errors.AsType[*model.Error](err)
	if !ok {
		failure = &model.Error{}
	}
	failure.Message = apierror.Sanitize(err.Error(), e.Secrets)
	return failure
}

// Authorized reports whether Header holds a credential, as for a gateway, which
// would replace the adapter's.
func (e Endpoint) Authorized() bool {
	for name := range e.Header {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

func (e Endpoint) send(ctx context.Context, post Post, sent func()) (*http.Response, error) {
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) {
		if info.Err == nil {
			sent()
		}
	}})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.Base.JoinPath(post.Path).String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header = post.Header
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "luc")
	for name, values := range e.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host) // net/http ignores it as a header
	body := rawjson.NewReader(post.Encode)
	req.Body, req.ContentLength = body, body.Size()
	req.GetBody = func() (io.ReadCloser, error) { return rawjson.NewReader(post.Encode), nil }
	if post.Sign != nil {
		if err := post.Sign(req); err != nil {
			_ = body.Close()
			return nil, apierror.Rejected("the request cannot be signed: %v", err)
		}
	}

	client := http.Client{Transport: e.Transport, CheckRedirect: sameServerOnly}
	return client.Do(req)
}

// sameServerOnly keeps the key and the history from going anywhere else.
func sameServerOnly(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if next.Method != http.MethodPost || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
		return apierror.Rejected("the provider redirects to %s; if you trust that address, use it as the base URL", tool.PublicURL(next.URL.String()))
	}
	return nil
}

func receive(resp *http.Response, dog *watchdog, post Post) error {
	body := dog.reader(resp.Body)
	if resp.StatusCode != http.StatusOK {
		dog.tighten(trailerWait)
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody)) // the status alone will do
		return apierror.Reported{Status: resp.StatusCode, Header: resp.Header, Body: string(text)}
	}

	var events Events = sse.NewReader(body, fragment.MaxReply)
	if post.Frames != nil {
		events = post.Frames(body)
	}
	state, streamed := Open, false
	for state != Ended {
		event, err := events.Next()
		if err != nil {
			return interrupted(err, state, streamed, events.Stray())
		}
		if state, err = post.Decoder.Decode(event); err != nil {
			return err
		}
		if post.Decoder.Exceeded() {
			return sse.ErrTooLong
		}
		if streamed = true; state == Whole {
			dog.tighten(trailerWait)
		}
	}
	if resp.ProtoMajor == 1 {
		dog.expireIn(drainWait)
		_, _ = io.Copy(io.Discard, resp.Body) // only the connection is at stake
	}
	return nil
}

// interrupted judges a stream that gave out before its final event.
func interrupted(err error, state State, streamed bool, stray string) error {
	switch {
	case errors.Is(err, sse.ErrTooLong):
		return err
	case state == Whole:
		return nil
	case !errors.Is(err, io.EOF):
		return err
	case apierror.IsErrorBody(stray):
		return apierror.Reported{Body: stray}
	case !streamed && strings.ContainsAny(stray, "<{ "): // a page, JSON or prose, not half a field name
		return apierror.Rejected("the provider's answer is not an event stream; check the base URL: %s", stray)
	}
	return apierror.Transient("the provider's stream ended before the reply was complete. %s", stray)
}

// CheckTunnel is an http.Transport's OnProxyConnectResponse. It keeps the
// status of a refusal, which tells a wrong password from an outage.
func CheckTunnel(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	return apierror.Reported{Status: resp.StatusCode, Header: resp.Header, Body: "the proxy refused the connection; check HTTPS_PROXY"}
}

// classify turns any failure into the engine's terms; cause is why the request's
// context ended, if it did. The message may still hold secrets.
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
	case errors.Is(cause, errSilent):
		return apierror.Transient("%s sent nothing for %s; raise the idle timeout if the model needs longer", server, e.IdleTimeout)
	case untrusted:
		return apierror.Rejected("%s: %v; to trust a private authority, set SSL_CERT_FILE", server, err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return apierror.Rejected("%s does not speak TLS; start the base URL with http://", server)
	}
	return apierror.Transient("the connection to %s failed: %v", server, err)
}
