package web

import "cmp"

// Engine names a search service.
type Engine string

// The engines.
const (
	SearXNG Engine = "searxng"
	Brave   Engine = "brave"
	Tavily  Engine = "tavily"
)

// Values lists the engines.
func (Engine) Values() []string { return []string{string(SearXNG), string(Brave), string(Tavily)} }

// SearchSettings holds the settings web.search.
type SearchSettings struct {
	Provider Engine `key:"provider"`
	// URL is where the service is, without the path of its API. Only SearXNG has no default.
	URL         string `key:"url"`
	KeyVariable string `key:"api_key_env"`
}

// KeyName returns the variable that holds the key and the name under which it may
// be stored. Both are empty if no key is needed. SearXNG needs none, but a gateway
// in front of it may.
func (s SearchSettings) KeyName() (variable, stored string) {
	switch {
	case s.Provider == Brave:
		variable = "BRAVE_API_KEY"
	case s.Provider == Tavily:
		variable = "TAVILY_API_KEY"
	case s.Provider != SearXNG || s.KeyVariable == "":
		return "", ""
	}
	return cmp.Or(s.KeyVariable, variable), string(s.Provider)
}
