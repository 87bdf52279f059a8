package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/api"
)

// parse reads a value of the key from text. A list is separated by commas.
func (k key) parse(text string) (any, error) {
	text = strings.TrimSpace(text)
	switch kind := reflect.Zero(k.Type).Interface().(type) {
	case api.PermissionMode:
		if mode, _ := api.PermissionMode(text).Canonical(); !slices.Contains(kind.Values(), string(mode)) {
			return nil, notOneOf(kind, text)
		}
		return strings.ToLower(text), nil
	case api.Enum:
		text = strings.ToLower(text)
		if !slices.Contains(kind.Values(), text) {
			return nil, notOneOf(kind, text)
		}
	case float64:
		return atLeast(k, text, parseAmount, "a number")
	case bool:
		if len(k.path) == 4 && k.path[2] == "quirks" && !slices.Contains(provider.QuirkNames(), k.path[3]) {
			return nil, fmt.Errorf("is no quirk; use one of: %s", strings.Join(provider.QuirkNames(), ", "))
		}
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
		if k.Tag.Get("phrases") != "" {
			return strings.Split(text, ","), nil
		}
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }), nil
	}
	return text, nil
}

// parseAll reads one text, or the items of a list. An item that is a phrase or a
// word of a command keeps its commas and blanks.
func (k key) parseAll(texts []string, isList bool) (any, error) {
	if isList && (k.Tag.Get("phrases") != "" || k.path[len(k.path)-1] == "command") {
		return texts, nil
	}
	return k.parse(strings.Join(texts, ","))
}

func notOneOf(kind api.Enum, text string) error {
	return fmt.Errorf("is %.40q; use one of: %s", text, strings.Join(kind.Values(), ", "))
}

func parseAmount(text string) (float64, error) {
	amount, err := strconv.ParseFloat(text, 64)
	if math.IsNaN(amount) || math.IsInf(amount, 0) {
		return 0, strconv.ErrRange
	}
	return amount, err
}

func atLeast[T int | float64 | time.Duration](k key, text string, parse func(string) (T, error), what string) (any, error) {
	value, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("is %.40q; it must be %s", text, what)
	}
	if lowest, _ := parse(k.Tag.Get("min")); value < lowest { // without the tag, zero
		return nil, fmt.Errorf("is %v; it must be at least %v", value, lowest)
	}
	return value, nil
}
