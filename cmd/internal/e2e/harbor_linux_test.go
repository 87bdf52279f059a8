package e2e

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	// A shell would run parts of this instruction, and luc would take an argument like it for a command.
	harborInstruction = "/help SOLVE it's \"$(touch /app/expanded)\" `touch /app/expanded` $HOME\n--flag \u2028 é"
	harborMCPToken    = "mcp-token-0123456789"
	// harborRequestCost is what a scripted reply costs at the prices in harborConfig.
	harborRequestCost = (scripted.InputTokens*1 + scripted.OutputTokens*2 + scripted.CacheReadTokens*3 + scripted.CacheWriteTokens*4) / 1e6
	harborConfig      = `
request: {retries: 0}
compaction: {keep_recent_tokens: 1}
models: {scripted-model: {images: true, price: {input: 1, output: 2, cache_read: 3, cache_write: 4}}}
`
	// The secrets are looked for inside the container, because Harbor scrubs its own copy of the logs.
	harborSolved = `grep -qx 42 /app/answer && [ ! -e /app/expanded ] &&
! grep -rqsE 'sk-scripted-012[3]|mcp-token-012[3]' /installed-agent/luc-home /logs /tmp /proc/[0-9]*/cmdline`
)

// TestHarbor runs the adapter in examples/harbor through the real `harbor run`.
func TestHarbor(t *testing.T) {
	t.Parallel()
	h := newHarbor(t)
	h.task("solve", harborInstruction, harborSolved)
	h.task("wrong", "WRONG", harborSolved)
	h.task("serve", "SERVER", "[ -e /app/lock ] && ! flock -n /app/lock true")
	h.task("limit", "LIMIT", "false")
	h.task("refused", "REFUSED", "false")
	h.task("timeout", "TIMEOUT", "flock -n /app/lock true")
	h.put("skills/counting/SKILL.md", "---\nname: counting\ndescription: How to count\n---\nTHE SKILL\n")
	h.put("config.yaml", harborConfig)
	h.put("mcp.json", fmt.Sprintf(`{"mcpServers": {
		"web": {"type": "http", "url": %q, "headers": {"Authorization": "Bearer ${MCP_TOKEN}"}},
		"local": {"command": "touch", "args": ["/app/it's started"]}}}`, serveHarborMCP(t)))
	picture, err := os.Create(h.path("skills/counting/dot.png"))
	must(t, err)
	must(t, png.Encode(picture, image.NewGray(image.Rect(0, 0, 1, 1))))
	must(t, picture.Close())

	result := h.run("--effort", "high", "--skill", "skills/counting", "--mcp-config", "mcp.json", "--ak", "config=config.yaml",
		"--ak", "max_turns=6", "--ak", "append_system_prompt=IT'S $APPENDED", "--ak", "disable_web_search=true")
	if result.Code != 0 {
		t.Fatal(result)
	}
	has(t, h.file("commands.log"), "luc -p")
	lacks(t, h.file("commands.log"), scripted.Key, harborMCPToken, "SOLVE")

	h.wantTrial("solve", 1, "", "completed", 7)
	h.wantTrial("wrong", 0, "", "completed", 2)
	h.wantTrial("serve", 1, "", "completed", 4)
	h.wantTrial("limit", 0, "", "limit", 6)
	h.wantTrial("refused", 0, "ApiRateLimitError", "failed", 1)
	h.wantTrial("timeout", 1, "AgentTimeoutError", "cancelled", 1)
	h.wantWholeTrajectory()
	has(t, h.request(1).System, "IT'S $APPENDED")
	has(t, h.file(h.trial("solve")+"/agent/session.jsonl"), `"effort":"high"`)
}

func TestHarborRefusesWhatLucCannotDo(t *testing.T) {
	t.Parallel()
	h := newHarbor(t)
	h.task("solve", "SOLVE", "true")
	result := h.run("--ak", "temperature=1", "--effort", "minimal")
	equal(t, "failed", result.Code != 0, true)
	has(t, result.Stdout+result.Stderr, "Unknown option 'temperature'", "reasoning_effort: Input should be 'low'")
	equal(t, "commands", h.file("commands.log"), "(none)")
}

func (h harbor) wantWholeTrajectory() {
	t := h.t
	trajectory := gjson.Parse(h.file(h.trial("solve") + "/agent/trajectory.json"))
	equal(t, "version", trajectory.Get("agent.version").Str, "dev")
	has(t, trajectory.Get("agent.tool_definitions.#.function.name").Raw, `"Bash"`)
	has(t, trajectory.Get("steps.0.message").Str, "IT'S $APPENDED")
	equal(t, "instruction", trajectory.Get(`steps.#(source=="user").message`).Str, harborInstruction)

	first := trajectory.Get(`steps.#(source=="agent")`)
	equal(t, "reasoning", first.Get("reasoning_content").Str, "I THINK")
	equal(t, "prompt tokens", first.Get("metrics.prompt_tokens").Int(), 140)
	has(t, first.Get("tool_calls.0.arguments.command").Str, "echo 42")
	observed := func(call string) gjson.Result {
		return trajectory.Get(`steps.#.observation.results|@flatten|#(source_call_id=="` + call + `")`)
	}
	has(t, observed("shell").Get("content").Str, "uid=65534", "it's started")
	has(t, observed("skill").Get("content").Str, "THE SKILL")
	has(t, observed("mcp").Get("content").Str, "PONG")
	equal(t, "fetch", observed("fetch").Get("extra.status").Str, "denied")
	has(t, h.file(h.trial("solve")+"/agent/"+observed("picture").Get("content.1.source.path").Str), "PNG")

	subagent := trajectory.Get("subagent_trajectories.0")
	has(t, subagent.Get(`steps.#(source=="agent").message`).Str, "THE REPORT")
	equal(t, "reference", observed("agent").Get("subagent_trajectory_ref.0.trajectory_id").Str, subagent.Get("trajectory_id").Str)
	has(t, trajectory.Get(`steps.#(extra.context_management.type=="compaction").observation`).Raw, "THE SUMMARY")
}

// harborModel picks its script by a word of the instruction.
func harborModel() func(*scripted.Request) reply {
	call := func(id, tool string, input obj) scripted.Call {
		c := scripted.Tool(tool, input)
		c.ID = id
		return c
	}
	solve := scripted.Sequence(
		reply{Thinking: "I THINK", Calls: []scripted.Call{
			call("shell", "Bash", obj{"command": "echo 42 >answer; id; ls; env"}),
			call("skill", "Skill", obj{"skill": "counting"}),
			call("mcp", "mcp__web__ping", nil),
			call("fetch", "WebFetch", obj{"url": "http://127.0.0.1/"}),
			call("picture", "Read", obj{"file_path": "/runtime/skills/counting/dot.png"}),
		}},
		calls(call("agent", "Agent", obj{"description": "look", "prompt": "DELEGATED"})),
		calls(bash("seq 3000")),
		refusal(400, "prompt is too long"),
		calls(bash("true")),
		say("solved"),
	)
	server := obj{"command": "flock lock sh -c 'echo >up; sleep 600'", "run_in_background": true, "keep_running": true}
	scripts := map[string]func(*scripted.Request) reply{
		"DELEGATED": scripted.Sequence(say("THE REPORT")),
		"WRONG":     scripted.Sequence(calls(bash("echo 41 >answer")), say("solved")),
		"SERVER":    scripted.Sequence(calls(bash("mkfifo up")), calls(scripted.Tool("Bash", server)), calls(bash("cat up")), say("up")),
		"LIMIT":     func(*scripted.Request) reply { return calls(bash("true")) },
		"REFUSED":   scripted.Sequence(calls(bash("true")), refusal(429, "rate limit exceeded")),
		"TIMEOUT":   scripted.Sequence(calls(bash("flock lock sh -c 'echo >/time-is-up; sleep 600'"))),
	}
	return func(r *scripted.Request) reply {
		conversation, _ := r.Parse()
		if len(conversation.Tools) == 0 {
			return say("THE SUMMARY")
		}
		for word, script := range scripts {
			if strings.Contains(conversation.Messages[0].Text, word) {
				return script(r)
			}
		}
		return solve(r)
	}
}

// serveHarborMCP starts a server that wants harborMCPToken, and returns its URL.
func serveHarborMCP(t *testing.T) string {
	tools := mcp.NewServer(&mcp.Implementation{Name: "web"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "ping"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "PONG"}}}, nil, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+harborMCPToken {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// harbor is a world whose repository holds tasks and their results.
type harbor struct {
	*world
	// bin holds Harbor's programs.
	bin string
}

func newHarbor(t *testing.T) harbor {
	installed := os.Getenv("LUC_TEST_HARBOR")
	if installed == "" {
		t.Skip("LUC_TEST_HARBOR names no Python environment with Harbor; .ci/install makes one")
	}
	leaveTheNetwork(t)
	w := scriptedWorld(t, scripted.Anthropic, harborModel())
	// With a copy, Python writes nothing into the checkout, and go test notices a change of the sources.
	python := filepath.Join(w.Dir, "python")
	must(t, os.CopyFS(python, os.DirFS("../../../examples/harbor")))
	must(t, os.CopyFS(python, os.DirFS("testdata/harbor")))
	w = w.with("PYTHONPATH="+python, "TMPDIR="+w.Dir, "COLUMNS=200", "HARBOR_TELEMETRY=0", "MCP_TOKEN="+harborMCPToken)
	return harbor{w, filepath.Join(installed, "bin")}
}

// leaveTheNetwork gives this goroutine, and the servers and programs that it starts, a network with only loopback.
func leaveTheNetwork(t *testing.T) {
	if exec.Command("unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "true").Run() != nil {
		t.Skip("the stand-in for Docker needs root, and namespaces")
	}
	runtime.LockOSThread() // It is never unlocked, so the thread ends with the test.
	must(t, unix.Unshare(unix.CLONE_NEWNET))
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	loopback, err := unix.NewIfreq("lo")
	must(t, err)
	loopback.SetUint16(unix.IFF_UP)
	must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
	must(t, unix.Close(socket))
}

// task writes a task for an ordinary user. Its reward is 1 if check succeeds.
func (h harbor) task(name, instruction, check string) {
	dir := "tasks/" + name
	h.put(dir+"/instruction.md", instruction)
	h.put(dir+"/task.toml", "[agent]\ntimeout_sec = 600\nuser = 65534\n")
	h.put(dir+"/environment/Dockerfile", "FROM scratch\n")
	h.put(dir+"/tests/test.sh", "#!/bin/bash\nif "+check+"; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n")
}

func (h harbor) execute(program string, args ...string) rig.Result {
	cmd := exec.Command(filepath.Join(h.bin, program), args...)
	cmd.Dir = h.Repo
	cmd.Env = h.Env
	return rig.Start(cmd)()
}

// run runs the tasks one at a time, since the one that times out moves Harbor's clock.
func (h harbor) run(args ...string) rig.Result {
	common := []string{
		"run", "--path", "tasks", "--job-name", "job", "--n-concurrent", "1", "--yes", "--quiet",
		"--env", "namespace_environment:Namespace", "--agent", "luc_agent:Luc", "--model", "anthropic/" + scripted.Model,
		"--ak", "binary=" + binary, "--ae", "GORACE=atexit_sleep_ms=0 log_path=/logs/agent/race",
	}
	return h.execute("harbor", append(common, args...)...)
}

// trial returns the folder with a task's results.
func (h harbor) trial(task string) string {
	h.t.Helper()
	found, _ := filepath.Glob(h.path("jobs/job/" + task + "__*"))
	if len(found) != 1 {
		h.t.Fatalf("the trials of %s: %q", task, found)
	}
	return found[0]
}

// wantTrial checks how a task ended, what its requests were billed, and that Harbor's validator accepts its trajectory.
func (h harbor) wantTrial(task string, reward int, exception, status string, requests int64) {
	t := h.t
	t.Helper()
	dir := h.trial(task)
	result := gjson.Parse(h.file(dir + "/result.json"))
	if result.Get("exception_info.exception_type").Str != exception {
		t.Fatalf("%s: want the exception %q, got %s", task, exception, result.Get("exception_info"))
	}
	equal(t, task+": reward", result.Get("verifier_result.rewards.reward").String(), fmt.Sprint(reward))
	equal(t, task+": status", result.Get("agent_result.metadata.status").Str, status)
	// Harbor adds up model_usage itself, from the steps of the trajectory.
	for _, path := range []string{"agent_result", "agent_result.model_usage.*"} {
		usage := result.Get(path)
		what := task + ": " + path
		equal(t, what+": input", usage.Get("n_input_tokens").Int(), requests*140)
		equal(t, what+": cached", usage.Get("n_cache_tokens").Int(), requests*scripted.CacheReadTokens)
		equal(t, what+": output", usage.Get("n_output_tokens").Int(), requests*scripted.OutputTokens)
		equal(t, what+": cost in requests", math.Round(usage.Get("cost_usd").Num/harborRequestCost*1e3)/1e3, float64(requests))
	}
	validated := h.execute("python", "-m", "harbor.utils.trajectory_validator", dir+"/agent/trajectory.json")
	if validated.Code != 0 {
		t.Errorf("%s: %v", task, validated)
	}
	races, _ := filepath.Glob(dir + "/agent/race*")
	for _, path := range races {
		t.Errorf("data race in luc:\n%s", h.file(path))
	}
}
