package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

// engine is the API of one search service.
type engine struct {
	base, path string
	request    func(ctx context.Context, endpoint url.URL, q query, key string) (*http.Request, error)
	hits       func(answer gjson.Result) ([]hit, error)
}

type hit struct{ title, url, snippet string }

var errNoResultList = errors.New("its answer is no list of results; check web.search.url")

func (e Engine) api() (engine, bool) {
	switch e {
	case SearXNG:
		return engine{"", "/search", askSearXNG, readSearXNG}, true
	case Brave:
		return engine{"https://api.search.brave.com", "/res/v1/web/search", askBrave, readBrave}, true
	case Tavily:
		return engine{"https://api.tavily.com", "/search", askTavily, readTavily}, true
	}
	return engine{}, false
}

func askSearXNG(ctx context.Context, endpoint url.URL, q query, key string) (*http.Request, error) {
	request, err := getWith(ctx, endpoint, map[string]string{"q": q.withSites(), "format": "json"})
	if err == nil && key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	return request, err
}

// readSearXNG tells no results from no answers: the status is 200 for both.
func readSearXNG(answer gjson.Result) ([]hit, error) {
	hits, err := hitsIn(answer.Get("results"), "content")
	if failed := answer.Get("unresponsive_engines"); err == nil && len(hits) == 0 && len(failed.Array()) > 0 {
		return nil, fmt.Errorf("it found nothing, and these of its engines failed: %s", oneLine(failed.Raw, 300))
	}
	return hits, err
}

func askBrave(ctx context.Context, endpoint url.URL, q query, key string) (*http.Request, error) {
	fits := func(text string) bool { return utf8.RuneCountInString(text) <= 400 && len(strings.Fields(text)) <= 50 }
	text := q.withSites()
	if !fits(text) {
		return nil, errors.New("it takes at most 400 characters and 50 words, with allowed_domains; shorten the query")
	}
	request, err := getWith(ctx, endpoint, map[string]string{"q": text, "count": "20", "result_filter": "web", "text_decorations": "false"})
	if err == nil {
		request.Header.Set("X-Subscription-Token", key)
	}
	return request, err
}

func readBrave(answer gjson.Result) ([]hit, error) {
	if answer.Get("type").Str == "search" && !answer.Get("web").IsObject() {
		return nil, nil
	}
	hits, err := hitsIn(answer.Get("web.results"), "description")
	for i, h := range hits {
		hits[i].title, hits[i].snippet = html.UnescapeString(h.title), html.UnescapeString(h.snippet)
	}
	return hits, err
}

func askTavily(ctx context.Context, endpoint url.URL, q query, key string) (*http.Request, error) {
	body, err := api.Encode(struct {
		Query   string   `json:"query"`
		Max     int      `json:"max_results"`
		Include []string `json:"include_domains,omitempty"`
		Exclude []string `json:"exclude_domains,omitempty"`
	}{q.Text, maxHits, q.Allowed, q.Blocked})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(body))
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", "Bearer "+key)
	}
	return request, err
}

func readTavily(answer gjson.Result) ([]hit, error) { return hitsIn(answer.Get("results"), "content") }

// getWith keeps the parameters that the endpoint has, such as a language.
func getWith(ctx context.Context, endpoint url.URL, parameters map[string]string) (*http.Request, error) {
	values := endpoint.Query()
	for name, value := range parameters {
		values.Set(name, value)
	}
	endpoint.RawQuery = values.Encode()
	return http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
}

func hitsIn(list gjson.Result, snippet string) (hits []hit, err error) {
	if !list.IsArray() {
		return nil, errNoResultList
	}
	for _, result := range list.ForEach {
		hits = append(hits, hit{result.Get("title").Str, result.Get("url").Str, result.Get(snippet).Str})
	}
	return hits, nil
}
