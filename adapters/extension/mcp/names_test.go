package mcp

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/asset"
)

func TestPrefixes(t *testing.T) {
	for want, d := range map[string]Definition{
		"mcp__my_db-2__":        {Name: "my_db-2"},
		"mcp__plugin_a-b_c_d__": {Name: "plugin:a-b:c_d", Origin: asset.Origin{Plugin: "a-b"}},
	} {
		if got := d.prefix(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoRuleReachesAnotherServer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() (w string) {
		parts := []string{"a", "b", "_", "__", ".", "-", "é", "plugin_", strings.Repeat("x", 30)}
		for range 1 + random.IntN(4) {
			w += parts[random.IntN(len(parts))]
		}
		return w
	}
	valid, owners := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`), map[string]string{}
	check := func(d Definition) {
		own := []string{word(), word() + "1", word() + "2"}
		for _, name := range qualify(d.prefix(), own) {
			// A rule mcp__x matches what starts with mcp__x__, so the first __ ends the server.
			server, _, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
			if other, taken := owners[server]; taken && other != d.Name || "mcp__"+server+"__" != d.prefix() || !valid.MatchString(name) {
				t.Fatalf("%s of %q; %q has that prefix", name, d.Name, other)
			}
			owners[server] = d.Name
		}
	}
	for range 700 {
		d, plugin := Definition{Name: word()}, word()
		check(d)
		check(Definition{Name: strings.TrimSuffix(strings.TrimPrefix(d.prefix(), "mcp__"), "__")})
		check(Definition{Name: "plugin:" + plugin + ":" + word(), Origin: asset.Origin{Plugin: plugin}})
	}
}
