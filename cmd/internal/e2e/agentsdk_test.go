package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// obedientModel does what the first line of the last message says:
//
//	say TEXT         thinks, and replies TEXT
//	call TOOL JSON   makes the call, and then replies "ok: RESULT" or "error: RESULT"
//	history          replies with the first line of each prompt, parted by |
//	hang             begins a reply and never ends it
//	stall ORDER      hangs the first time, and then follows ORDER
//
// It repeats any other message.
func obedientModel() func(*scripted.Request) reply {
	stalled := false
	return func(r *scripted.Request) reply {
		conversation, _ := r.Parse()
		last := conversation.Messages[len(conversation.Messages)-1]
		if last.Role == "tool" && last.IsError {
			return say("error: " + last.Text)
		}
		if last.Role == "tool" {
			return say("ok: " + last.Text)
		}
		var orders []string
		for _, message := range conversation.Messages {
			for line := range strings.SplitSeq(message.Text, "\n") {
				verb, _, _ := strings.Cut(line, " ")
				if message.Role == "user" && slices.Contains([]string{"say", "call", "history", "hang", "stall"}, verb) {
					orders = append(orders, line)
				}
			}
		}
		if len(orders) == 0 || !strings.Contains(last.Text, orders[len(orders)-1]) {
			return say(last.Text)
		}
		order, stalls := strings.CutPrefix(orders[len(orders)-1], "stall ")
		verb, rest, _ := strings.Cut(order, " ")
		switch {
		case verb == "hang" || stalls && !stalled:
			stalled = stalled || stalls
			return forever("Well")
		case verb == "history":
			return say(strings.Join(orders, "|"))
		case verb == "call":
			tool, input, _ := strings.Cut(rest, " ")
			return calls(scripted.Call{Name: tool, Arguments: input})
		}
		return reply{Thinking: "Hm.", Text: rest, DeltaSize: 4}
	}
}

func obedientWorld(t *testing.T) *world { return scriptedWorld(t, scripted.Anthropic, obedientModel()) }

// agentSDKCommand returns the command that runs one case of testdata/agentsdk in a language.
func agentSDKCommand(t *testing.T, language, name string) *exec.Cmd {
	t.Helper()
	cases, err := filepath.Abs("testdata/agentsdk/cases")
	must(t, err)
	if language == "python" {
		venv := os.Getenv("LUC_TEST_AGENT_SDK")
		if venv == "" {
			t.Skip("LUC_TEST_AGENT_SDK names no Python environment with claude-agent-sdk; .ci/run installs one")
		}
		return exec.Command(filepath.Join(venv, "bin/python"), "-B", cases+".py", binary, name)
	}
	modules := filepath.Join(os.Getenv("LUC_TEST_AGENT_SDK_NPM"), "node_modules")
	if !exists(filepath.Join(modules, "@anthropic-ai/claude-agent-sdk")) {
		t.Skip("LUC_TEST_AGENT_SDK_NPM names no npm prefix with @anthropic-ai/claude-agent-sdk; .ci/run installs one")
	}
	skipWithout(t, "node")
	return exec.Command("node", cases+".mjs", binary, name, modules)
}

// The programs check what they are told, and the functions here what the model was sent.
func TestAgentSDK(t *testing.T) {
	t.Parallel()
	cases := map[string]func(t *testing.T, w *world){
		"turns": func(t *testing.T, w *world) {
			equal(t, "the system prompt", w.request(1).System, "")
		},
		"tools": func(t *testing.T, w *world) {
			equal(t, "the hosts that are left", w.json("sessions", "list").Get("0.hosts").Int(), 0)
		},
		"permissions": func(t *testing.T, w *world) {
			equal(t, "the session's mode", w.json("sessions", "list").Get("0.permission_mode").Str, "default")
		},
		"sessions": func(t *testing.T, w *world) {
			equal(t, "sessions", w.json("sessions", "list").Get("#").Int(), 3)
		},
		"subagents": func(t *testing.T, w *world) { has(t, w.request(2).System, "You are the adder.") },
		"crash":     func(t *testing.T, w *world) { equal(t, "requests", w.requestCount(), 3) },
	}
	for _, language := range []string{"python", "typescript"} {
		for name, check := range cases {
			t.Run(language+"/"+name, func(t *testing.T) {
				t.Parallel()
				program := agentSDKCommand(t, language, name)
				w := obedientWorld(t)
				program.Dir = w.Repo
				program.Env = w.Env
				wait := rig.Start(program)
				if name == "crash" {
					w.request(1)
					w.kill()
				}
				w.exits(0, wait)
				check(t, w)
			})
		}
	}
}
