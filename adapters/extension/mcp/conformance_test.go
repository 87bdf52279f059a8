package mcp_test

import (
	"context"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/api"
)

// TestConformanceClient is the client command of @modelcontextprotocol/conformance,
// which needs Node 22. It plays a user who calls every tool, accepts every default,
// and logs in when told to, twice at most:
//
//	go test -c -o /tmp/mcp.test ./adapters/extension/mcp
//	npx @modelcontextprotocol/conformance@0.1.16 client --suite all --command '/tmp/mcp.test -test.run=ConformanceClient'
func TestConformanceClient(t *testing.T) {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if scenario == "" {
		t.Skip("the conformance suite runs this")
	}
	w, defs, given := newWorld(t), remote(t, flag.Arg(0)), os.Getenv("MCP_CONFORMANCE_CONTEXT")
	defs[0].OAuth = mcp.OAuth{ClientID: gjson.Get(given, "client_id").Str, ClientSecret: gjson.Get(given, "client_secret").Str}
	if scenario == "auth/basic-cimd" {
		defs[0].OAuth.ClientMetadataURL = "https://conformance-test.local/client-metadata.json" // a name, which nobody fetches
	}
	s := w.session(defs)
	s.act = func(context.Context, api.ClientAction) api.ActionResult {
		return api.ActionResult{Accepted: true, ChoiceID: "ok"}
	}
	for logins := 0; ; logins++ {
		problem := w.States(t.Context(), s.Session, defs, true)[0].Error
		for _, name := range s.set().Names() {
			if _, err := s.try(t.Context(), name, `{"a":2,"b":3}`); err != nil {
				problem = err.Error()
			}
		}
		if logins == 2 || !strings.Contains(problem, "luc mcp login") {
			equal(t, problem, "")
			return
		}
		must(t, w.login(s, defs[0]))
	}
}
