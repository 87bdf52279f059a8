package netpolicy

import (
	"strings"
	"testing"
)

func TestHostPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, host string
		port          int
		want          bool
	}{
		{" Example.COM. ", "example.com", 22, true},
		{"example.com", "a.example.com", 443, false},
		{"*.example.com", "a.b.example.com", 443, true},
		{"*.example.com", "example.com", 443, false},
		{"*.example.com", "badexample.com", 443, false},
		{"*.example.com:443", "a.example.com", 80, false},
		{"bücher.example", "xn--bcher-kva.example", 80, true},
		{"localhost:5432", "127.0.0.1", 5432, true},
		{"[::1]:5432", "localhost", 5432, true},
		{"localhost:5432", "localhost", 5433, false},
		{"fd00::1", "fd00::1", 80, true},
		{"[fd00::1]", "fd00::1", 80, true},
	} {
		pattern, err := ParseHostPattern(c.pattern)
		if err != nil || pattern.Matches(c.host, c.port) != c.want {
			t.Errorf("%+v: %+v, %v", c, pattern, err)
		}
	}
	for text, cause := range map[string]string{
		"https://a.test": "more than a host", "10.0.0.0/8": "more than a host", "*": "has a *",
		"a.*.test": "has a *", "*.10.0.0.1": "address",
		"a.test:0": "port", "a.test:http": "port", "a.test:70000": "port", "a b": "invalid",
		"": "no host", ":80": "no host", "*.": "no host",
	} {
		if _, err := ParseHostPattern(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParseHostPattern(f *testing.F) {
	f.Add("*.example.com:443")
	f.Add("[::1]:80")
	f.Fuzz(func(t *testing.T, text string) {
		pattern, err := ParseHostPattern(text)
		if err != nil {
			return
		}
		if again, err := ParseHostPattern(pattern.String()); again != pattern || pattern.Host == "" {
			t.Errorf("%+v came back as %+v, %v", pattern, again, err)
		}
	})
}
