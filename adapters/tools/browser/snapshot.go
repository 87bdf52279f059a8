package browser

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api/render"
)

const (
	// partBytes bounds what one result shows of a page.
	partBytes = 16 << 10
	// margin is how many bytes are dropped where page.js stopped reading, since it may have stopped inside a secret.
	margin = 4 << 10
)

// snapshot is a page as page.js has read it.
type snapshot struct {
	URL, Title string
	Pieces     []piece
	NextRef    int
	// Cut says that page.js stopped before the end of the page.
	Cut bool
}

// piece is a run of text or, with a Kind, an element.
type piece struct {
	Text                        string
	Kind, ID, Name, Href, Value string
	Ref                         int
	Options, Flags              []string
}

// describePage returns one part of the page as text. Parts count from 1. The caller holds mu.
func (b *browser) describePage(ctx context.Context, t *tab, part int) (string, error) {
	s, err := readPage[snapshot](ctx, t, "snapshot", b.nextRef)
	if err != nil {
		return "", err
	}
	b.nextRef = s.NextRef // No number is used twice, so a stale selector cannot hit another page's element.
	isBlank := hostOf(s.URL) == "" && len(s.Pieces) <= 1
	if isBlank || strings.HasPrefix(s.URL, "chrome-error:") {
		return "No page is open; open one with BrowserNavigate.", nil
	}
	head := "URL: " + b.secrets.oneLine(s.URL, 500)
	if status := t.current().status; status >= 400 {
		head += fmt.Sprintf("\nStatus: %d", status)
	}
	if s.Title != "" {
		head += "\nTitle: " + b.secrets.oneLine(s.Title, 200)
	}
	parts := splitIntoParts(s.body(b.secrets))
	if part < 1 || part > len(parts) {
		return "", fmt.Errorf("part must be from 1 to %d", len(parts))
	}
	text := head + "\n\n" + parts[part-1]
	if part < len(parts) {
		text += fmt.Sprintf("\n\n(Part %d of %d. BrowserSnapshot with part %d shows the next.)", part, len(parts), part+1)
	}
	return text, nil
}

// body returns the page's text and elements, without blank lines and without the secrets.
func (s snapshot) body(hidden secrets) string {
	var all, body strings.Builder
	for _, p := range s.Pieces {
		all.WriteString(p.render(hidden))
	}
	text := all.String()
	if s.Cut {
		text = render.Prefix(text, max(0, len(text)-margin)) + "\n(The rest of the page is too long to read.)"
	}
	for line := range strings.Lines(text) {
		line = strings.Join(strings.Fields(line), " ")
		if line != "" {
			body.WriteString(line + "\n")
		}
	}
	return cmp.Or(strings.TrimSuffix(body.String(), "\n"), "(The page shows no text.)")
}

func (p piece) render(hidden secrets) string {
	if p.Kind == "" {
		return hidden.redact(p.Text)
	}
	words := []string{p.Kind}
	if p.ID != "" && hidden.find(p.ID) == nil {
		words = append(words, "#"+p.ID)
	} else if p.Ref > 0 {
		words = append(words, fmt.Sprintf("@%d", p.Ref))
	}
	add := func(format, text string, limit int) {
		if text != "" {
			words = append(words, fmt.Sprintf(format, hidden.oneLine(text, limit)))
		}
	}
	add("%q", p.Name, 300)
	add("%s", p.Href, 100)
	add("value=%q", p.Value, 1000)
	add("options=%q", strings.Join(p.Options, "|"), 500)
	return "[" + strings.Join(append(words, p.Flags...), " ") + "]"
}

// splitIntoParts cuts a text into parts: between lines where it can, or else before an element.
func splitIntoParts(text string) []string {
	var parts []string
	for len(text) > partBytes {
		end := strings.LastIndexByte(text[:partBytes], '\n')
		if end < partBytes/2 {
			end = strings.LastIndexByte(text[:partBytes], '[')
		}
		if end < partBytes/2 {
			end = len(render.Prefix(text, partBytes))
		}
		parts = append(parts, text[:end])
		text = strings.TrimPrefix(text[end:], "\n")
	}
	return append(parts, text)
}
