// Package probe asks a model server what it offers. A local server often runs a model
// with a far smaller window than the model was trained for, and a hosted provider knows
// the limits of models that are newer than the catalogue.
package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	getTimeout = time.Second
	maxBody    = 4 << 20
)

// Server is a server that the user selected. No request leaves its origin.
type Server struct {
	// Base is the OpenAI-style base, which usually ends in /v1.
	Base      *url.URL
	Transport http.RoundTripper
	Key       string
	// Header is added to each request.
	Header http.Header
}

// listing is an entry of a list of models, with the fields that servers add.
type listing struct {
	ID      string `json:"id"`
	OwnedBy string `json:"owned_by"`
	// MaxModelLen is vLLM's, and LoadedContextLength is LM Studio's.
	MaxModelLen         int `json:"max_model_len"`
	LoadedContextLength int `json:"loaded_context_length"`
}

// Models returns the ids of the server's models, in its order.
func (s Server) Models(ctx context.Context) ([]string, error) {
	models, err := s.list(ctx, s.Base.JoinPath("models"))
	var ids []string
	for _, m := range models {
		if m.ID != "" {
			ids = append(ids, m.ID)
		}
	}
	return ids, err
}

func (s Server) list(ctx context.Context, u *url.URL) ([]listing, error) {
	var reply struct {
		Object string    `json:"object"`
		Data   []listing `json:"data"`
	}
	err := s.get(ctx, u, &reply)
	if err == nil && reply.Data == nil && reply.Object != "list" { // An Ollama without models has null for its data.
		err = errNotAPI
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the models of %s: %w", u.Host, err)
	}
	return reply.Data, nil
}

// ownEndpoint returns the address of one of the server's own endpoints, which lie beside /v1.
func (s Server) ownEndpoint(path string) *url.URL {
	u := *s.Base
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1") + path
	u.RawPath = ""
	return &u
}

var errNotAPI = errors.New("the answer is not that of an OpenAI-style API; check the base URL, which usually ends in /v1")

func (s Server) get(ctx context.Context, u *url.URL, reply any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, getTimeout, errors.New("no answer within a second; check that the server is ready"))
	defer cancel()
	return s.request(ctx, http.MethodGet, u, nil, reply)
}

// request decodes the server's JSON answer into reply. It keeps the URL and the
// server's words out of its errors, since either may hold the key.
func (s Server) request(ctx context.Context, method string, u *url.URL, body []byte, reply any) error {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the base URL is malformed")
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if s.Key != "" {
		req.Header.Set("Authorization", "Bearer "+s.Key)
	}
	maps.Copy(req.Header, s.Header)
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Transport: s.Transport, CheckRedirect: noRedirects}
	resp, err := client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // The outer error holds the URL.
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	switch {
	case resp.StatusCode == http.StatusUnauthorized, resp.StatusCode == http.StatusForbidden:
		return fmt.Errorf("HTTP %d; check the key", resp.StatusCode)
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("HTTP %d; check the base URL, which usually ends in /v1", resp.StatusCode)
	case err != nil:
		return err
	case len(data) > maxBody:
		return errors.New("the answer is larger than 4 MiB; name the model yourself")
	case json.Unmarshal(data, reply) != nil:
		return errNotAPI
	}
	return nil
}
