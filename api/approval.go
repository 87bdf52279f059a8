package api

import (
	"encoding/json"
	"slices"
)

// Decision is the answer to an approval.
type Decision string

// The two answers.
const (
	Allow Decision = "allow"
	Deny  Decision = "deny"
)

// Values lists the answers.
func (Decision) Values() []string { return []string{"allow", "deny"} }

// Scope says how far a remembered answer reaches.
type Scope string

// A project is a repository with all its worktrees.
const (
	ScopeSession Scope = "session"
	ScopeProject Scope = "project"
)

// Values lists the scopes.
func (Scope) Values() []string { return []string{"session", "project"} }

// Who answered, when no client did: ByPolicy under approvals: deny, ByHarness
// when the turn ended first.
const (
	ByPolicy  = "policy"
	ByHarness = "harness"
)

// ApprovalRequested is the data of approval.requested.
type ApprovalRequested struct {
	ApprovalID     string           `json:"approval_id"`
	CallID         string           `json:"call_id"`
	Tool           string           `json:"tool"`
	Input          json.RawMessage  `json:"input"`
	Reason         string           `json:"reason" doc:"Why the call needs approval, with the rule and its file, or the mode."`
	Preview        string           `json:"preview,omitempty" doc:"The change as a unified diff."`
	SuggestedRules []string         `json:"suggested_rules" doc:"What remember would save: the narrowest rules that match the call. Empty if no rule can allow it."`
	BroaderRules   []string         `json:"broader_rules,omitempty" doc:"Rules that would allow the call and its like, such as Bash(go test:*). Absent where none is sensible."`
	Modes          []PermissionMode `json:"modes,omitempty" doc:"The modes that an answer may switch the session to."`
	Host           string           `json:"host,omitempty" doc:"Set if the call's command is running in the sandbox, and waits to connect to this host:port."`
	SubagentID     string           `json:"subagent_id,omitempty" doc:"The session that asks, if it is one below this. call_id is then one of its calls."`
}

// ApprovalResolved is the data of approval.resolved.
type ApprovalResolved struct {
	ApprovalID string          `json:"approval_id"`
	Decision   Decision        `json:"decision"`
	By         string          `json:"by" doc:"The client's name from initialize; policy under approvals: deny; harness if the turn ended first; or the mode or rule that has come to allow the call."`
	Reason     string          `json:"reason,omitempty"`
	Remember   Scope           `json:"remember,omitempty"`
	Rules      []string        `json:"rules,omitempty" doc:"What was remembered, as allow or deny rules by the decision."`
	Input      json.RawMessage `json:"input,omitempty" doc:"The input that the answer has put in place of the call's own."`
}

// PendingApproval is an approval that nobody has answered.
type PendingApproval struct {
	SessionID string `json:"session_id"`
	ApprovalRequested
}

// ApprovalFilter are the parameters of approval/list.
type ApprovalFilter struct {
	SessionID string `json:"session_id,omitempty" doc:"With its subagents. Default: every session."`
}

// Pending is what waits for a person.
type Pending struct {
	Approvals []PendingApproval `json:"approvals"`
	Questions []PendingQuestion `json:"questions"`
	Actions   []PendingAction   `json:"actions,omitempty"`
}

// Plus returns p with what q holds.
func (p Pending) Plus(q Pending) Pending {
	return Pending{
		Approvals: append(slices.Clip(p.Approvals), q.Approvals...),
		Questions: append(slices.Clip(p.Questions), q.Questions...),
		Actions:   append(slices.Clip(p.Actions), q.Actions...),
	}
}

// ApprovalAnswerParams are the parameters of approval/answer.
type ApprovalAnswerParams struct {
	ApprovalID string          `json:"approval_id" doc:"An id, or a unique prefix of a pending one."`
	Decision   Decision        `json:"decision"`
	Reason     string          `json:"reason,omitempty" doc:"Shown to the model with a denial."`
	Remember   Scope           `json:"remember,omitempty" doc:"Save the suggested rules, so that the same call is decided alike next time."`
	Rules      []string        `json:"rules,omitempty" doc:"With remember, the rules to save in place of the suggested ones."`
	Input      json.RawMessage `json:"input,omitempty" doc:"With allow, the input that the call runs with in place of its own. Deny rules judge the changed call again."`
	Mode       PermissionMode  `json:"mode,omitempty" doc:"With allow, one of the approval's modes, in which the session goes on."`
}

// Question is one thing that the model asks the user.
type Question struct {
	Question    string   `json:"question"`
	Header      string   `json:"header,omitempty"`
	MultiSelect bool     `json:"multi_select,omitempty"`
	Options     []Option `json:"options,omitempty" doc:"Suggestions; any text is a valid answer."`
}

// Option is a suggested answer.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// QuestionAsked is the data of question.asked.
type QuestionAsked struct {
	QuestionID string     `json:"question_id"`
	CallID     string     `json:"call_id"`
	Questions  []Question `json:"questions"`
	SubagentID string     `json:"subagent_id,omitempty" doc:"As in approval.requested."`
}

// QuestionAnswered is the data of question.answered.
type QuestionAnswered struct {
	QuestionID string   `json:"question_id"`
	Answers    []string `json:"answers,omitempty" doc:"Absent if it was dismissed."`
	By         string   `json:"by" doc:"As in approval.resolved."`
}

// PendingQuestion is a question that nobody has answered.
type PendingQuestion struct {
	SessionID string `json:"session_id"`
	QuestionAsked
}

// QuestionAnswerParams are the parameters of question/answer.
type QuestionAnswerParams struct {
	QuestionID string   `json:"question_id" doc:"An id, or a unique prefix of a pending one."`
	Answers    []string `json:"answers,omitempty" doc:"One for each question, in order. None dismisses them."`
}

func (ApprovalRequested) EventType() string { return "approval.requested" }
func (ApprovalResolved) EventType() string  { return "approval.resolved" }
func (QuestionAsked) EventType() string     { return "question.asked" }
func (QuestionAnswered) EventType() string  { return "question.answered" }
