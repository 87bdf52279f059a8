package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// agent says how to configure, start and script luc or one of its peers. Each
// keeps its sessions on disk and runs commands unasked, without a sandbox.
type agent struct {
	name string
	// pkg and version name a peer's package on npm. They are empty for luc.
	pkg, version string
	// program is a peer's executable, as a pattern below node_modules. locate
	// makes it a path.
	program string
	wire    scripted.Wire
	// config is written to configFile, below HOME. URL in it stands for the model.
	configFile, config string
	env                []string
	// oneShot and resume are the arguments before a prompt, for a new session
	// and for continuing the last session.
	oneShot, resume []string
	// read and shell return the calls of the agent's own tools.
	read  func(path string) scripted.Call
	shell func(command string) scripted.Call
	// serviceFile, below HOME, is where a peer's background service records its process id.
	serviceFile string
	// serve starts the agent's server mode, if it has one.
	serve func(*fixture) (agentServer, error)
}

func lucAgent(program string) agent {
	flags := []string{"--permission-mode", "auto", "--max-turns", "1000"}
	return agent{
		name: "luc", program: program, wire: scripted.Chat,
		oneShot: append(flags, "-p"),
		resume:  append(flags, "--continue", "-p"),
		read:    func(path string) scripted.Call { return scripted.Tool("Read", object{"file_path": path}) },
		shell:   func(command string) scripted.Call { return scripted.Tool("Bash", object{"command": command}) },
		serve:   serveLuc,
	}
}

type object = map[string]any

func peers() []agent { return []agent{codex(), claudeCode(), pi(), opencode()} }

// npmPlatform is this machine, as the names of npm's packages of binaries have it.
func npmPlatform() string { return "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }

// codex is the native binary, without its Node wrapper. It reads through its
// shell, which is spared the login scripts and the snapshot of them.
func codex() agent {
	shell := func(command string) scripted.Call { return scripted.Tool("exec_command", object{"cmd": command}) }
	return agent{
		name: "Codex", pkg: "@openai/codex", version: "0.177.4", program: "@openai/codex-linux-*/vendor/*/bin/codex",
		wire: scripted.Responses, env: []string{"FAKE_KEY=dummy"},
		configFile: ".codex/config.toml", config: `model = "fake-1"
model_provider = "fake"
model_context_window = 1000000
approval_policy = "never"
sandbox_mode = "danger-full-access"
allow_login_shell = false
check_for_update_on_startup = false
web_search = "disabled"
analytics = { enabled = false }
feedback = { enabled = false }
otel = { exporter = "none", metrics_exporter = "none", trace_exporter = "none" }
skills = { bundled = { enabled = false } }
model_providers.fake = { name = "fake", base_url = "URL/v1", env_key = "FAKE_KEY", wire_api = "responses" }

[features]
plugins = false
remote_plugin = false
apps = false
daemon_updates = false
daemon_auto_start = false
shell_snapshot = false
`,
		oneShot: []string{"exec"}, resume: []string{"exec", "resume", "--last"},
		read:  func(path string) scripted.Call { return shell("cat " + path) },
		shell: shell,
		serve: serveCodex,
	}
}

// claudeCode is the native binary. --bare spares it hooks, plugins, memory and most tools.
func claudeCode() agent {
	return agent{
		name: "Claude Code", pkg: "@anthropic-ai/claude-code", version: "2.1.358",
		program: "@anthropic-ai/claude-code-" + npmPlatform() + "/claude",
		wire:    scripted.Anthropic,
		env:     []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTO_COMPACT=1"},
		oneShot: []string{"--bare", "--allowedTools=Read,Bash", "-p"},
		resume:  []string{"--bare", "--allowedTools=Read,Bash", "--continue", "-p"},
		read:    func(path string) scripted.Call { return scripted.Tool("Read", object{"file_path": path}) },
		shell:   func(command string) scripted.Call { return scripted.Tool("Bash", object{"command": command}) },
	}
}

// pi runs on the node in PATH, which must be 22.19 or later.
func pi() agent {
	return agent{
		name: "pi", pkg: "@earendil-works/pi-coding-agent", version: "1.11.0", program: "@earendil-works/pi-coding-agent/dist/bundle/cli.js",
		wire: scripted.Chat, env: []string{"PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1"},
		configFile: ".pi/agent/models.json", config: `{"providers": {"fake": {"baseUrl": "URL/v1", "api": "openai-completions",
  "apiKey": "dummy", "models": [{"id": "fake-1", "contextWindow": 1000000}]}}}`,
		oneShot: []string{"--model", "fake/fake-1", "-p"}, resume: []string{"--model", "fake/fake-1", "--continue", "-p"},
		read:  func(path string) scripted.Call { return scripted.Tool("read", object{"path": path}) },
		shell: func(command string) scripted.Call { return scripted.Tool("bash", object{"command": command}) },
	}
}

// opencode takes no snapshots of the repository, and asks the model for no title. Its
// first command starts a background service, which does the work, as luc's daemon does.
func opencode() agent {
	return agent{
		name: "opencode", pkg: "@opencode/cli", version: "2.2.5",
		program:    "@opencode/cli-" + npmPlatform() + "/bin/opencode",
		wire:       scripted.Chat,
		env:        []string{"npm_config_offline=true", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1"},
		configFile: ".config/opencode/opencode.json", config: `{"model": "fake/fake-1", "autoupdate": false, "share": "disabled",
  "snapshot": false, "lsp": false, "formatter": false, "permission": "allow", "agent": {"title": {"disable": true}},
  "enabled_providers": ["fake"],
  "provider": {"fake": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "URL/v1", "apiKey": "dummy"},
    "models": {"fake-1": {"limit": {"context": 1000000, "output": 32000}}}}}}`,
		oneShot: []string{"run", "--auto"}, resume: []string{"run", "--auto", "--continue"},
		read:        func(path string) scripted.Call { return scripted.Tool("read", object{"path": path}) },
		shell:       func(command string) scripted.Call { return scripted.Tool("shell", object{"command": command}) },
		serviceFile: ".local/state/opencode/service.json",
		serve:       serveOpencode,
	}
}

func installCommand(prefix string) string {
	command := "npm install --prefix " + prefix
	for _, peer := range peers() {
		command += " " + peer.pkg + "@" + peer.version
	}
	return command
}

// locate finds a peer in an npm prefix, and requires the pinned version.
func (a agent) locate(prefix string) (agent, error) {
	modules, err := filepath.Abs(filepath.Join(prefix, "node_modules"))
	if err != nil {
		return a, err
	}
	var installed struct{ Version string }
	manifest, _ := os.ReadFile(filepath.Join(modules, a.pkg, "package.json"))
	found, _ := filepath.Glob(filepath.Join(modules, a.program))
	if json.Unmarshal(manifest, &installed) != nil || installed.Version != a.version || len(found) == 0 {
		return a, fmt.Errorf("%s has no %s %s; with Node 22.19 or later, run %s", prefix, a.name, a.version, installCommand(prefix))
	}
	a.program = found[0]
	return a, nil
}
