package notebook

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api/render"
)

const (
	// maxOutputBytes of one output are shown, half from each end.
	maxOutputBytes = 4000
	// maxOutputs of one cell are shown, half from each end.
	maxOutputs = 20
)

// View is a notebook as a model reads it: all sources, and outputs within bounds.
type View struct {
	Text     []byte
	Pictures []Picture
	// Cells says where each cell stands in Text.
	Cells []CellLines

	lines int // in Text so far
}

// CellLines gives the lines of a cell in View.Text, from 1. First is its opening tag,
// SourceEnd the last line of its source, and Last its closing tag.
type CellLines struct{ First, SourceEnd, Last int }

// Picture is an image among the outputs or attachments.
type Picture struct {
	// Line is the line of View.Text that stands for the image, from 1.
	Line    int
	encoded gjson.Result
}

// Data returns the image's bytes.
func (p Picture) Data() ([]byte, error) {
	return base64.StdEncoding.DecodeString(strings.TrimSpace(joinLines(p.encoded)))
}

// View shows the notebook.
func (n *Notebook) View() *View {
	v := &View{}
	language := cmp.Or(n.root.Get("metadata.language_info.name").Str, n.root.Get("metadata.kernelspec.language").Str, "unknown")
	v.add(fmt.Sprintf("<notebook cells=\"%d\" language=%.40q>", len(n.cells), language))
	for i, c := range n.cells {
		v.addCell(i, c)
	}
	v.add("</notebook>")
	return v
}

func (v *View) add(text string) {
	start := len(v.Text)
	v.Text = append(v.Text, text...)
	v.Text = append(v.Text, '\n')
	v.lines += bytes.Count(v.Text[start:], []byte("\n"))
}

func (v *View) addCell(index int, c Cell) {
	header := fmt.Sprintf("<cell id=%q type=%.40q", c.Name, c.Type)
	if count := c.get("execution_count"); count.Type == gjson.Number {
		header += fmt.Sprintf(" execution_count=%q", count.Raw)
	}
	v.add(header + ">")
	location := CellLines{First: v.lines}
	if source := c.Source(); source != "" {
		v.add(source)
	}
	location.SourceEnd = v.lines
	for name, bundle := range c.get("attachments").ForEach {
		v.add(fmt.Sprintf("<attachment name=%.80q>", name.Str))
		v.addOutputText(v.addPicture(bundle), fmt.Sprintf(".cells[%d].attachments", index))
		v.add("</attachment>")
	}
	outputs := c.get("outputs")
	count := int(outputs.Get("#").Int())
	i := 0
	for _, output := range outputs.ForEach {
		switch {
		case i < maxOutputs/2 || i >= count-maxOutputs/2:
			v.addOutput(output, fmt.Sprintf(".cells[%d].outputs[%d]", index, i))
		case i == maxOutputs/2:
			v.add(fmt.Sprintf("[%d of %d outputs are left out here; all are at .cells[%d].outputs in the file's JSON.]",
				count-maxOutputs, count, index))
		}
		i++
	}
	v.add("</cell>")
	location.Last = v.lines
	v.Cells = append(v.Cells, location)
}

func (v *View) addOutput(output gjson.Result, location string) {
	kind := output.Get("output_type").Str
	v.add(fmt.Sprintf("<output type=%.40q>", cmp.Or(output.Get("name").Str, kind)))
	switch kind {
	case "stream":
		v.addOutputText(joinLines(output.Get("text")), location)
	case "error":
		var trace strings.Builder
		for _, frame := range output.Get("traceback").ForEach {
			trace.WriteString(frame.Str + "\n")
		}
		v.addOutputText(cmp.Or(trace.String(), output.Get("ename").Str+": "+output.Get("evalue").Str), location)
	default:
		v.addOutputText(v.addPicture(output.Get("data")), location)
	}
	v.add("</output>")
}

// addPicture adds the image among the media types of one result, if there is an image. It
// returns the plainest text among them, and the names of the media types that are not shown.
func (v *View) addPicture(bundle gjson.Result) (rest string) {
	var others []string
	forms := map[string]gjson.Result{}
	for mediaType, form := range bundle.ForEach {
		forms[mediaType.Str] = form
		others = append(others, mediaType.Str)
	}
	take := func(mediaTypes ...string) (gjson.Result, bool) {
		for _, mediaType := range mediaTypes {
			if i := slices.Index(others, mediaType); i >= 0 {
				others = slices.Delete(others, i, i+1)
				return forms[mediaType], true
			}
		}
		return gjson.Result{}, false
	}
	if image, found := take("image/png", "image/jpeg", "image/gif", "image/webp"); found {
		v.add("[image]")
		v.Pictures = append(v.Pictures, Picture{v.lines, image})
	}
	if text, found := take("text/markdown", "text/plain", "text/latex", "text/html"); found {
		rest = strings.TrimSuffix(joinLines(text), "\n") + "\n"
	}
	if len(others) > 0 {
		rest += "[also stored as " + strings.Join(others, ", ") + "]"
	}
	return rest
}

// addOutputText adds what a terminal would be left showing, without the middle if it is long.
func (v *View) addOutputText(text, location string) {
	var shown strings.Builder
	shown.Grow(len(text) + 1)
	for line := range strings.Lines(text) {
		if strings.Contains(line, "\x1b") {
			line = ansi.Strip(line) // by the line, so that a sequence with no end cannot swallow the rest
		}
		line = strings.TrimRight(line, "\r\n")
		shown.WriteString(line[strings.LastIndexByte(line, '\r')+1:])
		shown.WriteByte('\n')
	}
	text = strings.TrimSuffix(shown.String(), "\n")
	if len(text) > maxOutputBytes {
		head := render.Prefix(text, maxOutputBytes/2)
		tail := render.Suffix(text, maxOutputBytes/2)
		text = fmt.Sprintf("%s\n[%d bytes are left out here; all are at %s in the file's JSON.]\n%s",
			head, len(text)-maxOutputBytes, location, tail)
	}
	if text != "" {
		v.add(text)
	}
}
