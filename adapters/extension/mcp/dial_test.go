package mcp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAStdioServerOfOnlyTheLatestRevisionConnects(t *testing.T) {
	for _, quirk := range []string{"modern", "modern-and-curt"} {
		t.Run(quirk, func(t *testing.T) {
			w := newWorld(t)
			s := w.session(fakes(t, quirk))
			pid := s.call("mcp__"+quirk+"__pid", `{}`)
			equal(t, s.call("mcp__"+quirk+"__pid", `{}`), pid)
			equal(t, w.starts.Load(), 2) // One process refuses the handshake, and one serves.
			equal(t, s.reported(), "")
		})
	}
}

// latestOnlyServer is a server on the official TypeScript SDK that refuses every earlier revision.
const latestOnlyServer = `
const require = (await import("node:module")).createRequire(process.argv[1]);
const { McpServer } = require("@modelcontextprotocol/server");
const { serveStdio } = require("@modelcontextprotocol/server/stdio");
serveStdio(() => {
  const server = new McpServer({ name: "latest", version: "1" });
  server.registerTool("greet", {}, () => ({ content: [{ type: "text", text: "hello" }] }));
  return server;
}, { legacy: "reject" });`

func TestTheOfficialSDKWithOnlyTheLatestRevision(t *testing.T) {
	folder := filepath.Dir(filepath.Dir(npmServer(t, "server")))
	if _, err := os.Stat(folder); err != nil {
		t.Skip("npm has not installed @modelcontextprotocol/server in LUC_TEST_NPM")
	}
	args := quoted([]string{"--input-type=module", "-e", latestOnlyServer, filepath.Join(folder, "package.json")})
	s := newWorld(t).session(define(t, fmt.Sprintf(`{"latest": {"command": "node", "args": %s}}`, args)))
	equal(t, s.call("mcp__latest__greet", `{}`), "hello")
	equal(t, s.reported(), "")
}
