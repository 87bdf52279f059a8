package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type readInput struct {
	FilePath string `json:"file_path" jsonschema:"Absolute, or relative to the working directory"`
	Offset   int    `json:"offset,omitempty" jsonschema:"First line, from 1"`
	Limit    int    `json:"limit,omitempty" jsonschema:"Most lines to return"`
}

func readTool() tool.Tool {
	return tool.New(api.ToolSpec{
		Name: "Read",
		Description: "Reads a text file, or shows an image (PNG, JPEG, GIF, WebP) or the cells of a notebook. " +
			"Each line comes as NUMBER→text; the number and arrow are not in the file. " +
			"A long file comes in pages that say how to continue.",
	}, prepareRead)
}

func prepareRead(env *tool.Env, in readInput) (tool.Call, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return tool.Call{}, errors.New("offset and limit cannot be negative; lines count from 1")
	}
	path, err := locate(env, in.FilePath)
	if err != nil {
		return tool.Call{}, err
	}
	p := page{first: max(in.Offset, 1), maxLines: in.Limit, maxBytes: env.OutputLimit}
	return tool.Call{
		Effects: tool.Effects{Reads: []string{path}},
		Memory:  readMemory(path),
		Run:     func(ctx context.Context, _ io.Writer) (tool.Result, error) { return read(ctx, path, p) },
	}, nil
}

func read(ctx context.Context, path string, p page) (tool.Result, error) {
	file, info, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, fmt.Errorf("%s does not exist", path)
	}
	if err != nil {
		return tool.Result{}, err
	}
	defer file.Close()

	// A file that is small enough to edit is read whole, for its digest. Of a larger file, only the start is read here.
	limit := int64(disk.MaxSize + 1)
	if info.Size() > disk.MaxSize {
		limit = text.SniffSize
	}
	head, err := disk.ReadUpTo(file, info.Size(), limit)
	if err != nil {
		return tool.Result{}, err
	}
	whole := int64(len(head)) < limit

	cells, note := asNotebook(path, head, whole)
	p.maxBytes -= len(note)

	var result tool.Result
	var unseen []api.LineRange
	switch {
	case cells != nil:
		result, unseen, err = showNotebook(ctx, cells, p)
	case len(head) == len(text.Detect(head)): // nothing, or only a byte order mark
		result.Text = "The file is empty."
	case isImage(head):
		result, err = showImage(head, file, info.Size())
	case !text.IsReadable(head):
		err = fmt.Errorf("it is a binary file of %d bytes; inspect it with a shell command such as file or xxd", info.Size())
	case whole:
		result.Text, unseen, err = p.slice(text.Detect(head).Decode(head))
	default:
		result.Text, err = p.stream(ctx, text.Detect(head).Reader(head, file))
	}
	if err != nil {
		return tool.Result{}, fmt.Errorf("cannot read %s: %w", path, err)
	}
	result.Text = note + result.Text
	if whole {
		result.Seen = seenVersion(path, head, unseen)
	}
	return result, nil
}

func isImage(head []byte) bool { return images.Is(head) && text.IsBinary(head) }

func showImage(head []byte, rest io.Reader, size int64) (tool.Result, error) {
	if size > images.MaxInput {
		return tool.Result{}, images.ErrTooLarge
	}
	data := head
	if int64(len(head)) < size {
		var err error
		data, err = disk.ReadUpTo(io.MultiReader(bytes.NewReader(head), rest), size, images.MaxInput+1)
		if err != nil {
			return tool.Result{}, err
		}
	}
	img, err := images.Fit(data)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: fmt.Sprintf("Image (%s, %d bytes).", img.MediaType, len(img.Data)), Images: []tool.Image{img}}, nil
}
