package scripted

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// Cloud stands in for a cloud that hosts Anthropic's models. It checks each
// request as the vendor does, and has a Server answer it on the Anthropic wire.
// Besides the credentials in Env, it accepts Key as a bearer token.
type Cloud struct {
	// URL is the root, such as http://127.0.0.1:40123.
	URL string

	env       []string
	upstream  *Server
	transport http.Transport
	http      *http.Server
	stopped   chan struct{}
	// addsCredentials turns the checks of credentials off.
	addsCredentials atomic.Bool
}

// startCloud serves the handler that setUp returns, once the URL is known.
func startCloud(upstream *Server, setUp func(*Cloud) (http.Handler, error)) (*Cloud, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted cloud: %w", err)
	}
	c := &Cloud{URL: "http://" + listener.Addr().String(), upstream: upstream, stopped: make(chan struct{})}
	handler, err := setUp(c)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the scripted cloud: %w", err), listener.Close())
	}
	c.http = &http.Server{Handler: http.MaxBytesHandler(handler, maxRequest)}
	go func() {
		defer close(c.stopped)
		_ = c.http.Serve(listener) // Serve returns only on Close.
	}()
	return c, nil
}

// Env returns the KEY=value entries that make a client use this cloud.
func (c *Cloud) Env() []string { return append(slices.Clone(c.env), "ANTHROPIC_MODEL="+Model) }

// AddCredentials makes the cloud a gateway that supplies the credentials itself, and so asks for none.
func (c *Cloud) AddCredentials() { c.addsCredentials.Store(true) }

// Close drops every connection, and leaves the Server running.
func (c *Cloud) Close() {
	_ = c.http.Close()
	<-c.stopped
	c.transport.CloseIdleConnections()
}

// forward sends a checked body upstream, with fields inserted at the start of its object.
// It copies the answer's headers to w.
func (c *Cloud) forward(w http.ResponseWriter, r *http.Request, fields string, body []byte) (*http.Response, error) {
	_, rest, _ := bytes.Cut(body, []byte("{"))
	req, err := http.NewRequestWithContext(r.Context(), http.MethodPost, c.upstream.URL+"/v1/messages",
		bytes.NewReader(append([]byte("{"+fields+","), rest...)))
	if err != nil {
		return nil, err
	}
	req.Header = r.Header.Clone()
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	for name, values := range resp.Header {
		if name != "Content-Length" {
			w.Header()[name] = values
		}
	}
	return resp, nil
}

// commonVersion is the API version that both clouds take besides their own.
const commonVersion = "2026-10-21"

// checkHostedBody returns the fields of a body, or why a cloud refuses it.
// known are the fields that only this cloud takes.
func checkHostedBody(body []byte, version string, known ...string) (map[string]json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, fmt.Errorf("malformed input request: %w", err)
	}
	known = append(known, "anthropic_version", "anthropic_beta", "max_tokens", "messages", "system", "tools", "tool_choice",
		"thinking", "output_config", "metadata", "stop_sequences", "temperature", "top_p", "top_k")
	for name := range fields {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s: Extra inputs are not permitted", name)
		}
	}
	for _, name := range []string{"anthropic_version", "max_tokens", "messages"} {
		if fields[name] == nil {
			return nil, fmt.Errorf("%s: Field required", name)
		}
	}
	if named := string(fields["anthropic_version"]); named != quote(version) && named != quote(commonVersion) {
		return nil, fmt.Errorf("invalid API version: %s", named)
	}
	return fields, nil
}

// upstreamError reads the type and the message of an error in Anthropic's shape.
// A body of any other shape is the message.
func upstreamError(source io.Reader) (kind, message string) {
	body, _ := io.ReadAll(source) // Part of a body is better than none.
	var answer struct {
		Error struct{ Type, Message string }
	}
	if json.Unmarshal(body, &answer) != nil || answer.Error.Message == "" {
		return "", strings.TrimSpace(string(body))
	}
	return answer.Error.Type, answer.Error.Message
}

func answerJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// flushWriter passes each write on at once.
type flushWriter struct{ w http.ResponseWriter }

func (f flushWriter) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}
