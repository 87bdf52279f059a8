package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// maxSavedOutput limits how much of one call's saved output the pager loads, and maxAllSavedOutput how much of all calls'.
// Past them, a result stays as the model saw it, which names the file with the rest.
const (
	maxSavedOutput    = 8 << 20
	maxAllSavedOutput = 64 << 20
)

// A logReader reads the stored events of a session and of its subagents, each event once.
// It waits for the daemon, so it runs beside the program.
type logReader struct {
	conn      *ui.Connection
	sessionID string
	// lastSeq holds the last event that was read of the session, and of each subagent that is known.
	lastSeq map[string]uint64
	// outputBytes is how much saved output has been fetched.
	outputBytes int
}

// A storedEvent is an event with its data decoded.
type storedEvent struct {
	api.Event
	payload api.Payload
}

func newLogReader(conn *ui.Connection, sessionID string) *logReader {
	return &logReader{conn: conn, sessionID: sessionID, lastSeq: map[string]uint64{sessionID: 0}}
}

// read returns the new events of some sessions, and of the subagents that these tell of, in
// the order in which they happened. After an error it returns what it could read.
func (r *logReader) read(sessions []string) (events []storedEvent, failure error) {
	for len(sessions) > 0 {
		id := sessions[0]
		sessions = sessions[1:]
		afterSeq, known := r.lastSeq[id]
		if !known { // It is read once its parent has told of it.
			continue
		}
		stored, err := r.conn.EventsAfter(r.conn.Ctx, id, afterSeq)
		if err != nil && (id == r.sessionID || api.CodeOf(err) != api.CodeNotFound) { // An import comes without its subagents.
			failure = err
		}
		var latest time.Time
		for _, event := range stored {
			r.lastSeq[id] = event.Seq
			if event.Time.Before(latest) { // A clock that was set back must not reorder a session's own events.
				event.Time = latest
			}
			latest = event.Time
			payload, _ := event.Payload() // An event that does not decode is not shown.
			event.Data = nil
			updated, isTask := payload.(api.TaskUpdated)
			if isTask && updated.SubagentID != "" && !slices.Contains(sessions, updated.SubagentID) {
				r.addSubagent(updated.SubagentID)
				sessions = append(sessions, updated.SubagentID)
			}
			events = append(events, storedEvent{event, payload})
		}
	}
	slices.SortStableFunc(events, func(a, b storedEvent) int { return a.Time.Compare(b.Time) })
	for i, event := range slices.Backward(events) { // The newest are the last to go without.
		finished, isResult := event.payload.(api.ToolFinished)
		if isResult && savedOutput(finished) != "" {
			finished.Content = r.wholeOutput(event.SessionID, finished)
			events[i].payload = finished
		}
	}
	return events, failure
}

func (r *logReader) addSubagent(sessionID string) {
	_, known := r.lastSeq[sessionID]
	if !known {
		r.lastSeq[sessionID] = 0
	}
}

// savedOutput returns the blob that holds a call's whole output, if its result leaves some of that out.
func savedOutput(finished api.ToolFinished) string {
	if len(finished.Blobs) == 0 || !strings.Contains(finished.Content, " are left out here, ") {
		return ""
	}
	return finished.Blobs[0]
}

// wholeOutput returns the saved output of a call, or else the content of its result.
func (r *logReader) wholeOutput(sessionID string, finished api.ToolFinished) string {
	var whole strings.Builder
	params := api.OutputParams{SessionRef: api.SessionRef{SessionID: sessionID}, Blob: savedOutput(finished)}
	for whole.Len() < maxSavedOutput && r.outputBytes < maxAllSavedOutput {
		page, err := sdk.Call(r.conn.Ctx, r.conn.Client, api.SessionOutput, params)
		if err != nil {
			break
		}
		whole.WriteString(page.Text)
		r.outputBytes += len(page.Text)
		if page.NextOffset > 0 {
			params.Offset = page.NextOffset
			continue
		}
		lastLine := finished.Content[strings.LastIndexByte(strings.TrimRight(finished.Content, "\n"), '\n')+1:]
		if strings.HasSuffix(whole.String(), lastLine) { // If not, only the start of the output was saved.
			return whole.String()
		}
		break
	}
	return finished.Content
}
