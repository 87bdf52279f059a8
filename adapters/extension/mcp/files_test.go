package mcp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

func put(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), ".mcp.json")
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func get(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func load(path string) asset.Found { return mcp.Load(&disk.Tracker{}, path, asset.Origin{}) }

func summary(found asset.Found) (lines []string) {
	for _, a := range found.Assets {
		lines = append(lines, a.Name+" "+a.Definition.(mcp.Definition).Type+" "+a.Runs)
	}
	for _, d := range found.Diagnostics {
		lines = append(lines, fmt.Sprint(d.Line, ": ", d.Message))
	}
	return lines
}

const servers = `{"_comment": "hi",
"db": {"Command": "db-mcp", "args": ["--ro", "a b", 5], "env": {"DSN": "${DSN:-local}", "PORT": 1, "TOKEN": "literal"}},
"wiki": {"type": "HTTP", "url": "https://me:pw@wiki.example/mcp?token=abc&q=1", "headers": {"X-Key": "${KEY}"}},
"off": {"command": "x", "disabled": true}}`

func TestLoad(t *testing.T) {
	want := "[db stdio db-mcp --ro 'a b' 5; env DSN (from $DSN), PORT, TOKEN wiki http https://[redacted]@wiki.example/mcp?[redacted]; headers X-Key (from $KEY)]"
	for _, content := range []string{servers, `{"other": {}, "mcpServers": ` + servers + `}`, "\ufeff\r\n" + strings.ReplaceAll(servers, "\n", "\r\n\r\n")} {
		equal(t, fmt.Sprint(summary(load(put(t, content)))), want)
	}
	for _, path := range []string{put(t, "\n"), put(t, `{"mcpServers": null}`), filepath.Join(t.TempDir(), "none.json")} {
		equal(t, len(summary(load(path))), 0)
	}
	equal(t, mcp.Load(&disk.Tracker{}, put(t, servers), asset.Origin{Plugin: "kit"}).Assets[0].Name, "plugin:kit:db")
	before, after := load(put(t, servers)).Assets, load(put(t, strings.Replace(servers, "literal", "other", 1))).Assets
	equal(t, before[0].Digest != after[0].Digest && before[1].Digest == after[1].Digest, true)
}

func TestABadEntryCostsOnlyItself(t *testing.T) {
	for entry, want := range map[string]string{
		`"b": {"type": "ws", "url": "wss://x"}`:          `luc does not speak the type "ws"`,
		`"b": {}`:                                        "needs a command",
		`"b": {"type": "sse", "url": "file:///x"}`:       "needs a url",
		`"b": {"command": "x", "args": "-v"}`:            "wrong type",
		`"b": {"url": "http://x", "headersHelper": "y"}`: "headersHelper",
		`"a": {"command": "y"}`:                          "defined twice",
	} {
		got := summary(load(put(t, "{\"a\": {\"command\": \"x\"},\n"+entry+"}")))
		equal(t, len(got), 2)
		contains(t, got, "a stdio x 2: ", want)
	}
	contains(t, summary(load(put(t, "{\n\n,}"))), "3: this is not valid JSON")
	contains(t, summary(load(put(t, "[]"))), "must be an object")
}

func TestSecrets(t *testing.T) {
	defs := define(t, `{"a": {"command": "x", "args": ["--api-key", "k1", "--token=k2", "--port", "80", "postgres://u:k3@db/x", "${GH_PAT}"],
		"env": {"GITHUB_TOKEN": "${T}", "KEY_FILE": "/etc/key", "PATH": "/bin", "OTHER_SECRET": "${UNSET}"}},
		"b": {"url": "https://x/?apiKey=k6", "headers": {"Authorization": "Bearer ${T}", "Accept": "a"}, "oauth": {"clientSecret": "k7"}}}`)
	getenv := func(name string) string { return map[string]string{"T": "k4", "GH_PAT": "k5"}[name] }
	equal(t, fmt.Sprint(defs[0].Secrets(getenv)), "[k1 k2 k3 k4 k5]")
	equal(t, fmt.Sprint(defs[1].Secrets(getenv)), "[Bearer k4 k4 k6 k7]")
	equal(t, defs[0].Target(), "x --api-key [redacted] --token=[redacted] --port 80 postgres://[redacted]@db/x ${GH_PAT}")
}

func TestAddAndRemoveKeepTheRest(t *testing.T) {
	files := disk.NewFiles()
	before := "\ufeff{\r\n\t\"z\": 1.0,\r\n\t\"mcpServers\": {\r\n\t\t\"y\": {\"command\":\"y\", \"x\": []}\r\n\t},\r\n\t\"a\": \"\\u00e9\"\r\n}\r\n"
	path := put(t, before)
	must(t, mcp.Add(files, path, "a.b", api.Server{Command: "a&b"}))
	equal(t, get(t, path), strings.Replace(before, "[]}", "[]},\r\n\t\t\"a.b\": {\r\n\t\t\t\"type\": \"stdio\",\r\n\t\t\t\"command\": \"a&b\"\r\n\t\t}", 1))
	contains(t, mcp.Add(files, path, "y", api.Server{Command: "x"}), "already has")
	contains(t, mcp.Add(files, path, "w", api.Server{Type: "ws"}), "does not speak")
	contains(t, mcp.Remove(files, path, "z"), "has no MCP server")
	must(t, mcp.Remove(files, path, "a.b"))
	equal(t, get(t, path), before)

	for _, broken := range []string{`{"mcpServers": {`, `[]`, `{"mcpServers": []}`} {
		path := put(t, broken)
		contains(t, mcp.Add(files, path, "a", api.Server{Command: "x"}), "mend it first")
		equal(t, get(t, path), broken)
	}
}

func TestAddCreatesAPrivateFile(t *testing.T) {
	for name, private := range map[string]bool{"mcp.json": true, ".mcp.json": false} {
		path := filepath.Join(t.TempDir(), "new", name)
		must(t, mcp.Add(disk.NewFiles(), path, "a", api.Server{URL: "https://x"}))
		equal(t, get(t, path), "{\n  \"mcpServers\": {\n    \"a\": {\n      \"type\": \"http\",\n      \"url\": \"https://x\"\n    }\n  }\n}\n")
		info, err := os.Stat(path)
		must(t, err)
		usual, err := os.Stat(put(t, ""))
		must(t, err)
		equal(t, info.Mode().Perm(), map[bool]os.FileMode{true: 0o600, false: usual.Mode().Perm()}[private])
	}
}

func FuzzParse(f *testing.F) {
	f.Add(servers)
	f.Add(`{"mcpServers": {"a": {"url": "${${A}:-}${", "oauth": {"clientId": "${B:-${C}}"}}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		node, err := configfile.Parse(".mcp.json", []byte(content))
		if err != nil {
			return
		}
		for _, a := range mcp.Parse(".mcp.json", node, asset.Origin{}).Assets {
			d := a.Definition.(mcp.Definition)
			if a.Runs == "" || d.Target() == "" || slices.Contains(d.Secrets(strings.ToLower), "") {
				t.Fatalf("%+v", a)
			}
		}
	})
}

func FuzzEdit(f *testing.F) {
	for _, seed := range []string{servers, ` {"mcpServers" : null } `, "\n{\"x\":1}", `{"mcpServers":{ },"a":{"url":1}}`, `{"mcpServers":{"n":1,"m":2 }}`} {
		f.Add(seed, "n")
	}
	f.Add("", "\x80")
	path, files := filepath.Join(f.TempDir(), ".mcp.json"), disk.NewFiles()
	f.Fuzz(func(t *testing.T, content, name string) {
		must(t, os.WriteFile(path, []byte(content), 0o644))
		has := func() bool {
			return slices.ContainsFunc(load(path).Assets, func(a asset.Asset) bool { return a.Name == name })
		}
		if mcp.Add(files, path, name, api.Server{Command: "x"}) != nil {
			equal(t, get(t, path), content)
		} else if !has() {
			t.Fatal("it is not in", get(t, path))
		}
		if mcp.Remove(files, path, name) == nil && (has() || json.Valid([]byte(content)) && !json.Valid([]byte(get(t, path)))) {
			t.Fatal("it left", get(t, path))
		}
	})
}
