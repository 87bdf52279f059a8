package tui

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/clients/tui/paint"
)

// composer is the draft of a prompt.
type composer struct {
	editor
	menu menu
	// pastes are the long ones, by the characters that stand for them in the text.
	pastes map[string]string
	// incidental are the paths that pasted text, and not the user, has mentioned with @.
	incidental map[string]bool
	// attached caches the images of the draft, as it was when they were looked for.
	attached    []image
	attachedFor string
	// history ends with the newest; back is how far the user has gone into it,
	// and draft what they left.
	history []string
	back    int
	draft   string
}

func clean(paste string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(paste, "\ufffd"))
}

func (c *composer) paste(text string) {
	const mostLines, mostBytes = 10, 2000
	if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; lines > mostLines || len(text) > mostBytes {
		if c.pastes == nil {
			c.pastes, c.labels = map[string]string{}, map[string]string{}
		}
		const privateUse = 0x10F000
		mark := string(rune(privateUse + len(c.pastes)))
		c.pastes[mark], c.labels[mark] = text, fmt.Sprintf("[paste %d: %s, ctrl+x expands]", len(c.pastes)+1, plural(lines, "line"))
		text = mark
	}
	c.insert(text)
}

// whole returns the draft with its pastes.
func (c *composer) whole() string {
	var pairs []string
	for mark, text := range c.pastes {
		pairs = append(pairs, mark, text)
	}
	return strings.NewReplacer(pairs...).Replace(c.text)
}

// take empties the draft, and keeps it in the history.
func (c *composer) take() string {
	text := c.whole()
	c.remember(text)
	*c = composer{history: c.history}
	return text
}

// giveBack puts a prompt that was not sent before whatever has been typed since.
func (c *composer) giveBack(text string, incidental map[string]bool) {
	c.at = 0
	if c.text != "" {
		text += "\n"
	}
	c.paste(text)
	c.at = len(c.text)
	for path := range incidental {
		c.ignore(path)
	}
}

func (c *composer) remember(text string) {
	const most = 500
	if strings.TrimSpace(text) != "" {
		c.history = append(tail(slices.DeleteFunc(c.history, func(old string) bool { return old == text }), most), text)
	}
}

// recall goes back in the history, or with -1 forward.
func (c *composer) recall(by int) {
	if c.back == 0 {
		c.draft = c.text
	}
	if c.back = min(max(c.back+by, 0), len(c.history)); c.back == 0 {
		c.set(c.draft)
	} else {
		c.set(c.history[len(c.history)-c.back])
	}
}

func (c *composer) lines(style *paint.Style, width, most int, placeholder string) ([]string, *tea.Cursor) {
	rows, x, y := c.layout(max(width-2, 1), most)
	if c.text == "" {
		rows = []string{style.Paint(paint.Subtle, placeholder)}
	}
	return marked(style, rows), tea.NewCursor(x+2, y)
}

// editOutside hands the draft to the user's editor. If that fails, the draft stays.
func (m *model) editOutside() tea.Cmd {
	file, err := os.CreateTemp("", "luc-prompt-*.md")
	if err != nil {
		m.complain(err)
		return nil
	}
	_, err = file.WriteString(m.composer.whole())
	if err = cmp.Or(err, file.Close()); err != nil {
		m.complain(cmp.Or(err, os.Remove(file.Name())))
		return nil
	}
	program := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	return tea.ExecProcess(exec.Command("/bin/sh", "-c", program+` "$1"`, "sh", file.Name()), func(failed error) tea.Msg {
		defer os.Remove(file.Name())
		text, err := os.ReadFile(file.Name())
		return step(func(m *model) tea.Cmd {
			if err = cmp.Or(failed, err); err != nil {
				m.complain(fmt.Errorf("the editor %s failed: %w", program, err))
			} else {
				m.composer.set(strings.TrimSuffix(strings.TrimPrefix(clean(string(text)), "\ufeff"), "\n"))
			}
			return nil
		})
	})
}
