package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/adapters/tools/files/pdf"
	"github.com/luc-harness/luc/adapters/tools/search"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type readInput struct {
	FilePath string `json:"file_path" also:"path,absolute_path,target_file,dir_path" jsonschema:"Absolute, or from the working directory"`
	Offset   int    `json:"offset,omitempty" also:"start_line" jsonschema:"First line, from 1"`
	Limit    int    `json:"limit,omitempty" jsonschema:"Most lines to return"`
	Pages    string `json:"pages,omitempty" jsonschema:"Of a PDF, as in 1-5. A single page also comes as an image"`

	EndLine    int   `json:"end_line,omitempty" unlisted:"true"`
	ViewRange  []int `json:"view_range,omitempty" unlisted:"true"`
	AllowLarge bool  `json:"allow_large,omitempty" unlisted:"true"`
}

// lines returns the lines that the input asks for, in whichever way it names them.
func (in readInput) lines() (page, error) {
	const toTheEnd = -1
	first := in.Offset
	last := in.EndLine
	if len(in.ViewRange) > 0 {
		if len(in.ViewRange) != 2 || first != 0 || last != 0 {
			return page{}, errors.New("view_range must be [first, last] and stand alone; or give offset and limit")
		}
		first = in.ViewRange[0]
		last = in.ViewRange[1]
	}
	if first < 0 || in.Limit < 0 {
		return page{}, errors.New("offset and limit cannot be negative; lines count from 1")
	}
	p := page{first: max(first, 1), maxLines: in.Limit}
	if last == 0 || last == toTheEnd {
		return p, nil
	}
	if last < p.first {
		return page{}, fmt.Errorf("the last line, %d, is before the first, %d; give offset and limit", last, p.first)
	}
	p.maxLines = min(last-p.first+1, cmp.Or(in.Limit, last))
	return p, nil
}

func readTool() tool.Tool {
	pdfs := pdf.NewReader()
	t := tool.New(api.ToolSpec{
		Name: "Read",
		Description: "Reads a text file, image, PDF or notebook, or lists a folder. " +
			"Each line comes as NUMBER→text; the number and the arrow are not in the file. " +
			"A long file comes in parts that say how to continue. Ask for all the files that you need in one reply.",
	}, func(env *tool.Env, in readInput) (tool.Call, error) { return prepareRead(env, pdfs, in) })
	t.Aliases = []string{"read_file", "view", "view_file", "view_image", "ls", "list", "list_dir", "list_directory"}
	return t
}

// readCall is one call of Read.
type readCall struct {
	env  *tool.Env
	pdfs *pdf.Reader
	path string
	page page
	// pdfPages is as the model gave it. It is parsed only if the file is a PDF.
	pdfPages string
}

func prepareRead(env *tool.Env, pdfs *pdf.Reader, in readInput) (tool.Call, error) {
	p, err := in.lines()
	if err != nil {
		return tool.Call{}, err
	}
	p.maxBytes = env.OutputLimit
	if in.AllowLarge {
		p.maxBytes = max(p.maxBytes, env.LargeOutputLimit)
	}
	path, err := locate(env, in.FilePath)
	if err != nil {
		return tool.Call{}, err
	}
	r := readCall{env: env, pdfs: pdfs, path: path, page: p, pdfPages: in.Pages}
	return tool.Call{Effects: tool.Effects{Reads: []string{path}}, Memory: readMemory(path), Large: in.AllowLarge, Run: r.run}, nil
}

func (r readCall) run(ctx context.Context, _ io.Writer) (tool.Result, error) {
	if disk.IsDir(r.path) {
		return search.ListFolder(ctx, r.env, r.path, r.page.first, r.page.maxLines)
	}
	file, info, err := disk.Open(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, search.NotFound(ctx, r.env, r.path)
	}
	if err != nil {
		return tool.Result{}, err
	}
	defer file.Close()
	result, err := r.show(ctx, file, info)
	if err != nil {
		return tool.Result{}, fmt.Errorf("cannot read %s: %w", r.path, err)
	}
	return result, nil
}

func (r readCall) showPDF(ctx context.Context, file *io.SectionReader) (tool.Result, error) {
	pages, err := pdf.ParsePages(r.pdfPages)
	if err != nil {
		return tool.Result{}, err
	}
	if pages == nil && r.page.first > 1 {
		return tool.Result{}, errors.New(`a PDF is read by pages; give pages, such as "3-5", in place of offset`)
	}
	return r.pdfs.Show(ctx, file, pdf.Request{Pages: pages, FirstLine: r.page.first, MaxLines: r.page.maxLines, MaxBytes: r.page.maxBytes})
}

func (r readCall) show(ctx context.Context, file *os.File, info fs.FileInfo) (tool.Result, error) {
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

	if pdf.Is(r.path, head) {
		return r.showPDF(ctx, io.NewSectionReader(file, 0, info.Size()))
	}

	cells, note := asNotebook(r.path, head, whole)
	if r.pdfPages != "" {
		note += "[pages does not apply, since this is not a PDF.]\n"
	}
	p := r.page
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
		return tool.Result{}, err
	}
	result.Text = note + result.Text
	if whole {
		result.Seen = seenVersion(r.path, head, unseen)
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
	description, err := images.Describe(data, img)
	return tool.Result{Text: description, Images: []tool.Image{img}}, err
}
