package checkpoint

import (
	"bytes"

	"github.com/luc-harness/luc/api"
)

const lf, crlf = "\n", "\r\n"

// WithLineEndsOf returns a change as if it had been made to a file with the line ends that the file has here.
// Where git converts line ends, two checkouts of one commit may differ in them.
func (w Workspace) WithLineEndsOf(present api.FileState, change api.PathChange) api.PathChange {
	isPlain := present.Kind == api.KindFile && change.Before.Kind == api.KindFile
	if !isPlain || present.Content == change.Before.Content || present.Content == change.After.Content {
		return change
	}
	_, to := w.readLines(present)
	before, from := w.readLines(change.Before)
	if to == "" || from == "" || to == from {
		return change
	}
	converted := change
	var err error
	converted.Before.Content, err = w.Contents.Put(bytes.ReplaceAll(before, []byte(from), []byte(to)))
	if after, ends := w.readLines(change.After); err == nil && ends != "" {
		after = bytes.ReplaceAll(after, []byte(ends), []byte(to))
		converted.After.Content, err = w.Contents.Put(after)
	}
	if err != nil { // it is then a conflict
		return change
	}
	return converted
}

// readLines returns a file's content and the end that all of its lines have. That is "" if they differ, or if it is no text.
func (w Workspace) readLines(state api.FileState) (text []byte, lineEnd string) {
	if state.Kind != api.KindFile {
		return nil, ""
	}
	text, err := w.Contents.Read(state.Content)
	lines := bytes.Count(text, []byte(lf))
	if err != nil || lines == 0 || bytes.IndexByte(text, 0) >= 0 {
		return nil, ""
	}
	switch bytes.Count(text, []byte(crlf)) {
	case 0:
		return text, lf
	case lines:
		return text, crlf
	}
	return nil, ""
}
