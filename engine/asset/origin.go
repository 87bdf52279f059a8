package asset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Origin says which plugin a server's definition comes from, if any.
type Origin struct {
	// Plugin is the plugin's name.
	Plugin string
	// Variables outrank the environment in ${NAME}, and a server's process gets them.
	Variables map[string]string
	// Sensitive names the variables of the environment that the plugin says are secrets.
	Sensitive []string
}

// Reference is a ${NAME} or a ${NAME:-default} in a server's definition.
type Reference struct {
	// Text is the whole of it, as it is written.
	Text       string
	Name       string
	Default    string
	HasDefault bool
}

var bracedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}`) })

// parseReference reports false for text in braces that names no variable.
func parseReference(text string) (Reference, bool) {
	r := Reference{Text: text}
	r.Name, r.Default, r.HasDefault = strings.Cut(text[2:len(text)-1], ":-")
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return r, r.Name != "" && strings.Trim(r.Name, nameCharacters) == ""
}

// References returns those in a text.
func References(text string) []Reference {
	var all []Reference
	for _, braced := range bracedText().FindAllString(text, -1) {
		if r, ok := parseReference(braced); ok {
			all = append(all, r)
		}
	}
	return all
}

// Fill replaces each reference in a text, once. A variable that is not set is left as
// it is written, and is named in unset.
func (o Origin) Fill(text string, getenv func(string) string) (filled string, unset []string) {
	filled = bracedText().ReplaceAllStringFunc(text, func(braced string) string {
		r, ok := parseReference(braced)
		if !ok {
			return braced
		}
		if value, own := o.Variables[r.Name]; own {
			return value
		}
		if value := getenv(r.Name); value != "" {
			return value
		}
		if r.HasDefault {
			return r.Default
		}
		unset = append(unset, r.Name)
		return braced
	})
	return filled, unset
}

// Expand is Fill, with an error for the variables that are not set.
func (o Origin) Expand(text string, getenv func(string) string) (string, error) {
	filled, unset := o.Fill(text, getenv)
	return filled, UnsetError(unset)
}

// UnsetError names the variables that a definition needs. It is nil if there are none.
func UnsetError(names []string) error {
	if len(names) == 0 {
		return nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return fmt.Errorf("it needs %s, which the environment does not set; export a value, or give a default as in ${%s:-value}",
		strings.Join(names, " and "), names[0])
}
