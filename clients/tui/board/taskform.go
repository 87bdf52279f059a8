package board

import (
	"cmp"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// taskForm starts a new task. The mode stays for the next one.
type taskForm struct {
	panels  *panels
	options Options
	// started is told of the first session of a task that the user has waited for.
	started func(api.Session)

	prompt ui.Editor
	// mode is an index into taskModes.
	mode  int
	tries int
}

// maxTries is the most that the form offers. `luc start` takes more.
const maxTries = 8

func taskModes() []ui.MenuItem {
	return append([]ui.MenuItem{{Note: "the setting permission.mode"}}, ui.ModeItems()...)
}

func (f *taskForm) lines(style *paint.Style, _ int) []string {
	mode := taskModes()[f.mode]
	label := func(text string) string { return style.Paint(paint.Muted, text) }
	tries := fmt.Sprint(f.tries)
	if f.tries > 1 {
		tries += label("  each in a worktree of its own")
	}
	return []string{
		label("Mode   ") + cmp.Or(mode.Value, "as usual") + "  " + style.Paint(cmp.Or(mode.NoteRole, paint.Muted), mode.Note),
		label("Tries  ") + tries,
	}
}

func (f *taskForm) open() {
	f.panels.show(api.Session{}, &ui.Dialog{
		Title:     "Start a task in a new worktree",
		Body:      f.lines,
		Field:     &f.prompt,
		Hint:      "enter starts · shift+tab mode · tab tries · ctrl+j new line · esc back",
		OnAnswer:  func(_ []string, prompt string) tea.Cmd { return f.start(prompt) },
		OnDismiss: ui.DoNothing,
	})
	f.panels.open.keys = map[string]func(){
		"shift+tab": func() {
			f.mode = (f.mode + 1) % len(taskModes())
			f.open()
		},
		"tab": func() {
			f.tries = f.tries%maxTries + 1
			f.open()
		},
	}
}

func (f *taskForm) start(prompt string) tea.Cmd {
	if prompt == "" {
		return nil
	}
	params := api.StartSessionParams{Prompt: prompt, Cwd: f.options.Dir, Group: f.options.Group, Tries: f.tries}
	params.PermissionMode = api.PermissionMode(taskModes()[f.mode].Value)
	return await(f.panels, api.Session{}, "Starting…", api.SessionStart, params, f.finish)
}

// finish takes the outcome of a start. After a failure the form comes back as it was.
func (f *taskForm) finish(started api.SessionPage, err error, awaited bool) tea.Cmd {
	if err != nil || len(started.Sessions) == 0 {
		if awaited {
			f.open()
		}
		return nil
	}
	f.prompt = ui.Editor{}
	f.tries = 1
	first := started.Sessions[0]
	text := "Started " + nameOf(first)
	if len(started.Sessions) > 1 {
		text += fmt.Sprintf(" and %d more", len(started.Sessions)-1)
	}
	f.panels.say(paint.Muted, text+".")
	if awaited {
		f.started(first)
	}
	return nil
}
