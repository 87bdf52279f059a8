package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	// runsFile gets a line from each command that runs: its session's first
	// prompt, a colon, and its call id.
	runsFile = "runs"
	// lastPrompt begins the prompt that is answered at once.
	lastPrompt = "last-"
	// mixedModel is the model of mixed sessions, and taskPrompt begins the prompts of their subagents.
	mixedModel = "mixed-model"
	taskPrompt = "task-"
	// These are the models of the session that undoes, of the one with terminals, and of background tasks.
	undoModel       = "undo-model"
	terminalModel   = "terminal-model"
	backgroundModel = "background-model"
)

// model replies at random, and notes each request that a vendor would refuse.
type model struct {
	mu      sync.Mutex
	rng     *rand.Rand
	calls   int
	refused []error
	// finalFor holds each session's final request, by its last prompt.
	finalFor map[string]scripted.Conversation
	// runningJob finds the id of a terminal in a result.
	runningJob *regexp.Regexp
}

func newModel(seed uint64) *model {
	return &model{
		rng:        rand.New(rand.NewPCG(seed, 1)),
		finalFor:   map[string]scripted.Conversation{},
		runningJob: regexp.MustCompile(`(job-\d+) is running`),
	}
}

func (m *model) reply(r *scripted.Request) scripted.Reply {
	c, err := r.Parse()
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil {
		m.refused = append(m.refused, fmt.Errorf("an unsendable history: %w", err))
		return scripted.Reply{Status: 400, Body: err.Error()}
	}
	newest := c.Messages[len(c.Messages)-1].Text
	if c.Model == mixedModel {
		return m.mixedReply(strings.Contains(newest, lastPrompt), strings.Contains(c.Messages[0].Text, taskPrompt))
	}
	if at := strings.Index(newest, lastPrompt); at >= 0 {
		m.finalFor[strings.Fields(newest[at:])[0]] = c // News of a job may follow the prompt.
		return scripted.Reply{Text: "The end."}
	}
	switch c.Model {
	case undoModel:
		_, version, _ := strings.Cut(newest, versionPrefix)
		version, _, _ = strings.Cut(version, "\n")
		return runOnce(c, versionCommand(versionPrefix+version))
	case backgroundModel:
		return runOnce(c, "sleep 0.02; echo done >>work")
	case terminalModel:
		return m.terminalReply(c)
	}
	reply := scripted.Reply{
		Thinking:  "Hm.",
		Text:      "Some streamed words.",
		DeltaSize: 7,
		Pace:      time.Duration(m.rng.IntN(3)) * 500 * time.Microsecond,
	}
	for range m.rng.IntN(4) {
		reply.Calls = append(reply.Calls, m.call(strings.Fields(c.Messages[0].Text)[0]))
	}
	return reply
}

// runOnce answers a prompt with a command, and its result with a text.
func runOnce(c scripted.Conversation, command string) scripted.Reply {
	if c.Messages[len(c.Messages)-1].Role == "tool" {
		return scripted.Reply{Text: "Done."}
	}
	return scripted.Reply{Calls: []scripted.Call{scripted.Tool("Bash", map[string]any{"command": command})}}
}

// terminalReply starts a terminal for each prompt, and types a line or more into it. With a timeout, a call waits
// for the program's prompt however slow the machine is.
func (m *model) terminalReply(c scripted.Conversation) scripted.Reply {
	const timeout = 60_000
	m.calls++
	id := fmt.Sprint("call-", m.calls)
	line := strings.Fields(c.Messages[0].Text)[0] + ":" + id
	newest := c.Messages[len(c.Messages)-1]
	job := m.runningJob.FindStringSubmatch(newest.Text)
	var call scripted.Call
	switch {
	case newest.Role != "tool":
		call = scripted.Tool("Bash", map[string]any{"command": terminalCommand(line), "tty": true, "timeout": timeout})
	case job != nil && (c.Messages[len(c.Messages)-2].Calls[0].Name == "Bash" || m.rng.IntN(3) == 0):
		call = scripted.Tool("TaskInput", map[string]any{"task_id": job[1], "text": line + "\n", "timeout": timeout})
	default:
		return scripted.Reply{Text: "Typed."}
	}
	call.ID = id
	return scripted.Reply{Calls: []scripted.Call{call}}
}

func (m *model) call(owner string) scripted.Call {
	m.calls++
	id := fmt.Sprint("call-", m.calls)
	call := scripted.Tool("Read", map[string]any{"file_path": "file-" + owner})
	switch kind := m.rng.IntN(8); {
	case kind == 0:
		call = scripted.Tool("Write", map[string]any{"file_path": "file-" + owner, "content": id})
	case kind > 2:
		// 30 seconds outlast the wait for orphans, and yet the processes do not pile up in a long run.
		then := []string{"", "sleep 0.004", "sleep 0.02", "sleep 30 &", "(trap '' TERM; setsid sleep 30 &) 2>/dev/null"}[kind-3]
		command := fmt.Sprintf("exec 9<>%s; echo %s:%s >>%s; %s", probeFile, owner, id, runsFile, then)
		call = scripted.Tool("Bash", map[string]any{"command": command})
	}
	call.ID = id
	return call
}

// mixedReply answers a mixed session. Each reply has a unique text, by which the Stop hook tells replies apart.
func (m *model) mixedReply(isLast, isSubagent bool) scripted.Reply {
	m.calls++
	id := fmt.Sprint("call-", m.calls)
	reply := scripted.Reply{Text: fmt.Sprint("reply-", m.calls)}
	var call scripted.Call
	switch kind := m.rng.IntN(12); {
	case isLast || kind < 4:
		return reply
	case kind < 8:
		reply.Text += "-" + blockedMark
		return reply
	case kind == 8:
		call = scripted.Tool("Skill", map[string]any{"skill": "two-steps", "args": id})
	case kind == 9 || isSubagent:
		call = scripted.Tool("Bash", map[string]any{"command": "/bin/sh effect.sh call " + id})
	default:
		call = scripted.Tool("Agent", map[string]any{"prompt": taskPrompt + id, "run_in_background": kind == 10})
	}
	call.ID = id
	reply.Calls = []scripted.Call{call}
	return reply
}

// shown returns the request that ended with the given last prompt.
func (m *model) shown(prompt string) scripted.Conversation {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.finalFor[prompt]
}

func (m *model) refusals() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(m.refused...)
}
