package e2e

import (
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestAFailedTurnsRecordHasItsSessionReasonAndUsage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("true")), refusal(401, "wrong key"))
	records := lines(w.luc(1, "-p", "--output-format", "json", "go").Stdout)
	same(t, "records", field(records, "[session_id,stop_reason,result,usage.input_tokens]"), "["+w.json("sessions", "list").Get("0.id").Raw+`,"provider","",100]`)
}

func TestASubagentsUnansweredQuestionIsInTheRecord(t *testing.T) {
	ask := scripted.Tool("AskUserQuestion", obj{"questions": []obj{{"question": "Which?"}}})
	w := castWorld(t, cast{"go": {calls(agent("sub", nil))}, "sub": {calls(ask)}})
	record := lines(w.luc(4, "-p", "--output-format", "json", "go").Stdout)[0]
	same(t, "denials", field(record.Get("permission_denials").Array(), "tool_name"), "AskUserQuestion")
}
