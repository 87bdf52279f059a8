package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
)

// Outcome is how a job ended. If the daemon died on the way, it sums up the
// turns that the job took.
type Outcome struct {
	api.TurnEnded
	SessionID, TurnID string
	Duration          time.Duration
	// Permissions are the permissions that the turn ran with.
	Permissions api.Permissions
	// Worktree is the worktree that the session is in at the end, or nil.
	Worktree *api.Worktree

	// lucCommand is the result of sdk.Options.Command. Suggested commands begin with it.
	lucCommand string
}

// noteEvent keeps what Explain needs from an event.
func (o *Outcome) noteEvent(e api.Event) {
	switch e.Type {
	case api.SessionUpdated{}.EventType():
		var update api.SessionUpdated
		if json.Unmarshal(e.Data, &update) == nil && update.Cwd != "" {
			o.Worktree = update.Worktree
		}
	case api.TurnStarted{}.EventType():
		var started api.TurnStarted
		if e.TurnID == o.TurnID && json.Unmarshal(e.Data, &started) == nil {
			o.Permissions = started.Options.Permissions
		}
	}
}

// AddTurn makes ended the result, with the totals of the job's earlier turns added.
func (o *Outcome) AddTurn(ended api.TurnEnded) {
	earlier := o.TurnEnded
	o.TurnEnded = ended
	o.Requests += earlier.Requests
	o.Bill = earlier.Plus(ended.Bill)
	o.Denials = slices.Concat(earlier.Denials, ended.Denials)
	o.Timing.TransportMS += earlier.Timing.TransportMS
	o.Timing.ModelMS += earlier.Timing.ModelMS
}

// commandOutput returns what a slash command printed before it failed, or "".
func (o Outcome) commandOutput() string {
	if o.Reason != api.ReasonCommand {
		return ""
	}
	return o.Text
}

// Explain says what kept the turn from a clean end, and how to go on.
func (o Outcome) Explain(w io.Writer) {
	if tree := o.Worktree; tree != nil {
		fmt.Fprintf(w, "luc: the work is in %s, on the branch %s; `%s apply %s` merges it into your checkout\n",
			render.Safe(tree.Path), render.Safe(tree.Branch), o.luc(), o.SessionID)
	}
	if o.Error != "" {
		fmt.Fprintf(w, "luc: %s\n", render.Safe(RetargetAdvice(o.Error, o.lucCommand)))
	}
	resumable := o.Status != api.TurnCompleted && o.Status != api.TurnCancelled && o.Reason != api.ReasonCommand
	switch {
	case len(o.Denials) > 0:
		fmt.Fprintln(w, "luc: these calls needed a person, and nobody was there:")
		for _, denial := range o.Denials {
			fmt.Fprintln(w, render.Indent(denial.Tool+" "+render.Subject(denial.ToolCall), "  "))
		}
		fmt.Fprintln(w, o.adviceForDenials())
	case resumable:
		fmt.Fprintf(w, "To go on: %s resume %s\n", o.luc(), o.SessionID)
	}
}

// adviceForDenials suggests a command that goes on with the turn's permissions. If
// rules can express the denied calls, the command allows just those calls as well.
// Otherwise it waits for a person.
func (o Outcome) adviceForDenials() string {
	command := fmt.Sprintf("%s -p -r %s", o.luc(), o.SessionID)
	if slices.ContainsFunc(o.Denials, lacksPrintableRules) {
		return "To go on, and answer from another shell:\n  " +
			command + permissionFlags(o.Permissions) + " --approvals wait 'Someone is there to answer now. Go on.'"
	}
	widened := o.Permissions
	widened.AllowedTools = slices.Clone(widened.AllowedTools)
	for _, denial := range o.Denials {
		for _, rule := range denial.SuggestedRules {
			if !slices.Contains(widened.AllowedTools, rule) {
				widened.AllowedTools = append(widened.AllowedTools, rule)
			}
		}
	}
	return "To go on with them allowed:\n  " +
		command + permissionFlags(widened) + " 'The calls that were denied are allowed now. Go on.'"
}

// lacksPrintableRules reports whether a denial has no rules, or rules that a terminal cannot show as they are.
func lacksPrintableRules(denial api.Denial) bool {
	rules := strings.Join(denial.SuggestedRules, "")
	return rules == "" || render.Safe(rules) != rules
}

// luc returns the start of a suggested command.
func (o Outcome) luc() string { return render.Safe(cmp.Or(o.lucCommand, "luc")) }

// permissionFlags returns the flags that give a turn p, each after a space.
func permissionFlags(p api.Permissions) string {
	var flags strings.Builder
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				fmt.Fprintf(&flags, " --%s %s", name, tunnel.Quote(render.Safe(value)))
			}
		}
	}
	add("permission-mode", string(p.PermissionMode))
	add("allowed-tools", p.AllowedTools...)
	add("disallowed-tools", p.DisallowedTools...)
	add("add-dir", p.AddDirs...)
	if p.Trust {
		flags.WriteString(" --trust")
	}
	return flags.String()
}
