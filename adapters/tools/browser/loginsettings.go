package browser

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Login is a form that the harness fills in.
type Login struct {
	// URL matches the form's page. Past the host, * stands for any text.
	URL    string
	Fields []Field
	// Submit selects what to click. Without it, Enter is pressed in the last field.
	Submit string
}

// Field selects an input, and names its value by Env or by Secret.
type Field struct{ Selector, Env, Secret string }

// ParseLogin reads one item of the setting browser.logins.
func ParseLogin(node *yaml.Node) (Login, error) {
	var login Login
	entries, err := readMapping(node, "a login", "url", "fields", "submit")
	if err != nil {
		return Login{}, err
	}
	if err := readText(entries, "url", &login.URL); err != nil {
		return Login{}, err
	}
	if err := readText(entries, "submit", &login.Submit); err != nil {
		return Login{}, err
	}
	if _, err := parsePattern(login.URL); err != nil {
		return Login{}, err
	}
	fields := entries["fields"]
	if fields == nil || fields.Kind != yaml.SequenceNode || len(fields.Content) == 0 {
		return Login{}, errors.New(`a login needs a list of fields, as in fields: [{selector: "#user", env: SITE_USER}]`)
	}
	for i, item := range fields.Content {
		field, err := parseField(item)
		if err != nil {
			return Login{}, fmt.Errorf("field %d: %w", i+1, err)
		}
		login.Fields = append(login.Fields, field)
	}
	return login, nil
}

func parseField(node *yaml.Node) (Field, error) {
	entries, err := readMapping(node, "a field", "selector", "env", "secret")
	if err != nil {
		return Field{}, err
	}
	var f Field
	if err := readText(entries, "selector", &f.Selector); err != nil {
		return Field{}, err
	}
	if err := readText(entries, "env", &f.Env); err != nil {
		return Field{}, err
	}
	if err := readText(entries, "secret", &f.Secret); err != nil {
		return Field{}, err
	}
	switch {
	case f.Selector == "":
		return Field{}, errors.New(`it needs a CSS selector, as in selector: "#user"; without the quotes, # starts a comment`)
	case (f.Env == "") == (f.Secret == ""):
		return Field{}, errors.New("it needs one of env, a variable's name, and secret, a name given to `luc auth set`")
	case strings.ContainsAny(f.Env, "$= \t"):
		return Field{}, errors.New("env is the bare name of a variable, as in env: SITE_USER")
	}
	return f, nil
}

// readMapping returns the values of a node by their keys, in lower case. Only the given keys are accepted.
func readMapping(node *yaml.Node, what string, keys ...string) (map[string]*yaml.Node, error) {
	var given map[string]yaml.Node
	if node.Decode(&given) != nil { // The decoder's error would quote the value, which may be a password.
		return nil, fmt.Errorf("%s is a mapping with the keys %s, each at most once", what, strings.Join(keys, ", "))
	}
	entries := map[string]*yaml.Node{}
	for name, value := range given {
		key := strings.ToLower(name)
		if !slices.Contains(keys, key) || entries[key] != nil {
			return nil, fmt.Errorf("%s has an unknown or repeated key %.40q; its keys are %s", what, name, strings.Join(keys, ", "))
		}
		entries[key] = cmp.Or(value.Alias, &value)
	}
	return entries, nil
}

// readText stores the trimmed text of an entry, if the entry is there.
func readText(entries map[string]*yaml.Node, key string, into *string) error {
	if node := entries[key]; node != nil && node.Decode(into) != nil {
		return fmt.Errorf("%s must be text; put it in quotes", key)
	}
	*into = strings.TrimSpace(*into)
	return nil
}
