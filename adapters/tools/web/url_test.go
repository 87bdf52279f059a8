package web

import (
	"strings"
	"testing"
)

func TestTheAddressToDialIsJudged(t *testing.T) {
	for address, want := range map[string]error{"10.0.0.1:80": errPrivate, "[fe80::1%eth0]:80": errPrivate, "unreadable": errPrivate, "203.0.113.7:80": nil, "[2001:db8::1]:80": nil} {
		equal(t, refusePrivate("tcp", address, nil), want)
	}
}

func TestAHostHasOneSpelling(t *testing.T) {
	for given, want := range map[string]string{
		"HTTPS://Go.Example./a b?c d#e": "https://go.example/a%20b?c%20d#e [go.example] private=false",
		"http://ｇｏ。example:81":          "http://go.example:81 [go.example] private=false",
		"http://bücher.example:/":       "http://xn--bcher-kva.example/ [xn--bcher-kva.example] private=false",
		"http://a_b.example":            "http://a_b.example [a_b.example] private=false",
		"http://App.LocalHost":          "http://app.localhost [app.localhost] private=true",
		"http://notlocalhost":           "http://notlocalhost [notlocalhost] private=false",
		"http://[::FFFF:7f00:1]:8":      "http://127.0.0.1:8 [127.0.0.1] private=true",
		"http://[0:0::1]":               "http://[::1] [::1] private=true",
	} {
		u, err := parseURL(given)
		must(t, err)
		call, err := fetching(t).prepare(at(given))
		must(t, err)
		equal(t, u.String()+" "+describe(call.Effects), want)
	}
}

func TestABadURLIsRefusedWithTheCause(t *testing.T) {
	for given, want := range map[string]string{
		"": "must start with http", "go.example/doc": "must start with http", "file:///a": "must start with http", "ftp://a.example": "must start with http",
		"http://": "names no host", "http:a": "names no host", "http://a b": "malformed", "http://a.example/%zz": "malformed", "http://a.example/\r\nb": "malformed",
		"http://me:word@a.example": "password", "http://a.example:70000": "port", "http://a.example:0": "port",
		"http://*.example": "invalid host", "http://a..example": "invalid host", "http://127.1": "unusual form", "http://2130706433": "unusual form", "http://0x7f000001": "unusual form",
		"http://a.example/" + strings.Repeat("a", maxURL): "longer than",
	} {
		if _, err := fetching(t).prepare(at(given)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", given, err, want)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"http://A.example.:80/a?b#c", "https://[::ffff:1.2.3.4]", "http://bücher.example", "http://[::1]:/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := parseURL(text)
		if err != nil || len(text) > maxURL/3 {
			return
		}
		again, err := parseURL(u.String())
		if err != nil || again.Host != u.Host || strings.ContainsAny(u.Hostname(), "*/ ()") {
			t.Errorf("%q became %q and then %q, %v", text, u, again, err)
		}
	})
}
