package chaos

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

// ledger holds the logs of a round's mixed sessions against the side effects.
type ledger struct {
	report *Report
	// checks counts the logged starts of --verify, by their line.
	checks map[string]int
	// shown has the lines whose output a log holds.
	shown map[string]bool
	// tasks counts the subagents, by their prompt.
	tasks map[string]int

	output, expansion, check *regexp.Regexp
}

func newLedger(report *Report) *ledger {
	return &ledger{
		report: report, checks: map[string]int{}, shown: map[string]bool{}, tasks: map[string]int{},
		output:    regexp.MustCompile(`output-of-(\w+:[\w-]+)`),
		expansion: regexp.MustCompile(`Expanded ([\w-]+) with`),
		check:     regexp.MustCompile(`effect\.sh verify ([\w-]+)`),
	}
}

func (l *ledger) conclude(effects map[string]int) error {
	var faults []error
	for _, line := range slices.Sorted(maps.Keys(effects)) {
		kind, _, _ := strings.Cut(line, ":")
		l.report.Effects[kind] += effects[line]
		allowed := 1
		if kind == "verify" {
			allowed = l.checks[line]
		}
		if effects[line] > allowed {
			faults = append(faults, fmt.Errorf("%s ran %d times, not %d", line, effects[line], allowed))
		}
	}
	for line := range l.shown {
		if effects[line] == 0 {
			faults = append(faults, fmt.Errorf("%s is recorded as run, and did not", line))
		}
	}
	for task, count := range l.tasks {
		l.report.Subagents++
		if count > 1 {
			faults = append(faults, fmt.Errorf("%d subagents were given %s", count, task))
		}
	}
	return errors.Join(faults...)
}

// turnCounts reads a mixed session's log. It counts a turn together with those
// that go on with it after a crash.
type turnCounts struct {
	*audit
	ledger *ledger
	// subagents holds the session that each task names in the end, if any.
	subagents map[string]string

	checks, blocks int
	// checked says that --verify has run for the latest reply.
	checked bool
	// checkCalls has the line of each call of --verify.
	checkCalls map[string]string
}

func (c *turnCounts) read(e api.Event) {
	payload, _ := e.Payload() // the audit reports a failure
	switch p := payload.(type) {
	case api.TurnStarted:
		if p.Resumes == "" {
			c.checks = 0
			c.blocks = 0
			c.checkCalls = map[string]string{}
		}
	case api.AssistantMessage:
		c.checked = false
	case api.UserMessage:
		c.readMessage(e, p)
	case api.ToolRequested:
		if match := c.ledger.check.FindSubmatch(p.Input); match != nil {
			c.checkCalls[p.CallID] = "verify:" + string(match[1])
		}
	case api.ToolStarted:
		if line := c.checkCalls[p.CallID]; line != "" {
			c.checks++
			c.ledger.checks[line]++
			c.require(c.checks <= verifyAttempts, "event %d is attempt %d of --verify", e.Seq, c.checks)
			c.require(!c.checked, "event %d runs --verify again for one reply", e.Seq)
			c.checked = true
		}
	case api.ToolFinished:
		c.readOutput(e, p.Content)
	case api.TaskUpdated:
		c.subagents[p.ID] = p.SubagentID
	}
}

func (c *turnCounts) readMessage(e api.Event, message api.UserMessage) {
	c.readOutput(e, message.Text)
	if message.Origin == api.FromHook && strings.Contains(message.Text, blockReason) {
		c.blocks++
		c.report.StopBlocks++
		c.require(c.blocks <= stopBlocks, "event %d is block %d of the Stop hook", e.Seq, c.blocks)
	}
	if strings.HasPrefix(message.Text, taskPrompt) {
		c.ledger.tasks[message.Text]++
	}
}

// readOutput notes whose output a text holds. An expansion must hold that of both its commands.
func (c *turnCounts) readOutput(e api.Event, text string) {
	for _, match := range c.ledger.output.FindAllStringSubmatch(text, -1) {
		c.ledger.shown[match[1]] = true
	}
	if match := c.ledger.expansion.FindStringSubmatch(text); match != nil {
		c.report.Expansions++
		whole := strings.Contains(text, "output-of-first:"+match[1]) && strings.Contains(text, "output-of-second:"+match[1])
		c.require(whole, "event %d lacks the output of an embedded command: %s", e.Seq, text)
	}
}
