package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// awkwardNumbers are those that a float64 would change.
const awkwardNumbers = `[9007199254740993,1.10,1e400]`

// ledgerResults are an MCP server's answers, by method.
func ledgerResults() map[string]string {
	const schema = `{"type":"object","properties":{"id":{"type":"integer","enum":[9007199254740993]},"all":{}}}`
	return map[string]string{
		"initialize": `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"ledger","version":"1"},"instructions":"Amounts are in cents."}`,
		"tools/list": `{"tools":[{"name":"find","inputSchema":` + schema + `},{"name":"pay","inputSchema":{"type":"object"}},{"name":"wipe","inputSchema":{"type":"object"}}]}`,
		"tools/call": `{"content":[{"type":"text","text":"{\"all\":[1]}","annotations":{"priority":0.50}}],"structuredContent":{"all":` + awkwardNumbers + `}}`,
	}
}

// serveLedger returns the URL of that server, and the last call that it has had.
func serveLedger(t *testing.T, asEvents bool) (string, *atomic.Value) {
	lastCall := &atomic.Value{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id, method := gjson.GetBytes(body, "id").Raw, gjson.GetBytes(body, "method").Str
		if method == "tools/call" {
			lastCall.Store(string(body))
		}
		switch {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case id == "":
			w.WriteHeader(http.StatusAccepted)
		case asEvents:
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: message\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\r\ndata: \"result\":%s}\r\n\r\n", id, ledgerResults()[method])
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, ledgerResults()[method])
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, lastCall
}

// ledgerProgram returns the entry of that server as a program, which writes its last call to call.json.
func (w *world) ledgerProgram() string {
	needs(w.t, "python3")
	results, _ := json.Marshal(ledgerResults())
	path := filepath.Join(w.Dir, "ledger.py")
	w.put(path, `import json, os, sys
results: dict[str, str] = `+string(results)+`
for line in sys.stdin:
    m = json.loads(line)
    if m["method"] == "tools/call":
        with open("call.json", "w") as f: f.write(line + os.environ.get("SETTING", ""))
    if "id" in m: print('{"jsonrpc":"2.0","id":%s,"result":%s}' % (m["id"], results[m["method"]]), flush=True)
`)
	return `"command":"python3","args":["` + path + `"]`
}

func findAwkward(tool string) scripted.Call {
	return scripted.Tool(tool, obj{"id": json.RawMessage("9007199254740993"), "all": json.RawMessage("[9007199254740993,1.10]")})
}

func TestMCPKeepsDigitsAndGivesInstructions(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "json", "events"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			url, lastCall := serveLedger(t, transport == "events")
			w := newWorld(t, calls(findAwkward("mcp__ledger__find")), say("done"))
			entry := `"url":"` + url + `"`
			if transport == "stdio" {
				entry = w.ledgerProgram()
			}
			w.own("mcp.json", `{"mcpServers":{"ledger":{`+entry+`}}}`)
			w.auto("go")
			has(t, string(w.rawRequest(1).Body), `"enum":[9007199254740993]`)
			has(t, strings.Join(w.texts(2, "tool"), ""), `{"all":`+awkwardNumbers+`}`)
			has(t, fmt.Sprint(lastCall.Load(), w.file("call.json")), `"id":9007199254740993`, `[9007199254740993,1.10]`)
			has(t, w.request(1).System, "Amounts are in cents.")
			w.wantStablePrefix()
		})
	}
}

func TestManifestsAndHooksKeepDigits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(findAwkward("show")), say("done"))
	w.own("mcp.json", `{"mcpServers":{"ledger":{`+w.ledgerProgram()+`}}}`)
	w.own("tools/show.yaml", "name: show\ndescription: Shows.\ncommand: echo {{ .id }} {{ range .all }}{{ . }} {{ end }}\n"+
		"input_schema: {type: object, properties: {id: {type: integer, examples: [1.10, 123456789012345678901234567890]}, all: {}}}\n")
	w.own("settings.json", `{"hooks":{"PreToolUse":[{"matcher":"show","hooks":[{"command":"cat >input"},
		{"type":"mcp_tool","server":"ledger","tool":"find","input":{"all":[9007199254740993,1.10,"${tool_input.all.1}"]}}]}]}}`)
	w.auto("go")
	has(t, string(w.rawRequest(1).Body), `[1.10,123456789012345678901234567890]`)
	same(t, "the result", w.texts(2, "tool"), "9007199254740993 9007199254740993 1.10\n")
	has(t, w.file("input"), `[9007199254740993,1.10]`)
	has(t, w.file("call.json"), `[9007199254740993,1.10,"1.10"]`)
}

func TestAnMCPEntrysToolPoliciesHold(t *testing.T) {
	t.Parallel()
	url, lastCall := serveLedger(t, false)
	w := newWorld(t, calls(scripted.Tool("mcp__ledger__pay", obj{})), say("done"))
	w.own("mcp.json", `{"mcpServers":{"ledger":{"url":"`+url+`","tools":[{"name":"wipe","permission_policy":"always_deny"},{"name":"pay","org_max_permission":"ask"}]}}}`)
	w.luc(4, "-p", "--permission-mode", "auto", "--approvals", "deny", "go")
	has(t, string(w.rawRequest(1).Body), "mcp__ledger__find")
	lacks(t, string(w.rawRequest(1).Body), "mcp__ledger__wipe")
	equal(t, "the last call", lastCall.Load(), nil)
}

func TestSlashMCPSaysWhyAFileIsBroken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.own("mcp.json", `{"mcpServers":{"a":{"command":"x"},}}`)
	has(t, w.luc(0, "-p", "/mcp").Stdout, "mcp.json:1", "not valid JSON")
}

func TestURLsAreShownWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	w := newWorld(t)
	address := strings.Replace(server.URL, "://", "://planted-user@", 1) + "/a.zip?odd=planted-query"
	w.own("mcp.json", `{"mcpServers":{"a":{"url":"`+address+`"}}}`)
	w.own("providers/acme.yaml", "base_url: "+address+"#planted-fragment\nmodels: [{id: m}]\n")
	w.own("settings.json", hookSettings("Stop", "", obj{"type": "http", "url": address}))
	for _, args := range [][]string{{"inspect"}, {"mcp", "list"}, {"mcp", "status"}, {"pkg", "install", address}, {"plugin", "install", address}} {
		output, _ := w.Command(args...).CombinedOutput() // some of them fail, which is when they quote the URL
		has(t, string(output), "/a.zip")
		lacks(t, string(output), "planted")
	}
}

func TestDoctorNamesTheKeysThatHaveNoEffect(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("done"))
	market := filepath.Join(w.Dir, "market")
	w.put(market+"/.claude-plugin/marketplace.json", `{"name":"m","forceRemoveDeletedPlugins":true,"plugins":[{"name":"kit","source":"./kit","engines":{}}]}`)
	w.put(market+"/kit/.claude-plugin/plugin.json", `{"name":"kit","author":{"name":"The team"},"outputStyles":"./styles"}`)
	w.put(market+"/kit/monitors/monitors.json", `[]`)
	w.luc(0, "plugin", "marketplace", "add", market)
	w.luc(0, "plugin", "install", "kit@m", "--yes")
	w.own("settings.json", `{"hooks":{"Interrupt":[{"hooks":[{"command":"true"}]}],"Stop":[{"priority":1,"hooks":[{"command":"true","statusMessage":"planted","url":"x"}]}]}}`)
	w.own("mcp.json", `{"mcpServers":{"a":{`+w.ledgerProgram()+`,"cwd":"/","alwaysLoad":true}},"inputs":[]}`)
	w.own("agents/a.md", "---\ndescription: Use it: often\nmemory: user\nomitClaudeMd: true\n---\nWork.")
	w.own("skills/s/SKILL.md", "---\ndescription: S.\nlicense: MIT\npaths: ['*.go']\n---\nWork.")
	keys := []string{"forceRemoveDeletedPlugins", "engines", "outputStyles", "monitors", "Interrupt", "priority", "statusMessage, url", "cwd, alwaysLoad", "inputs", "memory, omitClaudeMd", "paths"}
	check := w.json("doctor", "--offline").Get(`checks.#(name=="assets")`)
	equal(t, "the check passes", check.Get("ok").Bool(), true)
	has(t, check.Get("details").Raw, keys...)
	lacks(t, check.Get("details").Raw, "author", "license", "planted")
	has(t, w.luc(0, "inspect").Stdout, keys...)
	lacks(t, w.auto("go").Stderr, keys...)
}

// languageServer answers a hover with what it was started with.
const languageServer = `import json, os, sys
seen: dict[str, object] = {"args": sys.argv[1:], "env": os.environ.get("FLAVOUR")}
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    m = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    method, params, result = m.get("method"), m.get("params"), None
    if method == "initialize": seen["options"], result = params["initializationOptions"], {"capabilities": {}}
    if method == "workspace/didChangeConfiguration": seen["settings"] = params["settings"]
    if method == "textDocument/didOpen": seen["language"] = params["textDocument"]["languageId"]
    if method == "textDocument/hover": result = {"contents": json.dumps(seen)}
    if method == "exit": break
    if "id" in m:
        body = json.dumps({"jsonrpc": "2.0", "id": m["id"], "result": result}).encode()
        sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        sys.stdout.flush()
`

func TestAPluginsLanguageServerAnswers(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	const servers = `{"toy":{"command":"python3","args":["${CLAUDE_PLUGIN_ROOT}/server.py","--stdio"],"extensionToLanguage":{".toy":"toy",".toyh":"toy-header"},
		"env":{"FLAVOUR":"${TASTE:-plain}"},"initializationOptions":{"id":9007199254740993},"settings":{"toy":{"strict":true}},"startupTimeout":120000}}`
	for name, files := range map[string][3]string{
		"entry":     {`,"strict":false,"lspServers":` + servers, "README.md", "Toy"},
		"manifest":  {"", ".claude-plugin/plugin.json", `{"name":"toy-lsp","lspServers":` + servers + `}`},
		".lsp.json": {"", ".lsp.json", servers},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hover := calls(lspAt("hover", "a.toyh", 1, "word"))
			w := newWorld(t, hover, say("done"), hover, say("done"))
			w.put("a.toyh", "word\n")
			market := filepath.Join(w.Dir, "market")
			w.put(market+"/.claude-plugin/marketplace.json", `{"name":"m","plugins":[{"name":"toy-lsp","source":"./toy"`+files[0]+`}]}`)
			w.put(market+"/toy/server.py", languageServer)
			w.put(market+"/toy/"+files[1], files[2])
			w.luc(0, "plugin", "marketplace", "add", market)
			w.luc(0, "plugin", "install", "toy-lsp@m", "--yes")
			w.luc(0, "plugin", "disable", "toy-lsp@m")
			w.put(".claude/settings.json", `{"enabledPlugins":{"toy-lsp@m":true}}`)
			w.luc(0, "-p", "--allowed-tools", "LSP", "go")
			has(t, strings.Join(w.texts(2, "tool"), ""), "no language server is set up")
			has(t, w.luc(0, "trust", "--yes").Stdout, "server.py")
			w.luc(0, "-p", "--allowed-tools", "LSP", "go")
			has(t, strings.Join(w.texts(4, "tool"), ""), `["--stdio"]`, `"env": "plain"`, `{"id": 9007199254740993}`, `{"strict": true}`, `"toy-header"`)
		})
	}
}

func TestAPluginsOptionsComeFromTheUser(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("mcp__plugin_kit_ledger__find", obj{})), say("done"))
	market := filepath.Join(w.Dir, "market")
	w.put(market+"/.claude-plugin/marketplace.json", `{"name":"m","plugins":[{"name":"kit","source":"./kit","defaultEnabled":false}]}`)
	w.put(market+"/kit/.claude-plugin/plugin.json", `{"name":"kit","userConfig":{"region":{"default":"north"},"dsn":{"sensitive":true,"required":true}}}`)
	w.put(market+"/kit/.mcp.json", `{"ledger":{`+w.ledgerProgram()+`,"env":{"SETTING":"${user_config.region} ${user_config.dsn}"}}}`)
	w.put(market+"/kit/commands/where.md", "Work in ${user_config.region} with ${user_config.dsn}.")
	w.own(".claude/settings.json", `{"pluginConfigs":{"kit@m":{"options":{"region":"south"}}}}`)
	w.luc(0, "plugin", "marketplace", "add", market)
	w.luc(0, "plugin", "install", "kit@m", "--yes")
	equal(t, "off at first", w.json("plugin", "list").Get("0.disabled").Bool(), true)
	w.luc(0, "plugin", "enable", "kit@m")
	has(t, w.luc(1, "mcp", "status").Stderr, "CLAUDE_PLUGIN_OPTION_DSN")
	w.with("CLAUDE_PLUGIN_OPTION_DSN=planted-database-login").auto("/kit:where")
	has(t, w.file("call.json"), "south planted-database-login")
	has(t, string(w.rawRequest(2).Body), "Work in south")
	lacks(t, string(w.rawRequest(2).Body), "planted-database-login")
}

func TestAMistypedProviderIsNotSentToAGateway(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("one"), say("two"))
	has(t, w.luc(2, "-p", "-m", "antropic/claude-sonnet-5", "go").Stderr, "did you mean anthropic/claude-sonnet-5")
	equal(t, "requests", w.requestCount(), 0)
	w.luc(0, "-p", "-m", "anthropic/antropic/claude-sonnet-5", "go")
	w.luc(0, "-p", "-m", "x-ai/grok-4.5", "go")
}

func TestASkillsDisallowedToolsHoldForItsTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("Skill", obj{"skill": "look"})), calls(bash("touch first")), say("done"), calls(bash("touch second")), say("done"))
	w.put(".claude/skills/look/SKILL.md", "---\ndescription: Looks.\nallowed-tools: Edit\ndisallowed-tools: Write, Bash(touch:*)\n---\nOnly look.")
	w.auto("go")
	equal(t, "in the skill's turn", w.file("first"), "(none)")
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "again")
	equal(t, "in the next turn", w.file("second"), "")
	lacks(t, w.luc(0, "inspect").Stdout, "disallowed-tools")
}

func TestAnAgentsToolsGrantNoMoreThanTheySay(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		calls(scripted.Tool("Agent", obj{"subagent_type": "keeper", "description": "Tidy", "prompt": "Tidy."})),
		calls(bash("git init -q made"), bash("touch first"), bash("git status; touch second")), say("tidied"), say("done"))
	w.own("agents/keeper.md", "---\ndescription: Keeps the repository.\ntools: Read, Bash(git:*)\n---\nUse git.")
	w.auto("go")
	has(t, w.file("made/.git/HEAD"), "ref:")
	equal(t, "another command", w.file("first"), "(none)")
	equal(t, "one after git", w.file("second"), "(none)")
}
