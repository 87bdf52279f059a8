package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	prompt = "Do the work."
	answer = "The work is done."
)

// script gives the model's reply to a request.
type script = func(*scripted.Request) scripted.Reply

func shortAnswer(*scripted.Request) scripted.Reply { return scripted.Reply{Text: answer} }

func replyWithCall(call scripted.Call) scripted.Reply {
	return scripted.Reply{Calls: []scripted.Call{call}}
}

// replyInDeltas returns a reply of n five-byte deltas. They count upwards, so that their order is checked too.
func replyInDeltas(n int) scripted.Reply {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%05d", i%100_000)
	}
	return scripted.Reply{Text: text.String(), DeltaSize: 5}
}

// medianRounds is how many rounds of each run a median is taken over.
const medianRounds = 20

// roundsModel makes one call in each of count rounds, and then answers. It records
// each gap, which is the time from a reply to the next request.
type roundsModel struct {
	count int
	// call returns the call of a round, and a text that its result must hold.
	call func(round int) (scripted.Call, string)

	mu      sync.Mutex
	replied time.Time
	gaps    durations
	last    *scripted.Request
}

// readingModel returns a model that has the agent read one file in each round.
func (a agent) readingModel(rounds int) *roundsModel {
	return &roundsModel{count: rounds, call: func(round int) (scripted.Call, string) { return a.read(fileName(round)), fileLine(round) }}
}

// script starts each gap just before the reply is written, in one piece. A clock
// read after the write could be late, because the write wakes the agent.
func (m *roundsModel) script(r *scripted.Request) scripted.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.last != nil {
		m.gaps = append(m.gaps, r.Received.Sub(m.replied))
	}
	reply := shortAnswer(r)
	if round := len(m.gaps); round < m.count {
		call, _ := m.call(round)
		reply = replyWithCall(call)
	}
	m.last = r
	m.replied = time.Now()
	return reply
}

// take returns the gaps and the last request of a run, and makes the model ready for the next run.
func (m *roundsModel) take() (durations, *scripted.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	gaps := m.gaps
	last := m.last
	m.gaps = nil
	m.last = nil
	return gaps, last
}

// checkResults requires a request to hold the result of every round.
func (m *roundsModel) checkResults(r *scripted.Request) error {
	results := toolResults(r)
	for round, result := range results {
		if _, want := m.call(round); !strings.Contains(result, want) {
			return fmt.Errorf("round %d gave %.200s, want %q", round+1, result, want)
		}
	}
	return equal("results in the last request", len(results), m.count)
}

// toolResults returns the content of each tool result in a request, as JSON. It is
// more lenient than Request.Parse, which knows only what luc sends.
func toolResults(r *scripted.Request) []string {
	var results []string
	for _, path := range []string{
		`messages.#(role=="tool")#.content`,                           // Chat Completions
		`input.#(type=="function_call_output")#.output`,               // Responses
		`messages.#.content|@flatten|#(type=="tool_result")#.content`, // Anthropic
	} {
		for _, result := range gjson.GetBytes(r.Body, path).Array() {
			results = append(results, result.Raw)
		}
	}
	return results
}
