package tui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// composer is the field in which the user writes a prompt. Its text is called the draft.
type composer struct {
	ui.Editor
	completions ui.Menu
	// pastes maps each character that stands for a long paste to the paste.
	pastes map[string]string
	// ignoredImages holds the paths that pasted text, and not the user, has mentioned with @.
	ignoredImages map[string]bool
	// attached caches the images of the draft, as of the text attachedFor.
	attached    []image
	attachedFor string

	history promptHistory
}

// A draft is a prompt as it was taken from the composer.
type draft struct {
	text          string
	ignoredImages map[string]bool
}

// quotedDraft makes a draft of text that quotes files, in which an @ is not meant to attach anything.
func quotedDraft(text string) draft {
	d := draft{text: text, ignoredImages: map[string]bool{}}
	for _, path := range mentionedImages(text) {
		d.ignoredImages[path] = true
	}
	return d
}

// insertCollapsed inserts text. A long text becomes a single character, which is shown as a label.
func (c *composer) insertCollapsed(text string) {
	const maxLines, maxBytes = 10, 2000
	const firstPrivateRune = 0x10F000
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if lines <= maxLines && len(text) <= maxBytes {
		c.Insert(text)
		return
	}
	if c.pastes == nil {
		c.pastes = map[string]string{}
		c.Labels = map[string]string{}
	}
	mark := string(rune(firstPrivateRune + len(c.pastes)))
	c.pastes[mark] = text
	c.Labels[mark] = fmt.Sprintf("[paste %d: %s, ctrl+x expands]", len(c.pastes), ui.Plural(lines, "line"))
	c.Insert(mark)
}

// expanded returns the draft with its long pastes written out.
func (c *composer) expanded() string {
	var pairs []string
	for mark, text := range c.pastes {
		pairs = append(pairs, mark, text)
	}
	return strings.NewReplacer(pairs...).Replace(c.Text)
}

// take empties the composer, and keeps the draft in the history.
func (c *composer) take() draft {
	taken := draft{text: c.expanded(), ignoredImages: c.ignoredImages}
	c.history.remember(taken.text)
	*c = composer{history: promptHistory{prompts: c.history.prompts}}
	return taken
}

// giveBack puts a draft that was not sent before whatever has been typed since.
func (c *composer) giveBack(d draft) {
	if c.Text != "" && d.text != "" {
		d.text += "\n"
	}
	c.Cursor = 0
	c.insertCollapsed(d.text)
	c.Cursor = len(c.Text)
	for path := range d.ignoredImages {
		c.ignoreImage(path)
	}
}

// lines draws the draft in at most so many rows, and returns the cursor's place among them.
func (c *composer) lines(style *paint.Style, width, maxRows int, placeholder string) ([]string, *tea.Cursor) {
	rows, x, y := c.Layout(max(width-2, 1), maxRows)
	if c.Text == "" {
		rows = []string{style.Paint(paint.Subtle, placeholder)}
	}
	return ui.MarkAsPrompt(style, rows), tea.NewCursor(x+2, y)
}

// editExternally hands the draft to the user's editor. If that fails, the draft stays.
func (c *composer) editExternally(showError func(error)) tea.Cmd {
	path, err := writeTempFile(c.expanded())
	if err != nil {
		showError(err)
		return nil
	}
	return tea.ExecProcess(EditorCommand(path), func(err error) tea.Msg {
		defer os.Remove(path)
		var edited []byte
		if err == nil {
			edited, err = os.ReadFile(path)
		}
		return ui.Callback(func() tea.Cmd {
			if err != nil {
				showError(fmt.Errorf("the editor %s failed: %w", editorProgram(), err))
				return nil
			}
			text := strings.TrimPrefix(ui.CleanText(string(edited)), "\ufeff")
			c.Set(strings.TrimSuffix(text, "\n"))
			return nil
		})
	})
}

func writeTempFile(text string) (path string, err error) {
	file, err := os.CreateTemp("", "luc-prompt-*.md")
	if err != nil {
		return "", err
	}
	_, writeErr := file.WriteString(text)
	if err := errors.Join(writeErr, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

func editorProgram() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi") }

// EditorCommand returns the command that opens a file in $VISUAL or $EDITOR. It runs
// through a shell, since those variables may hold arguments.
func EditorCommand(path string) *exec.Cmd {
	return exec.Command("/bin/sh", "-c", editorProgram()+` "$1"`, "sh", path)
}
