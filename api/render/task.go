package render

import (
	"fmt"

	"github.com/luc-harness/luc/api"
)

// Task describes one in a line.
func Task(t api.Task) string {
	line := fmt.Sprintf("%s [%s] %s", t.ID, t.Status, Line(t.Description, 100))
	for _, fact := range [][2]string{{"name", t.Name}, {"type", t.AgentType}, {"owner", t.Owner}, {"note", t.Note}} {
		if fact[1] != "" {
			line += "; " + fact[0] + ": " + Line(fact[1], 100)
		}
	}
	if t.KeepRunning && t.Running() {
		line += "; keeps running"
	}
	if t.Progress > 0 {
		line += fmt.Sprintf("; %d%%", t.Progress)
	}
	return Safe(line)
}
