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
	maxHits    = 10
	maxSnippet = 500
)

// SearchTool returns WebSearch. It calls settings when a call is prepared, and key
// when one runs whose service needs a key. An empty key means that there is none.
func SearchTool(settings func() Search, key func(context.Context) (string, error)) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name:        "WebSearch",
		Description: "Searches the web with the service that the user has set up. Returns up to 10 titles, URLs and snippets; WebFetch reads a page. A domain includes its subdomains.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"query":{"type":"string"},` +
			`"allowed_domains":{"type":"array","items":{"type":"string"}},` +
			`"blocked_domains":{"type":"array","items":{"type":"string"}}` +
			`},"required":["query"]}`),
	}, func(env *tool.Env, q query) (tool.Call, error) {
		s, err := newService(settings())
		if err = cmp.Or(err, q.clean()); err != nil {
			return tool.Call{}, err
		}
		// The user chose the host, so it is the rule WebSearch that allows the call.
		effects := tool.Effects{Foreign: s.endpoint.Host, OnlyLooks: true}
		return tool.Call{Effects: effects, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			if err := s.unlock(ctx, key); err != nil {
				return tool.Result{}, err
			}
			hits, err := s.search(ctx, env, q)
			if err != nil {
				return tool.Result{}, fmt.Errorf("the search with %s at %s failed: %s", s.Provider, s.endpoint.Host, s.hide(err.Error()))
			}
			return tool.Result{Text: s.list(hits, q)}, nil
		}}, nil
	})
	t.Deferred = true
	return t
}

// service is a search service as the user has set it up.
type service struct {
	Search
	engine
	endpoint *url.URL
	key      string
}

func newService(settings Search) (s *service, err error) {
	e, known := settings.Provider.api()
	base := cmp.Or(settings.URL, e.base)
	switch {
	case !known:
		return nil, errors.New("no search service is set up. The user can run `luc config set web.search.provider NAME` with " +
			"brave (and set BRAVE_API_KEY), tavily (and set TAVILY_API_KEY) or searxng (and set web.search.url)")
	case base == "":
		return nil, errors.New("searxng needs the address of an instance; the user can run `luc config set web.search.url URL`")
	}
	s = &service{Search: settings, engine: e}
	if s.endpoint, err = parseURL(base); err != nil {
		return nil, fmt.Errorf("the setting web.search.url %w", err)
	}
	s.endpoint.Path = strings.TrimSuffix(strings.TrimRight(s.endpoint.Path, "/"), e.path) + e.path
	return s, nil
}

// unlock gets the key, if the service needs one.
func (s *service) unlock(ctx context.Context, key func(context.Context) (string, error)) (err error) {
	variable, _ := s.KeyName()
	if variable == "" {
		return nil
	}
	s.key, err = key(ctx)
	switch s.key = strings.TrimSpace(s.key); {
	case err != nil:
		return fmt.Errorf("cannot get the key for %s: %w", s.Provider, err)
	case s.key == "":
		return fmt.Errorf("%s needs a key; the user can set %s", s.Provider, variable)
	case strings.ContainsFunc(s.key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("the key for %s holds a character that no key has; the user can copy it into %s again", s.Provider, variable)
	}
	return nil
}

// hide takes the key out of what a server has sent, and must see that before it is cut.
func (s *service) hide(text string) string {
	if s.key == "" {
		return text
	}
	return strings.ReplaceAll(text, s.key, "[redacted]")
}

// search follows no redirect, so the key goes to the configured host alone.
func (s *service) search(ctx context.Context, env *tool.Env, q query) (hits []hit, err error) {
	transport, _, err := route(env, s.endpoint, &net.Dialer{Timeout: timeLimit})
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	err = (&allowance{limit: timeLimit}).spend(ctx, func(ctx context.Context) error {
		request, err := s.request(ctx, *s.endpoint, q, s.key)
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
			return s.refusal(response, body)
		case err != nil:
			return err
		case !json.Valid(body):
			return errNoResultList
		}
		hits, err = s.hits(gjson.ParseBytes(body))
		return err
	})
	return hits, err
}

func (s *service) refusal(response *http.Response, body []byte) error {
	message := "it answers " + status(response)
	for _, path := range []string{"detail.error", "error.detail", "error", "detail"} {
		if detail := gjson.GetBytes(body, path).Str; detail != "" {
			message += ": " + oneLine(s.hide(detail), maxSnippet)
			break
		}
	}
	switch variable, _ := s.KeyName(); {
	case response.StatusCode/100 == 3:
		message += "; a redirect is not followed, so web.search.url must be the final address"
	case response.StatusCode == http.StatusForbidden && s.Provider == SearXNG:
		message += "; the instance must list json under search.formats in its settings.yml"
	case response.StatusCode == http.StatusUnauthorized && variable != "":
		message += "; check the key in " + variable
	}
	return errors.New(message)
}

func (s *service) list(hits []hit, q query) string {
	var b strings.Builder
	shown, outside := 0, 0
	for _, h := range hits {
		switch u, err := parseURL(s.hide(h.url)); {
		case err != nil || shown == maxHits:
		case !q.admits(u.Hostname()):
			outside++
		default:
			shown++
			entry := fmt.Sprintf("%d. %s\n%s\n%s", shown, oneLine(s.hide(h.title), 200), u, oneLine(s.hide(h.snippet), maxSnippet))
			b.WriteString("\n\n" + strings.TrimSpace(entry))
		}
	}
	switch {
	case shown > 0:
		return "Results from " + string(s.Provider) + ". " + asData + b.String()
	case outside > 0:
		return fmt.Sprintf("No results: the domains that you gave rule out all that was found (%d).", outside)
	}
	return "No results."
}
