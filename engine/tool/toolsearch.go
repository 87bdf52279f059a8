package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

// SearchName is the tool that finds deferred ones.
const SearchName = "ToolSearch"

// maxNamedBytes bounds the list of deferred tools in each request.
const maxNamedBytes = 8 << 10

// searchSchema is written out, since input is declared as an object but may come as a string.
const searchSchema = `{"type":"object","properties":{` +
	`"query":{"type":"string","description":"Tool names, separated by commas, or words to look for"},` +
	`"max_results":{"type":"integer"},` +
	`"tool":{"type":"string","description":"In place of query: the tool to call"},` +
	`"input":{"type":"object","description":"Its input"}}}`

type searchInput struct {
	Query      string          `json:"query"`
	MaxResults int             `json:"max_results"`
	Tool       string          `json:"tool"`
	Input      json.RawMessage `json:"input"`
}

// Searchable returns a set with ToolSearch, if it lists any deferred tool. The
// tools of a request never change for a search, so provider caches hold; a model
// that may call only those has ToolSearch make the call.
func (s *Set) Searchable() *Set {
	deferred := slices.DeleteFunc(slices.Clone(s.specs), func(spec api.ToolSpec) bool { return !s.byName[spec.Name].Deferred })
	if len(deferred) == 0 {
		return s
	}
	description := "Returns the descriptions and input schemas of further tools. " +
		"Once you know one, call it by its name, or through this tool with tool and input. They are: " + listNames(deferred)
	search := New(api.ToolSpec{
		Name:        SearchName,
		Description: description,
		InputSchema: json.RawMessage(searchSchema),
	}, func(_ *Env, in searchInput) (Call, error) {
		if strings.TrimSpace(in.Query) == "" {
			return Call{}, errors.New("give a query, or the tool to call with its input")
		}
		return Call{Run: func(context.Context, io.Writer) (Result, error) {
			return Result{Text: describe(find(s.specs, in))}, nil
		}}, nil
	})
	search.Redirect = func(input json.RawMessage) (string, json.RawMessage, bool) {
		var in searchInput
		if json.Unmarshal(input, &in) != nil || in.Tool == "" || in.Tool == SearchName {
			return "", nil, false
		}
		var quoted string // as some models send an object
		if json.Unmarshal(in.Input, &quoted) == nil || in.Input == nil {
			in.Input = []byte(cmp.Or(quoted, "{}"))
		}
		compact, err := api.Encode(in.Input)
		return in.Tool, compact, err == nil && compact[0] == '{'
	}
	return s.With(search)
}

func listNames(specs []api.ToolSpec) string {
	var names strings.Builder
	for i, spec := range specs {
		if names.Len() > maxNamedBytes {
			return fmt.Sprintf("%s, and %d more", names.String()[2:], len(specs)-i)
		}
		names.WriteString(", " + spec.Name)
	}
	return names.String()[2:]
}

// find returns the tools that the query names, or else those that fit its words best.
func find(specs []api.ToolSpec, in searchInput) []api.ToolSpec {
	words := strings.FieldsFunc(strings.ToLower(strings.TrimPrefix(in.Query, "select:")), func(r rune) bool {
		return strings.ContainsRune(", +\n", r)
	})
	scores, named := map[string]int{}, 0
	const exact = 1 << 20
	for _, spec := range specs {
		name := strings.ToLower(spec.Name)
		description := strings.ToLower(spec.Description)
		for _, word := range words {
			switch {
			case word == name:
				scores[spec.Name] += exact
				named++
			case strings.Contains(name, word):
				scores[spec.Name] += 3
			case strings.Contains(description, word):
				scores[spec.Name]++
			}
		}
	}
	found := slices.DeleteFunc(slices.Clone(specs), func(spec api.ToolSpec) bool {
		return scores[spec.Name] == 0 || named == len(words) && scores[spec.Name] < exact
	})
	slices.SortStableFunc(found, func(a, b api.ToolSpec) int { return scores[b.Name] - scores[a.Name] })
	return found[:min(len(found), max(cmp.Or(max(in.MaxResults, 0), 5), named))]
}

func describe(specs []api.ToolSpec) string {
	if len(specs) == 0 {
		return "No tool fits that. Try a name from the description of " + SearchName + ", or other words."
	}
	var parts []string
	for _, spec := range specs {
		parts = append(parts, fmt.Sprintf("## %s\n%s\nInput: %s", spec.Name, spec.Description, spec.InputSchema))
	}
	return strings.Join(parts, "\n\n")
}
