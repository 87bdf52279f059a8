package browser

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/engine/tool"
)

func parse(text string) (Login, error) {
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(text), &node); err != nil {
		return Login{}, err
	}
	return ParseLogin(&node)
}

func TestParseLogin(t *testing.T) {
	login, err := parse("URL: https://a.test/login*\r\nfields:\r\n- {selector: '#u', env: USER}\r\n- {Selector: '#p', secret: site}\r\nsubmit: button\r\n")
	equal(t, fmt.Sprint(login, err), "{https://a.test/login* [{#u USER } {#p  site}] button} <nil>")
	const fields = ", fields: [{selector: a, env: A}]}"
	for text, complaint := range (obj{
		`hunter2`:                                                            "is a mapping",
		`{url: "https://*.a.test/"` + fields:                                 "spell out",
		`{url: "https://a.test*"` + fields:                                   "spell out",
		`{url: "http*://a.test/"` + fields:                                   "spell out",
		`{url: "https://a.test:*/"` + fields:                                 "spell out",
		`{url: "a.test/login"` + fields:                                      "http or https",
		`{url: "https://u:hunter2@a.b/"` + fields:                            "must not hold",
		`{url: "https://bücher.test/"` + fields:                              "xn--",
		`{url: [a]` + fields:                                                 "must be text",
		`{url: "http://a.test"}`:                                             "list of fields",
		`{url: "http://a.test", fields: [{selector: a, value: hunter2}]}`:    `field 1: a field has an unknown or repeated key "value"`,
		`{url: "http://a.test", fields: [{selector: a, env: A, secret: b}]}`: "one of env",
		`{url: "http://a.test", fields: [{selector: a, env: $A}]}`:           "bare name",
		`{url: "http://a.test", fields: [{env: A}]}`:                         "needs a CSS selector",
	}) {
		_, err := parse(text)
		has(t, fmt.Sprint(err), complaint)
		lacks(t, fmt.Sprint(err), "hunter2")
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, address string
		want             bool
	}{
		{"HTTPS://A.test:443/login*", "https://a.test/login/x?y", true},
		{"https://a.test/login", "https://a.test/login?next=/#x", true},
		{"https://a.test/#/login*", "https://a.test/#/login?x", true},
		{"https://a.test/*/in?step=*", "https://a.test/de/in?step=2", true},
		{"http://[::1]:80", "http://[::1]/", true},
		{"https://a.test/login", "https://a.test/login2", false},
		{"https://a.test/ab*ba", "https://a.test/aba", false},
		{"https://a.test/*", "http://a.test/", false},
		{"https://a.test/*", "https://a.test:8443/", false},
		{"https://a.test/*", "https://a.test@b.test/", false},
	} {
		if p, err := parsePattern(c.pattern); err != nil || p.matches(c.address) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func FuzzParseLogin(f *testing.F) {
	f.Add(`{url: "https://a.test/login*", fields: [&f {selector: a, env: A}, *f], submit: b}`)
	f.Fuzz(func(t *testing.T, text string) {
		login, err := parse(text)
		if err != nil {
			return
		}
		if p, err := parsePattern(login.URL); err != nil || strings.Contains(p.origin, "*") || p.matches("http://elsewhere.invalid/login") {
			t.Errorf("%q was accepted: %v", login.URL, err)
		}
	})
}

func FuzzSecrets(f *testing.F) {
	for _, value := range []string{"7", `p&ss  "wörd"\+%`, "a\u00a0<b>\n", "😀"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if value = strings.TrimSpace(value); value == "" || len(value) > maxSecretBytes || !utf8.ValidString(value) {
			return
		}
		var s secrets
		s.add(value)
		forms := []string{value, strings.Join(strings.Fields(value), " "), url.QueryEscape(value), url.QueryEscape(url.PathEscape(value)), html.EscapeString(value)}
		if quoted, _ := json.Marshal(value); !strings.ContainsAny(value, "\b") {
			forms = append(forms, string(quoted[1:len(quoted)-1]))
		}
		for _, form := range forms {
			if got := s.redact(form); got != tool.Redacted {
				t.Errorf("%q as %q became %q", value, form, got)
			}
		}
	})
}
