package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxHits = 10
	// maxTitle and maxSnippet count characters.
	maxTitle   = 200
	maxSnippet = 500
)

// SearchTool returns the tool WebSearch. It calls settings when a call is prepared. It calls
// key when a call runs and the service needs a key; an empty key means that none is set.
func SearchTool(settings func() SearchSettings, key func(context.Context) (string, error)) tool.Tool {
	spec := api.ToolSpec{
		Name: "WebSearch",
		Description: "Searches the web with the service that the user has set up. " +
			"Returns up to 10 titles, URLs and snippets; WebFetch reads a page. A domain includes its subdomains.",
	}
	t := tool.New(spec, func(env *tool.Env, q query) (tool.Call, error) {
		s, err := newService(settings())
		if err != nil {
			return tool.Call{}, err
		}
		if err := q.normalize(); err != nil {
			return tool.Call{}, err
		}
		run := func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			if err := s.loadKey(ctx, key); err != nil {
				return tool.Result{}, err
			}
			hits, err := s.search(ctx, env, q)
			if err != nil {
				return tool.Result{}, fmt.Errorf("the search with %s at %s failed: %s", s.Provider, s.endpoint.Host, s.redact(err.Error()))
			}
			return tool.Result{Text: s.formatHits(hits, q)}, nil
		}
		// The user chose the host, so the rule WebSearch allows the call, and no rule for the host is needed.
		return tool.Call{Effects: tool.Effects{ServedBy: s.endpoint.Host, ClaimsReadOnly: true}, Run: run}, nil
	})
	t.Deferred = true
	return t
}

// service is a search service as the user has set it up.
type service struct {
	SearchSettings
	api      searchAPI
	endpoint *url.URL
	key      string
}

func newService(settings SearchSettings) (*service, error) {
	engine, known := settings.Provider.api()
	if !known {
		return nil, errors.New("no search service is set up. The user can run `luc config set web.search.provider NAME` with " +
			"brave (and set BRAVE_API_KEY), tavily (and set TAVILY_API_KEY) or searxng (and set web.search.url)")
	}
	base := cmp.Or(settings.URL, engine.defaultURL)
	if base == "" {
		return nil, errors.New("searxng needs the address of an instance; the user can run `luc config set web.search.url URL`")
	}
	endpoint, err := parseURL(base)
	if err != nil {
		return nil, fmt.Errorf("the setting web.search.url %w", err)
	}
	// The user may have given the address with or without the path of the API.
	endpoint.Path = strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), engine.path) + engine.path
	return &service{SearchSettings: settings, api: engine, endpoint: endpoint}, nil
}

// loadKey gets the key, if the service needs a key.
func (s *service) loadKey(ctx context.Context, getKey func(context.Context) (string, error)) error {
	variable, _ := s.KeyName()
	if variable == "" {
		return nil
	}
	key, err := getKey(ctx)
	if err != nil {
		return fmt.Errorf("cannot get the key for %s: %w", s.Provider, err)
	}
	s.key = strings.TrimSpace(key)
	if s.key == "" {
		return fmt.Errorf("%s needs a key; the user can set %s", s.Provider, variable)
	}
	if strings.ContainsFunc(s.key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("the key for %s holds a character that no key has; the user can copy it into %s again", s.Provider, variable)
	}
	return nil
}

// redact takes the key out of a text from the server. It must be called before the text is cut.
func (s *service) redact(text string) string {
	if s.key == "" {
		return text
	}
	return strings.ReplaceAll(text, s.key, tool.Redacted)
}

// search sends the query. It follows no redirect, so the key goes only to the configured host.
func (s *service) search(ctx context.Context, env *tool.Env, q query) ([]hit, error) {
	transport, _, err := newTransport(env, s.endpoint, &net.Dialer{Timeout: timeLimit})
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	var hits []hit
	budget := timeBudget{limit: timeLimit}
	err = budget.spend(ctx, func(ctx context.Context) error {
		request, err := s.api.newRequest(ctx, *s.endpoint, q, s.key)
		if err != nil {
			return err
		}
		request.Header.Set("User-Agent", userAgent)
		request.Header.Set("Accept", "application/json")
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := readBody(response, func([]byte, int64) error { return nil })
		switch {
		case response.StatusCode != http.StatusOK:
			return s.statusError(response, body)
		case err != nil:
			return err
		case !json.Valid(body):
			return errNoResultList
		}
		hits, err = s.api.readHits(gjson.ParseBytes(body))
		return err
	})
	return hits, err
}

// statusError describes a response whose status is not 200, and says how to fix the common causes.
func (s *service) statusError(response *http.Response, body []byte) error {
	message := "it answers " + statusText(response)
	for _, path := range []string{"detail.error", "error.detail", "error", "detail"} {
		if detail := gjson.GetBytes(body, path).Str; detail != "" {
			message += ": " + oneLine(s.redact(detail), maxSnippet)
			break
		}
	}
	variable, _ := s.KeyName()
	switch {
	case response.StatusCode/100 == 3:
		message += "; a redirect is not followed, so web.search.url must be the final address"
	case response.StatusCode == http.StatusForbidden && s.Provider == SearXNG:
		message += "; the instance must list json under search.formats in its settings.yml"
	case response.StatusCode == http.StatusUnauthorized && variable != "":
		message += "; check the key in " + variable
	}
	return errors.New(message)
}

// formatHits returns the numbered list of results that the model is shown.
func (s *service) formatHits(hits []hit, q query) string {
	var entries []string
	filteredOut := 0
	for _, h := range hits {
		if len(entries) == maxHits {
			break
		}
		u, err := parseURL(s.redact(h.url))
		if err != nil {
			continue
		}
		if !q.allows(u.Hostname()) {
			filteredOut++
			continue
		}
		title := oneLine(s.redact(h.title), maxTitle)
		snippet := oneLine(s.redact(h.snippet), maxSnippet)
		entry := fmt.Sprintf("%d. %s\n%s\n%s", len(entries)+1, title, u, snippet)
		entries = append(entries, strings.TrimSpace(entry))
	}
	switch {
	case len(entries) > 0:
		return "Results from " + string(s.Provider) + ". " + dataWarning + "\n\n" + strings.Join(entries, "\n\n")
	case filteredOut > 0:
		return fmt.Sprintf("No results: the domains that you gave rule out all that was found (%d).", filteredOut)
	}
	return "No results."
}
