package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
)

// parse reads a value of the key from text. A list is separated by commas.
func (k key) parse(text string) (any, error) {
	text = strings.TrimSpace(text)
	switch kind := reflect.Zero(k.Type).Interface().(type) {
	case api.PermissionMode:
		if mode, _ := api.PermissionMode(text).Canonical(); !slices.Contains(kind.Values(), string(mode)) {
			return nil, fmt.Errorf("is %.40q; use one of: %s", text, strings.Join(kind.Values(), ", "))
		}
		return strings.ToLower(text), nil
	case bool:
		value, err := strconv.ParseBool(strings.ToLower(text))
		if err != nil {
			return nil, fmt.Errorf("is %.40q; it must be true or false", text)
		}
		return value, nil
	case time.Duration:
		return atLeast(k, text, time.ParseDuration, "a duration such as 500ms, 30s or 10m")
	case int:
		return atLeast(k, strings.ReplaceAll(text, "_", ""), strconv.Atoi, "a whole number")
	case []string:
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }), nil
	}
	return text, nil
}

func atLeast[T int | time.Duration](k key, text string, parse func(string) (T, error), what string) (any, error) {
	value, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("is %.40q; it must be %s", text, what)
	}
	if lowest, _ := parse(k.Tag.Get("min")); value < lowest { // without the tag, zero
		return nil, fmt.Errorf("is %v; it must be at least %v", value, lowest)
	}
	return value, nil
}

func lookup(name string) (key, bool) {
	i := slices.IndexFunc(keys(), func(k key) bool { return k.name == name })
	if i < 0 {
		return key{}, false
	}
	return keys()[i], true
}

// children returns the names that may follow a prefix, which ends in a dot or
// is empty.
func children(prefix string) (names []string) {
	for _, k := range keys() {
		if rest, ok := strings.CutPrefix(k.name, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
