package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// image is a file that a prompt names with @, and that is sent along with it.
type image struct {
	path string
	size int64
}

func isImage(path string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path)))
}

// isShell reports whether a draft is a command line, in which a path is only a path.
func isShell(draft string) bool {
	draft = strings.TrimSpace(draft)
	return strings.HasPrefix(draft, "!") || strings.HasPrefix(draft, "/shell") || strings.HasPrefix(draft, "/terminal")
}

// paste takes a paste from the terminal. If it is only paths, as from dropped files, its
// images become mentions. Any other paste attaches nothing.
func (c *composer) paste(text string) {
	paths := droppedPaths(text)
	if isShell(c.Text) || !slices.ContainsFunc(paths, isImage) {
		for _, path := range mentionedImages(text) {
			c.ignoreImage(path)
		}
		c.insertCollapsed(text)
		return
	}
	if c.WordBeforeCursor() != "" {
		c.Insert(" ")
	}
	for _, path := range paths {
		delete(c.ignoredImages, path)
		if isImage(path) {
			c.Insert(mentionOf(path) + " ")
		} else {
			c.Insert(escapePath(path) + " ")
		}
	}
}

func (c *composer) ignoreImage(path string) {
	if c.ignoredImages == nil {
		c.ignoredImages = map[string]bool{}
	}
	c.ignoredImages[path] = true
}

// updateAttached brings the list of the draft's images up to date.
func (c *composer) updateAttached(dir string) {
	if c.Text != c.attachedFor {
		c.attached = findImages(c.expanded(), dir, c.ignoredImages)
		c.attachedFor = c.Text
	}
}

// attachmentLines shows what the draft would send along, in at most so many rows.
func (c *composer) attachmentLines(style *paint.Style, rows int) []string {
	var lines []string
	for i, image := range ui.FirstN(c.attached, rows) {
		text := fmt.Sprintf("attaches %s (%d KiB)", render.Line(filepath.Base(image.path), 100), (image.size+1023)/1024)
		if i == rows-1 && len(c.attached) > rows {
			text = "attaches " + ui.Plural(len(c.attached)-i, "image")
		}
		lines = append(lines, "  "+style.Paint(paint.Accent, text))
	}
	return lines
}

// findImages returns the images that a prompt mentions, except the ignored paths.
// A prompt of nothing but paths counts as a drop, which some terminals send as keys.
func findImages(prompt, dir string, ignored map[string]bool) (found []image) {
	if isShell(prompt) {
		return nil
	}
	seen := map[string]bool{}
	for _, mentioned := range append(mentionedImages(prompt), droppedPaths(prompt)...) {
		if ignored[mentioned] || !isImage(mentioned) {
			continue
		}
		path := expandHome(mentioned)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && !seen[path] { // A missing file may be one that the model is to make.
			seen[path] = true
			found = append(found, image{path: path, size: info.Size()})
		}
	}
	return found
}

// readImages returns attachments. Unless the daemon is remote, each names its file, so
// that the daemon can apply its rules for reading files.
func readImages(images []image, remote bool) (attachments []api.Attachment, err error) {
	const maxBytes = 20 << 20
	for _, image := range images {
		if image.size > maxBytes {
			return nil, fmt.Errorf("%s is over the limit of 20 MiB for an attachment", image.path)
		}
		attachment := api.Attachment{Name: image.path}
		if !remote {
			attachment.Path = image.path
		}
		attachment.Data, err = os.ReadFile(image.path)
		if err != nil {
			return nil, err
		}
		if len(attachment.Data) == 0 {
			return nil, fmt.Errorf("%s is empty, so it cannot be attached", image.path)
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}
