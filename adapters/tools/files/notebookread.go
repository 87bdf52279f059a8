package files

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/adapters/tools/files/notebook"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// maxPictures ends a page of a notebook early.
	maxPictures = 8
	// pictureNoteRoom is kept free for each picture, to say why it cannot be shown.
	pictureNoteRoom = 160
)

func isNotebook(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// asNotebook parses a file that is named like a notebook. If that fails, it returns a note
// for the model instead. whole says that content is all of the file.
func asNotebook(path string, content []byte, whole bool) (n *notebook.Notebook, note string) {
	const asText = "[This is the file's text, since it cannot be shown as cells: %v.]\n"
	switch {
	case !isNotebook(path):
		return nil, ""
	case !whole:
		return nil, fmt.Sprintf(asText, "it is over 16 MiB")
	}
	n, err := notebook.Parse(content)
	if err != nil {
		return nil, fmt.Sprintf(asText, err)
	}
	return n, ""
}

// showNotebook returns a page of the cells, with the images on it, and the lines that it leaves out.
func showNotebook(ctx context.Context, n *notebook.Notebook, p page) (tool.Result, []api.LineRange, error) {
	view := n.View()
	pictures := slices.DeleteFunc(view.Pictures, func(each notebook.Picture) bool { return each.Line < p.first })
	if len(pictures) > maxPictures {
		if lines := pictures[maxPictures].Line - p.first; p.maxLines == 0 || lines < p.maxLines {
			p.maxLines = lines
		}
	}
	p.maxBytes -= min(len(pictures), maxPictures) * pictureNoteRoom
	total := countLines(view.Text)
	if p.first > total {
		return tool.Result{}, nil, fmt.Errorf("offset %d is past the end; shown as cells, it has %s", p.first, plural(total, "line"))
	}
	shown, last, cut := p.render(skipLines(view.Text, p.first-1), total)
	result := tool.Result{Text: shown}
	for _, each := range pictures {
		if each.Line > last || ctx.Err() != nil {
			break
		}
		image, err := fitPicture(each)
		if err != nil {
			note := fmt.Sprintf("\n[The image at line %d cannot be shown: %.100s]", each.Line, err)
			result.Text = strings.TrimSuffix(result.Text, "\n") + note
			continue
		}
		result.Images = append(result.Images, image)
	}
	return result, p.unseenLines(last, cut, total), ctx.Err()
}

func fitPicture(p notebook.Picture) (tool.Image, error) {
	data, err := p.Data()
	if err != nil {
		return tool.Image{}, err
	}
	return images.Fit(data)
}

// checkStillNotebook refuses a change of text that would break a notebook. Read shows
// a notebook as cells, so a model may mistake that view for the file's text.
func checkStillNotebook(path string, current, next []byte) error {
	if !isNotebook(path) {
		return nil
	}
	_, broken := notebook.Parse(next)
	if broken == nil {
		return nil
	}
	if _, err := notebook.Parse(current); err != nil {
		return nil // a repair may take several steps
	}
	return fmt.Errorf("%s is stored as JSON and would no longer be a notebook (%w), so nothing was written; "+
		"use NotebookEdit to change a cell", path, broken)
}
