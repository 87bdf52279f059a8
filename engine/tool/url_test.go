package tool

import (
	"strings"
	"testing"
)

func TestPublicURL(t *testing.T) {
	for text, want := range map[string]string{
		"https://example.com/v1":                 "https://example.com/v1",
		"https://example.com:8443/@scope/pkg":    "https://example.com:8443/@scope/pkg",
		"http://[::1]:80/a@b":                    "http://[::1]:80/a@b",
		"https://example.com/hook?token=abc":     "https://example.com/hook?[redacted]",
		"https://example.com/?to=a@b.example":    "https://example.com/?[redacted]",
		"https://example.com/#access_token=abc":  "https://example.com/#[redacted]",
		"https://me:pw@example.com/a":            "https://[redacted]@example.com/a",
		"https://token@example.com":              "https://[redacted]@example.com",
		"https://me:p/w@example.com/a":           "https://[redacted]@example.com/a",
		"https://me:p?w@example.com/a":           "https://[redacted]",
		"me:pw@example.com/a?key=abc":            "[redacted]@example.com/a?[redacted]",
		"example.com/a?next=https://example.org": "example.com/a?[redacted]",
		"git@example.com:a/b.git":                "git@example.com:a/b.git",
		"ssh://git@example.com/a":                "ssh://git@example.com/a",
		"ssh://me:pw@example.com/a":              "ssh://[redacted]@example.com/a",
		"token@example.com:8080":                 "[redacted]@example.com:8080",
	} {
		if got := PublicURL(text); got != want {
			t.Errorf("PublicURL(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPublicURLsIn(t *testing.T) {
	got := PublicURLsIn(`Why? Get "https://me:pw@a.example/x?k=v": see url:https://t@b.example and ssh://git@c.example`)
	want := `Why? Get "https://[redacted]@a.example/x?[redacted]": see url:https://[redacted]@b.example and ssh://git@c.example`
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzPublicURL(f *testing.F) {
	f.Add("p/w", "/a")
	f.Add("p#w?", "")
	f.Fuzz(func(t *testing.T, password, path string) {
		const secret = "s3cr3t"
		if strings.Contains(path, secret) || strings.ContainsAny(password, "@]") {
			t.Skip()
		}
		for _, text := range []string{"https://me:" + secret + password + "@host/" + path, "https://host/" + path + "?k=" + secret} {
			if got := PublicURL(text); strings.Contains(got, secret) {
				t.Errorf("PublicURL(%q) = %q", text, got)
			}
		}
	})
}
