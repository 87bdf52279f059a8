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

// searchAPI is how luc talks to one kind of search service.
type searchAPI struct {
	// defaultURL is where the service is, unless the settings say otherwise. path is added to it.
	defaultURL string
	path       string
	newRequest func(ctx context.Context, endpoint url.URL, q query, key string) (*http.Request, error)
	readHits   func(answer gjson.Result) ([]hit, error)
}

// hit is one search result.
type hit struct{ title, url, snippet string }

var errNoResultList = errors.New("its answer is no list of results; check web.search.url")

func (e Engine) api() (searchAPI, bool) {
	switch e {
	case SearXNG:
		return searchAPI{"", "/search", searXNGRequest, readSearXNG}, true
	case Brave:
		return searchAPI{"https://api.search.brave.com", "/res/v1/web/search", braveRequest, readBrave}, true
	case Tavily:
		return searchAPI{"https://api.tavily.com", "/search", tavilyRequest, readTavily}, true
	}
	return searchAPI{}, false
}

func searXNGRequest(ctx context.Context, endpoint url.URL, q query, key string) (*http.Request, error) {
	request, err := newGetRequest(ctx, endpoint, map[string]string{"q": q.withSites(), "format": "json"})
	if err != nil {
		return nil, err
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	return request, nil
}

// readSearXNG fails if the instance's own engines did not answer. The status is 200 then
// too, and the list of results is merely empty.
func readSearXNG(answer gjson.Result) ([]hit, error) {
	hits, err := hitsIn(answer.Get("results"), "content")
	if failed := answer.Get("unresponsive_engines"); err == nil && len(hits) == 0 && len(failed.Array()) > 0 {
		return nil, fmt.Errorf("it found nothing, and these of its engines failed: %s", oneLine(failed.Raw, 300))
	}
	return hits, err
}

func braveRequest(ctx context.Context, endpoint url.URL, q query, key string) (*http.Request, error) {
	text := q.withSites()
	if utf8.RuneCountInString(text) > 400 || len(strings.Fields(text)) > 50 {
		return nil, errors.New("it takes at most 400 characters and 50 words, with allowed_domains; shorten the query")
	}
	parameters := map[string]string{"q": text, "count": "20", "result_filter": "web", "text_decorations": "false"}
	request, err := newGetRequest(ctx, endpoint, parameters)
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Subscription-Token", key)
	return request, nil
}

func readBrave(answer gjson.Result) ([]hit, error) {
	if answer.Get("type").Str == "search" && !answer.Get("web").IsObject() {
		return nil, nil
	}
	hits, err := hitsIn(answer.Get("web.results"), "description")
	for i, h := range hits {
		hits[i].title = html.UnescapeString(h.title)
		hits[i].snippet = html.UnescapeString(h.snippet)
	}
	return hits, err
}

func tavilyRequest(ctx context.Context, endpoint url.URL, q query, key string) (*http.Request, error) {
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
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+key)
	return request, nil
}

func readTavily(answer gjson.Result) ([]hit, error) { return hitsIn(answer.Get("results"), "content") }

// newGetRequest adds parameters to those that the endpoint already has, such as a language.
func newGetRequest(ctx context.Context, endpoint url.URL, parameters map[string]string) (*http.Request, error) {
	values := endpoint.Query()
	for name, value := range parameters {
		values.Set(name, value)
	}
	endpoint.RawQuery = values.Encode()
	return http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
}

// hitsIn reads a list of results. The services differ only in the key of the snippet.
func hitsIn(list gjson.Result, snippetKey string) ([]hit, error) {
	if !list.IsArray() {
		return nil, errNoResultList
	}
	var hits []hit
	for _, result := range list.ForEach {
		hits = append(hits, hit{result.Get("title").Str, result.Get("url").Str, result.Get(snippetKey).Str})
	}
	return hits, nil
}
