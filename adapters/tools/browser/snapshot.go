package browser

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// partBytes bounds what one result shows of a page.
	partBytes = 16 << 10
	// margin is dropped where page.js stopped reading, which may be inside a secret.
	margin = 4 << 10
)

// snapshot is a page as page.js has read it.
type snapshot struct {
	URL, Title string
	Pieces     []piece
	NextRef    int
	Cut        bool
}

// piece is a run of text or, with a Kind, an element.
type piece struct {
	Text                        string
	Kind, ID, Name, Href, Value string
	Ref                         int
	Options, Flags              []string
}

// describe returns a part of the page, counted from 1. The caller holds mu.
func (b *browser) describe(ctx context.Context, t *tab, part int) (string, error) {
	s, err := read[snapshot](ctx, t, "snapshot", b.nextRef)
	if err != nil {
		return "", err
	}
	b.nextRef = s.NextRef // never used twice, so a stale selector cannot hit another page's element
	if hostOf(s.URL) == "" && len(s.Pieces) <= 1 || strings.HasPrefix(s.URL, "chrome-error:") {
		return "No page is open; open one with BrowserNavigate.", nil
	}
	head := "URL: " + b.secrets.show(s.URL, 500)
	if status := t.now().status; status >= 400 {
		head += fmt.Sprintf("\nStatus: %d", status)
	}
	if s.Title != "" {
		head += "\nTitle: " + b.secrets.show(s.Title, 200)
	}
	parts := split(s.body(b.secrets))
	if part < 1 || part > len(parts) {
		return "", fmt.Errorf("part must be from 1 to %d", len(parts))
	}
	text := head + "\n\n" + parts[part-1]
	if part < len(parts) {
		text += fmt.Sprintf("\n\n(Part %d of %d. BrowserSnapshot with part %d shows the next.)", part, len(parts), part+1)
	}
	return text, nil
}

func (s snapshot) body(hidden secrets) string {
	var all, body strings.Builder
	for _, p := range s.Pieces {
		all.WriteString(p.render(hidden))
	}
	text := all.String()
	if s.Cut {
		text = strings.ToValidUTF8(text[:max(0, len(text)-margin)], "") + "\n(The rest of the page is too long to read.)"
	}
	for line := range strings.Lines(text) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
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
			words = append(words, fmt.Sprintf(format, hidden.show(text, limit)))
		}
	}
	add("%q", p.Name, 300)
	add("%s", p.Href, 100)
	add("value=%q", p.Value, 1000)
	add("options=%q", strings.Join(p.Options, "|"), 500)
	return "[" + strings.Join(append(words, p.Flags...), " ") + "]"
}

// split cuts a text into parts, between lines where it can.
func split(text string) (parts []string) {
	for len(text) > partBytes {
		end := strings.LastIndexByte(text[:partBytes], '\n')
		if end < partBytes/2 {
			end = strings.LastIndexByte(text[:partBytes], '[')
		}
		if end < partBytes/2 {
			for end = partBytes; !utf8.RuneStart(text[end]); {
				end--
			}
		}
		parts, text = append(parts, text[:end]), strings.TrimPrefix(text[end:], "\n")
	}
	return append(parts, text)
}
