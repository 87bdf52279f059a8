package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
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
	return strings.HasPrefix(draft, "!") || strings.HasPrefix(draft, "/shell")
}

// receive takes a paste from the terminal. One that is only paths, as from dropped
// files, has its images turned into mentions. Any other attaches nothing.
func (c *composer) receive(paste string) {
	paths := droppedPaths(paste)
	if isShell(c.text) || !slices.ContainsFunc(paths, isImage) {
		for _, path := range mentionedImages(paste) {
			c.ignore(path)
		}
		c.paste(paste)
		return
	}
	before := c.text[:c.at]
	if strings.TrimRightFunc(before, inWord) != before {
		c.insert(" ")
	}
	for _, path := range paths {
		delete(c.incidental, path)
		if isImage(path) {
			c.insert(mentionOf(path) + " ")
		} else {
			c.insert(escapePath(path) + " ")
		}
	}
}

func (c *composer) ignore(path string) {
	if c.incidental == nil {
		c.incidental = map[string]bool{}
	}
	c.incidental[path] = true
}

// findAttached brings the list of the draft's images up to date.
func (c *composer) findAttached(dir string) {
	if c.text != c.attachedFor {
		c.attached = findImages(c.whole(), dir, c.incidental)
		c.attachedFor = c.text
	}
}

// imageDir is where the relative path of an image starts. Images are always files
// of this machine.
func (m *model) imageDir() string {
	if m.link.remote {
		return "."
	}
	return m.session.Cwd
}

// attachmentLines shows what the draft would send along, in at most so many rows.
func (m *model) attachmentLines(rows int) (lines []string) {
	attached := m.composer.attached
	for i, image := range attached {
		if len(lines) >= rows {
			break
		}
		text := fmt.Sprintf("attaches %s (%d KiB)", render.Line(filepath.Base(image.path), 100), (image.size+1023)/1024)
		if len(lines) == rows-1 && i < len(attached)-1 {
			text = "attaches " + plural(len(attached)-i, "image")
		}
		lines = append(lines, "  "+m.style.Paint(paint.Accent, text))
	}
	return lines
}

// findImages returns the images that a prompt mentions, but for the incidental ones.
// A prompt of nothing but paths counts as a drop, which some terminals send as keys.
func findImages(prompt, dir string, incidental map[string]bool) (found []image) {
	if isShell(prompt) {
		return nil
	}
	seen := map[string]bool{}
	for _, mentioned := range append(mentionedImages(prompt), droppedPaths(prompt)...) {
		if incidental[mentioned] || !isImage(mentioned) {
			continue
		}
		path := expandHome(mentioned)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && !seen[path] { // else it may be one to be made
			seen[path] = true
			found = append(found, image{path: path, size: info.Size()})
		}
	}
	return found
}

// readImages returns attachments. Unless the daemon is remote they name their files,
// so that it can hold them to its rules.
func readImages(images []image, remote bool) (attachments []api.Attachment, err error) {
	const most = 20 << 20
	for _, image := range images {
		if image.size > most {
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
