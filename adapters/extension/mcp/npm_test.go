package mcp_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/jsonl"
	"github.com/luc-harness/luc/api"
)

// npmServer returns the script of a reference server.
func npmServer(t *testing.T, name string) string {
	dir := os.Getenv("LUC_TEST_NPM")
	if dir == "" {
		t.Skip("set LUC_TEST_NPM to a folder in which npm has installed @modelcontextprotocol/" + name)
	}
	t.Parallel()
	return filepath.Join(dir, "node_modules/@modelcontextprotocol", name, "dist/index.js")
}

// onLoopback makes a node server take a free loopback port, and print it.
const onLoopback = `data:text/javascript,import net from "net";
const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log("port " + this.address().port)) };`

func (w *world) listen(script, transport string) string {
	cmd, err := jsonl.Command("node", []string{"--import", onLoopback, script, transport}, w.dir, []string{"PATH=" + os.Getenv("PATH")})
	must(w, err)
	child, err := jsonl.Start(w, cmd)
	must(w, err)
	w.Cleanup(child.End)
	for {
		line, err := child.Receive(w.Context())
		if err != nil {
			w.Fatal(err, child.Stderr())
		}
		if port, ok := strings.CutPrefix(string(line), "port "); ok {
			go func() { _, _ = child.Wait(w.Context()) }() // drops its log
			return "http://127.0.0.1:" + port
		}
	}
}

func TestServerEverything(t *testing.T) {
	script := npmServer(t, "server-everything")
	for _, transport := range []string{"stdio", "http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			w, entry := newWorld(t), fmt.Sprintf(`"command": "node", "args": [%q, "stdio"]`, script)
			switch transport {
			case "http":
				entry = `"url": "` + w.listen(script, "streamableHttp") + `/mcp"`
			case "sse":
				entry = `"url": "` + w.listen(script, "sse") + `/sse"`
			}
			s := w.session(define(t, fmt.Sprintf(`{"all": {"type": %q, %s}}`, transport, entry)))
			equal(t, s.call("mcp__all__echo", `{"message":"hi"}`), "Echo: hi")
			contains(t, s.call("mcp__all__get-sum", `{"a":2,"b":"3"}`), "is 5")
			equal(t, strings.Count(s.call("mcp__all__get-structured-content", `{"location":"Chicago"}`), "temperature"), 1)
			result, err := s.try(t.Context(), "mcp__all__get-tiny-image", `{}`)
			must(t, err)
			equal(t, result.Images[0].MediaType, "image/png")

			contains(t, s.call("ListMcpResources", `{}`), "demo://resource/static/", "template demo://resource/dynamic/text/")
			contains(t, s.call("ReadMcpResource", `{"server":"all","uri":"demo://resource/dynamic/text/1"}`), "Resource 1")
			prompt, err := s.command("mcp__all__args-prompt", `"San Jose" California`)
			must(t, err)
			contains(t, prompt, "San Jose, California")

			eventually(t, "it adds the tools that depend on the client", func() bool { return strings.Contains(fmt.Sprint(s.set().Names()), "get-roots-list") })
			contains(t, s.call("mcp__all__get-roots-list", `{}`), "file://"+w.dir)
			s.act = func(context.Context, api.ClientAction) api.ActionResult { return api.ActionResult{ChoiceID: "cancel"} }
			contains(t, s.call("mcp__all__trigger-elicitation-request", `{}`), "declined")
			equal(t, s.reported(), "")
		})
	}
}

func TestServerFilesystem(t *testing.T) {
	script, w := npmServer(t, "server-filesystem"), newWorld(t)
	s := w.session(define(t, fmt.Sprintf(`{"fs": {"command": "node", "args": [%q, "${CLAUDE_PROJECT_DIR}"]}}`, script)))
	path := quoted(filepath.Join(w.dir, "note.txt"))
	s.call("mcp__fs__write_file", `{"path":`+path+`,"content":"hello"}`)
	equal(t, s.call("mcp__fs__read_text_file", `{"path":`+path+`}`), "hello")
	result, err := s.try(t.Context(), "mcp__fs__read_text_file", `{"path":`+quoted(filepath.Join(t.TempDir(), "other"))+`}`)
	contains(t, fmt.Sprint(result.Text, err), "Access denied", "the call failed")
	equal(t, s.reported(), "")
}
