package yamledit

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// author writes random settings files with numbered comments.
type author struct {
	*rand.Rand
	strings.Builder
	comments int
}

func (a *author) pick(options ...string) string { return options[a.IntN(len(options))] }

func (a *author) comment(before, after string) string {
	if a.IntN(3) > 0 {
		return ""
	}
	a.comments++
	return fmt.Sprintf("%s# c%d;%s", before, a.comments, after)
}

func (a *author) section(indent string, depth int) {
	for _, i := range a.Perm(4)[:1+a.IntN(3)] {
		a.WriteString(a.pick("", "", "\n") + a.comment(indent, "\n") + indent + "abcd"[i:i+1] + ":")
		inner := indent + a.pick("  ", "    ")
		switch kind := a.IntN(8); {
		case kind < 3 && depth < 2:
			a.WriteString(a.comment(" ", "") + "\n")
			a.section(inner, depth+1)
		case kind == 3:
			dash := a.pick(indent, inner) + "- "
			a.WriteString(a.comment(" ", "") + "\n" + dash + "x\n" + a.comment(indent, "\n") + dash + a.pick("'y'", "[z]", "k: v") + "\n")
		default:
			value := a.pick("", " 1", "   é é", " 'x # y'", ` "x\"y"`, " x\n"+inner+"y", " [x, 'y]']", " {}", " {a: 1, b: {c: [2]} }", " {\n"+inner+"a: 1,\n"+inner+"d: x,\n"+inner+"}")
			a.WriteString(value + a.comment("  ", "") + "\n")
		}
	}
}

// apply makes the change in plain data; ok is false if a value is in the way of a new key.
func apply(data map[string]any, path []string, value any, unset bool) (ok bool) {
	if len(path) == 1 {
		if data[path[0]] = value; unset {
			delete(data, path[0])
		}
		return true
	}
	if data[path[0]] == nil && !unset {
		data[path[0]] = map[string]any{}
	}
	if inner, ok := data[path[0]].(map[string]any); ok {
		return apply(inner, path[1:], value, unset)
	}
	return unset
}

// prune drops the empty mappings along a path, which Unset may keep or not.
func prune(data map[string]any, path []string) {
	if inner, ok := data[path[0]].(map[string]any); ok && len(path) > 1 {
		if prune(inner, path[1:]); len(inner) == 0 {
			delete(data, path[0])
		}
	}
}

func TestRandomEdits(t *testing.T) {
	comments := regexp.MustCompile(`# c\d+;`)
	for seed := range uint64(1500) {
		a := author{Rand: rand.New(rand.NewPCG(seed, 0))}
		a.section("", 0)
		before := a.String()[:a.Len()-a.IntN(2)]
		var path []string
		for range 1 + a.IntN(3) {
			path = append(path, a.pick("a", "b", "c", "d"))
		}
		value := a.pick("", "", "7", "'a: b, #c'", `"l1\nl2"`, "[]", "[x, q]", "- y\n- k: v", "k:\n  l: [1]", "null")
		want, got, data := map[string]any{}, map[string]any{}, any(nil)
		after, err := edit([]byte(before), strings.Join(path, " "), value)
		if yaml.Unmarshal([]byte(before), &want) != nil || yaml.Unmarshal([]byte(value), &data) != nil || yaml.Unmarshal(after, &got) != nil {
			t.Fatalf("seed %d: invalid YAML in %q or %q", seed, before, after)
		}
		possible := apply(want, path, data, value == "")
		if value == "" {
			prune(want, path)
			prune(got, path)
		}
		right := reflect.DeepEqual(got, want) && slices.Equal(comments.FindAllString(before, -1), comments.FindAllString(string(after), -1))
		if possible != (err == nil) || possible && !right {
			t.Fatalf("seed %d: %q = %q in\n%s\ngave %v and\n%s", seed, path, value, before, err, after)
		}
	}
}
