// Package paint turns untrusted text into styled terminal lines. The only escape
// sequences in its output are SGR (colours and attributes), and each line closes its own.
//
// Goldmark parses the Markdown inside a block, and Chroma's lexers highlight code. The
// blocks themselves are found here, a line at a time, for two reasons. Goldmark reports
// a block only as a whole, so a long list or piece of code would not reach the scrollback
// until it ended. And it is strict where models are sloppy: it drops the surplus cells of
// a table's row, ends a list item's code at a line without indentation, and does not nest
// a bullet that is two columns under a number.
package paint

import (
	"cmp"
	"image/color"
	"strings"
	"sync"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/parser"
)

// A Role is what a colour of the theme is for.
type Role string

// The roles, named as in a theme.
const (
	Text    Role = "text"
	Muted   Role = "muted"
	Subtle  Role = "subtle"
	Accent  Role = "accent"
	Success Role = "success"
	Warn    Role = "warn"
	Error   Role = "error_text"
	Line    Role = "line"

	blue Role = "blue"
	cyan Role = "cyan"
)

// attrs is a set of text attributes.
type attrs uint8

const (
	bold attrs = 1 << iota
	faint
	italic
	underline
	reverse
	strikethrough

	// attrCodes holds the SGR parameter of each attribute, in the order above.
	attrCodes = "123479"
)

const reset = "\x1b[m"

// A format is how a piece of text is drawn. The zero format is ordinary text.
type format struct {
	role  Role
	attrs attrs
	// fill is the role of the background.
	fill Role
	// sequence, if set, stands for all the other fields. It is for text that was painted before.
	sequence string
}

func (f format) with(more attrs) format {
	f.attrs |= more
	return f
}

// A Style is a theme made ready for one terminal. It is safe for concurrent use.
type Style struct {
	// colors holds the SGR parameters of each role.
	colors map[Role]string
	// plain is set when the output is not a terminal.
	plain bool
	// undecorated is set when code gets no syntax colour, and diffs no marked words.
	undecorated  bool
	lexers       lexerCache
	inlineParser func() parser.Parser
}

// A defaultColor is what a role looks like when the theme does not say.
type defaultColor struct {
	role        Role
	light, dark string
	basic       ansi.BasicColor
}

func defaultColors() []defaultColor {
	return []defaultColor{
		{Muted, "#656d76", "#8b949e", ansi.BrightBlack},
		{Subtle, "#8c959f", "#6e7681", ansi.BrightBlack},
		{Line, "#afb8c1", "#484f58", ansi.BrightBlack},
		{Accent, "#0969da", "#58a6ff", ansi.Blue},
		{Success, "#1a7f37", "#3fb950", ansi.Green},
		{Warn, "#9a6700", "#d29922", ansi.Yellow},
		{Error, "#cf222e", "#f85149", ansi.Red},
		{blue, "#0969da", "#58a6ff", ansi.Blue},
		{cyan, "#0e7070", "#39d2c0", ansi.Cyan},
	}
}

// NewStyle takes "#rrggbb" colours by role, with defaults for a dark or a light
// background. Text always keeps the terminal's own colour, since the background does.
func NewStyle(theme map[string]string, dark bool, profile colorprofile.Profile) *Style {
	s := &Style{
		colors:       map[Role]string{},
		plain:        profile == colorprofile.NoTTY,
		lexers:       lexerCache{maxBudget: maxLexerBudget},
		inlineParser: sync.OnceValue(newInlineParser),
	}
	for _, defaults := range defaultColors() {
		chosen := profile.Convert(chooseColor(theme, defaults, dark, profile))
		if chosen != nil {
			s.colors[defaults.role] = ansi.Style{}.ForegroundColor(chosen)[0]
		} else if defaults.basic == ansi.BrightBlack {
			s.colors[defaults.role] = "2" // Without colours, faint text stands in for grey.
		}
	}
	s.setDiffColors(theme, dark, profile)
	return s
}

// Undecorated returns a style that lays text out exactly as this one does, but is quicker,
// since it leaves out syntax colour and the marks on changed words.
func (s *Style) Undecorated() *Style {
	return &Style{colors: s.colors, plain: s.plain, undecorated: true, inlineParser: s.inlineParser}
}

func chooseColor(theme map[string]string, defaults defaultColor, dark bool, profile colorprofile.Profile) color.Color {
	// A terminal with 16 colours ignores the theme: the nearest of them can be the
	// background, or the same for success and error.
	if profile == colorprofile.ANSI {
		if dark && defaults.basic == ansi.Blue {
			return ansi.BrightBlue
		}
		return defaults.basic
	}
	fallback := defaults.light
	if dark {
		fallback = defaults.dark
	}
	chosen := cmp.Or(ansi.XParseColor(theme[string(defaults.role)]), ansi.XParseColor(fallback))
	if profile == colorprofile.ANSI256 {
		return keepGrey(chosen)
	}
	return chosen
}

// keepGrey makes a slightly tinted grey a pure one. Among 256 colours, it would else become a purple or a teal.
func keepGrey(c color.Color) color.Color {
	const maxTint = 0x2000
	r, g, b, _ := c.RGBA()
	if max(r, g, b)-min(r, g, b) > maxTint {
		return c
	}
	// The 24 greys start at number 232, and their levels are 8, 18, 28 and so on.
	level := int(r+g+b) / 3 >> 8
	return ansi.IndexedColor(232 + min(max(level-3, 0)/10, 23))
}

// Paint colours text that is safe already, line by line.
func (s *Style) Paint(role Role, text string) string { return s.drawLines(format{role: role}, text) }

// Bold makes text that is safe already bold, line by line.
func (s *Style) Bold(text string) string { return s.drawLines(format{attrs: bold}, text) }

// Reverse swaps the colours of text that is safe already, line by line.
func (s *Style) Reverse(text string) string { return s.drawLines(format{attrs: reverse}, text) }

// drawLines starts the format again after each part that is painted already, so that calls nest.
func (s *Style) drawLines(f format, text string) string {
	start := s.startSequence(f)
	if start == "" {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = start + strings.ReplaceAll(strings.TrimSuffix(line, reset), reset, reset+start) + reset
		}
	}
	return strings.Join(lines, "\n")
}

// draw returns one line with its escape sequences. Neighbours of one format share a sequence.
func (s *Style) draw(line spans) string {
	var out strings.Builder
	for len(line) > 0 {
		current := line[0].format
		start := s.startSequence(current)
		out.WriteString(start)
		for len(line) > 0 && line[0].format == current {
			out.WriteString(line[0].text)
			line = line[1:]
		}
		if start != "" {
			out.WriteString(reset)
		}
	}
	return out.String()
}

// startSequence returns the escape sequence that starts a format, or "" if it needs none.
func (s *Style) startSequence(f format) string {
	if s.plain || f == (format{}) {
		return ""
	}
	if f.sequence != "" {
		return f.sequence
	}
	params := make([]string, 0, len(attrCodes)+2)
	for i := range len(attrCodes) {
		if f.attrs&(1<<i) != 0 {
			params = append(params, attrCodes[i:i+1])
		}
	}
	for _, role := range []Role{f.role, f.fill} {
		if s.colors[role] != "" {
			params = append(params, s.colors[role])
		}
	}
	if len(params) == 0 {
		return ""
	}
	return "\x1b[" + strings.Join(params, ";") + "m"
}
