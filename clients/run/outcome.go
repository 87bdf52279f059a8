package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// note keeps what the last words to the user need.
func (o *Outcome) note(e api.Event) {
	var update api.SessionUpdated
	if e.Type == update.EventType() && json.Unmarshal(e.Data, &update) == nil && update.Cwd != "" {
		o.Worktree = update.Worktree
	}
	var started api.TurnStarted
	if e.Type == started.EventType() && e.TurnID == o.TurnID && json.Unmarshal(e.Data, &started) == nil {
		o.Permissions = started.Options.Permissions
	}
}

// advice is the command that goes on as the turn did: with just the denied calls
// allowed if rules can say that, and otherwise waiting for a person.
func (o Outcome) advice() string {
	allowing := o.Permissions
	allowing.AllowedTools = slices.Clip(allowing.AllowedTools)
	for _, denial := range o.Denials {
		for _, rule := range denial.SuggestedRules {
			if !slices.Contains(allowing.AllowedTools, rule) {
				allowing.AllowedTools = append(allowing.AllowedTools, rule)
			}
		}
	}
	unsayable := func(d api.Denial) bool {
		rules := strings.Join(d.SuggestedRules, "")
		return rules == "" || render.Safe(rules) != rules
	}
	if slices.ContainsFunc(o.Denials, unsayable) {
		return fmt.Sprintf("To go on, and answer from another shell:\n  %s -p -r %s%s --approvals wait 'Someone is there to answer now. Go on.'", o.luc(), o.SessionID, flagsFor(o.Permissions))
	}
	return fmt.Sprintf("To go on with them allowed:\n  %s -p -r %s%s 'The calls that were denied are allowed now. Go on.'", o.luc(), o.SessionID, flagsFor(allowing))
}

func (o Outcome) luc() string { return render.Safe(cmp.Or(o.command, "luc")) }

func flagsFor(p api.Permissions) (flags string) {
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags += " --" + name + " '" + strings.ReplaceAll(render.Safe(value), "'", `'\''`) + "'"
			}
		}
	}
	add("permission-mode", string(p.PermissionMode))
	add("allowed-tools", p.AllowedTools...)
	add("disallowed-tools", p.DisallowedTools...)
	add("add-dir", p.AddDirs...)
	if p.Trust {
		flags += " --trust"
	}
	return flags
}
