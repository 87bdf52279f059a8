package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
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
)

// model replies at random, and notes each request that a vendor would refuse.
type model struct {
	mu      sync.Mutex
	rng     *rand.Rand
	calls   int
	refused []error
	// finalFor holds each session's final request, by its last prompt.
	finalFor map[string]scripted.Conversation
}

func newModel(seed uint64) *model {
	return &model{rng: rand.New(rand.NewPCG(seed, 1)), finalFor: map[string]scripted.Conversation{}}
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
		m.finalFor[newest[at:]] = c
		return scripted.Reply{Text: "The end."}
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
