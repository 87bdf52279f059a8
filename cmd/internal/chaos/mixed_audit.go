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

// effectsAudit compares the logs of a round's mixed sessions with the lines in effectsFile.
type effectsAudit struct {
	report *Report
	// checks counts the logged starts of --verify, by their line.
	checks map[string]int
	// shown has the lines whose output a log holds.
	shown map[string]bool
	// tasks counts the subagents, by their prompt.
	tasks map[string]int

	output, expansion, verify *regexp.Regexp
}

func newEffectsAudit(report *Report) *effectsAudit {
	return &effectsAudit{
		report: report, checks: map[string]int{}, shown: map[string]bool{}, tasks: map[string]int{},
		output:    regexp.MustCompile(`output-of-(\w+:[\w-]+)`),
		expansion: regexp.MustCompile(`Expanded ([\w-]+) with`),
		verify:    regexp.MustCompile(`effect\.sh verify ([\w-]+)`),
	}
}

func (a *effectsAudit) check(effects map[string]int) error {
	var faults []error
	for _, line := range slices.Sorted(maps.Keys(effects)) {
		kind, _, _ := strings.Cut(line, ":")
		a.report.Effects[kind] += effects[line]
		allowed := 1
		if kind == "verify" {
			allowed = a.checks[line]
		}
		if effects[line] > allowed {
			faults = append(faults, fmt.Errorf("%s ran %d times, not %d", line, effects[line], allowed))
		}
	}
	for line := range a.shown {
		if effects[line] == 0 {
			faults = append(faults, fmt.Errorf("%s is recorded as run, and did not", line))
		}
	}
	for task, count := range a.tasks {
		a.report.Subagents++
		if count > 1 {
			faults = append(faults, fmt.Errorf("%d subagents were given %s", count, task))
		}
	}
	return errors.Join(faults...)
}

// mixedAudit reads a mixed session's log. It counts a turn together with the turns
// that resume it after a crash.
type mixedAudit struct {
	*audit
	effects *effectsAudit
	// subagents holds the session that each task names in the end, if any.
	subagents map[string]string

	checks, blocks int
	// checked says that --verify has run for the latest reply.
	checked bool
	// checkCalls has the line of each call of --verify.
	checkCalls map[string]string
}

func (a *mixedAudit) read(e api.Event) {
	payload, _ := e.Payload() // audit.read reports a failure.
	switch p := payload.(type) {
	case api.TurnStarted:
		if p.Resumes == "" {
			a.checks = 0
			a.blocks = 0
			a.checkCalls = map[string]string{}
		}
	case api.AssistantMessage:
		a.checked = false
	case api.UserMessage:
		a.readMessage(e, p)
	case api.ToolRequested:
		if match := a.effects.verify.FindSubmatch(p.Input); match != nil {
			a.checkCalls[p.CallID] = "verify:" + string(match[1])
		}
	case api.ToolStarted:
		if line := a.checkCalls[p.CallID]; line != "" {
			a.checks++
			a.effects.checks[line]++
			a.require(a.checks <= verifyAttempts, "event %d is attempt %d of --verify", e.Seq, a.checks)
			a.require(!a.checked, "event %d runs --verify again for one reply", e.Seq)
			a.checked = true
		}
	case api.ToolFinished:
		a.readOutput(e, p.Content)
	case api.TaskUpdated:
		a.subagents[p.ID] = p.SubagentID
	}
}

func (a *mixedAudit) readMessage(e api.Event, message api.UserMessage) {
	a.readOutput(e, message.Text)
	if message.Origin == api.FromHook && strings.Contains(message.Text, blockReason) {
		a.blocks++
		a.report.StopBlocks++
		a.require(a.blocks <= stopBlocks, "event %d is block %d of the Stop hook", e.Seq, a.blocks)
	}
	if strings.HasPrefix(message.Text, taskPrompt) {
		a.effects.tasks[message.Text]++
	}
}

// readOutput notes the side effects whose output a text holds. An expansion must hold the output of both its commands.
func (a *mixedAudit) readOutput(e api.Event, text string) {
	for _, match := range a.effects.output.FindAllStringSubmatch(text, -1) {
		a.effects.shown[match[1]] = true
	}
	if match := a.effects.expansion.FindStringSubmatch(text); match != nil {
		a.report.Expansions++
		whole := strings.Contains(text, "output-of-first:"+match[1]) && strings.Contains(text, "output-of-second:"+match[1])
		a.require(whole, "event %d lacks the output of an embedded command: %s", e.Seq, text)
	}
}
