package exthost

import (
	"fmt"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/hook"
)

const valid = `schema: luc.extension/v1
id: warden
protocol_version: 1
runtime: {kind: exec, command: ./w.py, args: [-v, "a b"], env: {KEY: hidden}}
subscriptions:
  - {event: tool.finished}
  - {event: tool.preflight, mode: sync, failure_mode: open}
`

func TestParse(t *testing.T) {
	saved := "\ufeff\r\n" + strings.NewReplacer("\n", "\r\n\r\n", "runtime", "Runtime", "sync", "Sync").Replace(valid)
	for _, text := range []string{valid, saved} {
		found := Parse("/x/h.yaml", []byte(text))
		if len(found.Diagnostics) > 0 || len(found.Assets) != 1 {
			t.Fatalf("got %+v", found)
		}
		a := found.Assets[0]
		same(t, fmt.Sprint(a.Kind, " ", a.Name, " ", a.Source, " ", a.Runs), `host warden /x/h.yaml ./w.py -v "a b" (env: KEY)`)
	}
}

func TestBrokenManifests(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"/v1", "/v2", "h.yaml:1: schema must be"},
		{"warden", `""`, "h.yaml:2: id is missing"},
		{"warden", strings.Repeat("w", 201), "h.yaml:2: id is too long"},
		{"version: 1", "version: 2", "h.yaml:3: protocol_version"},
		{"exec", "wasm", "h.yaml:4: runtime.kind"},
		{"./w.py", `" "`, "h.yaml:4: runtime.command"},
		{"subscriptions", "undisclosed", "subscriptions needs"},
		{"tool.finished", "tool.done", `h.yaml:6: there is no event "tool.done"`},
		{"tool.finished", "tool.finished, mode: sync", "h.yaml:6: tool.finished needs mode: observe"},
		{"mode: sync, ", "", "h.yaml:7: tool.preflight needs mode: sync"},
		{"id:", "requires_host_capabilities: [ui.hologram] # never closed\nid:", "h.yaml:2: it requires ui.hologram"},
	} {
		found := Parse("h.yaml", []byte(strings.Replace(valid, c.old, c.new, 1)))
		if len(found.Assets) > 0 || len(found.Diagnostics) != 1 {
			t.Errorf("%s gave %+v", c.new, found)
		}
		contains(t, found.Diagnostics, c.want)
	}
}

func TestABrokenGuardBlocks(t *testing.T) {
	guard := strings.Replace(valid, "open", "Closed", 1)
	for _, c := range []struct{ text, want string }{
		{guard + "\t]", "warden [preflight]"},
		{strings.Replace(guard, "tool.preflight", "tool.result", 1), "warden [preflight]"},
		{strings.Replace(guard, "tool.preflight", "input.transform", 1) + "capabilities: 3", "warden [preflight input]"},
		{guard + "requires_host_capabilities: [ui.hologram]", "warden [preflight]"},
		{`{"id": "j", "failure_mode": "closed"`, "j [preflight]"},
		{"\xff\xfec\x00l\x00o\x00s\x00e\x00d\x00", "h [preflight]"},
	} {
		found := Parse("/x/h.yaml", []byte(c.text))
		if len(found.Assets) != 1 || len(found.Diagnostics) != 1 || found.Assets[0].Runs == "" {
			t.Fatalf("%q gave %+v", c.text, found)
		}
		var points []hook.Point
		for _, h := range found.Assets[0].Extension(hook.Session{}).Hooks {
			if o := must(h.Run(t.Context(), hook.Event{})); o.Block {
				points = append(points, h.Point)
				contains(t, o.Reason, "/x/h.yaml:", found.Diagnostics[0].Message, "luc reload")
			}
		}
		same(t, fmt.Sprint(found.Assets[0].Name, " ", points), c.want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(valid))
	f.Add([]byte("x: &x [{event: closed}]\n" + strings.Split(valid, "subs")[0] + "subscriptions: *x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		found := Parse("h.yaml", data)
		if len(found.Assets)+len(found.Diagnostics) == 0 {
			t.Error("neither an asset nor a diagnostic")
		}
		for _, a := range found.Assets {
			if a.Extension == nil || a.Name == "" || a.Runs == "" {
				t.Errorf("got %+v", a)
			}
		}
	})
}

func TestAMisspeltFailureModeBlocks(t *testing.T) {
	found := Parse("h.yaml", []byte(strings.Replace(valid, "open", "close", 1)))
	contains(t, found.Diagnostics, "h.yaml:7: failure_mode must be")
	if len(found.Assets) != 1 || found.Assets[0].Runs != "blocks every tool call" {
		t.Errorf("got %+v", found.Assets)
	}
}
