package codex

import (
	"encoding/json"
	"strings"
	"testing"
)

const sampleConfig = `
model = "m"
[mcp_servers.db]
command = "srv"
args = ["-x"]
env = { A = "b" }
env_vars = ["A", "PASSED"]
startup_timeout_sec = 20
[mcp_servers.web]
url = "http://127.0.0.1:1/mcp"
bearer_token_env_var = "TOKEN"
http_headers = { X-Fixed = "1" }
env_http_headers = { X-Team = "TEAM" }
[mcp_servers]
off = { command = "srv", enabled = false }
limited = { command = "srv", disabled_tools = ["drop"] }
elsewhere = { command = "srv", cwd = "/srv" }
literal = { command = "sh", args = ["-c", "echo ${HOME}"] }
odd = { command = 7 }
empty = 7
taken = { command = "srv" }
`

func TestServersAreTranslatedOrLeftOutWithAReason(t *testing.T) {
	var p Plan
	if err := p.addServers("config.toml", []byte(sampleConfig), map[string]string{"taken": "luc has it"}); err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, d := range p.servers {
		entry, _ := json.Marshal(d.Server)
		got += d.Name + string(entry)
	}
	want := `db{"type":"stdio","command":"srv","args":["-x"],"env":{"A":"b","PASSED":"${PASSED:-}"}}` +
		`web{"type":"http","url":"http://127.0.0.1:1/mcp","headers":{"Authorization":"Bearer ${TOKEN}","X-Fixed":"1","X-Team":"${TEAM:-}"}}`
	if got != want {
		t.Errorf("got %s", got)
	}
	notes := strings.Join(p.Skipped, "\n")
	for _, part := range []string{
		"startup_timeout_sec setting", "off: it is switched off", "limited: its disabled_tools", "elsewhere: its cwd",
		"literal: luc would fill in", "odd: one of its settings", "needs a command", "taken: luc has it",
	} {
		if !strings.Contains(notes, part) {
			t.Errorf("no %q in:\n%s", part, notes)
		}
	}
}

func TestAFaultNamesItsLineAndNoValue(t *testing.T) {
	err := new(Plan).addServers("config.toml", []byte("a = 1\ntoken = hunter2"), nil)
	if err == nil || !strings.Contains(err.Error(), "config.toml:2") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

func FuzzServers(f *testing.F) {
	f.Add(sampleConfig)
	f.Fuzz(func(t *testing.T, config string) {
		var p Plan
		_ = p.addServers("config.toml", []byte(config), nil)
		for _, d := range p.servers {
			if d.Command == "" && d.URL == "" {
				t.Errorf("%+v", d)
			}
		}
	})
}
