package files

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type editInput struct {
	FilePath string `json:"file_path"`
	replacementInput
}

type replacementInput struct {
	OldString string `json:"old_string"`
	// NewString is a pointer so that leaving it out can never delete text.
	NewString  *string `json:"new_string"`
	ReplaceAll bool    `json:"replace_all,omitempty"`
}

func (in replacementInput) check() error {
	switch {
	case in.NewString == nil:
		return errors.New(`new_string is missing; give "" to delete old_string`)
	case in.OldString == "":
		return errors.New("old_string is empty; give the text to replace, or use Write to create a file")
	case in.OldString == *in.NewString:
		return errors.New("old_string and new_string are the same, so there is nothing to change")
	}
	return nil
}

func (in replacementInput) toEdit(path string) edit {
	return edit{path: path, old: []byte(in.OldString), new: []byte(*in.NewString), all: in.ReplaceAll}
}

func editTool(f *disk.Files) tool.Tool {
	return tool.New(api.ToolSpec{
		Name: "Edit",
		Description: "Replaces old_string with new_string in a text file (up to 16 MiB). Copy old_string exactly, " +
			"with its indentation and without line numbers. It must occur once, unless replace_all is set. " +
			"Line endings and encoding are kept.",
	}, func(env *tool.Env, in editInput) (tool.Call, error) {
		if err := in.check(); err != nil {
			return tool.Call{}, err
		}
		path, err := locate(env, in.FilePath)
		if err != nil {
			return tool.Call{}, err
		}
		e := in.toEdit(path)
		return change{files: f, env: env, path: path, plan: e.plan, maxGrowth: e.maxGrowth}.call(), nil
	})
}

// staleNote ends the report of an edit to a file that has changed since the model saw it.
const staleNote = " The file has other changes since you last saw it; Read it again to see them."

// edit is one replacement of text in a file.
type edit struct {
	path     string
	old, new []byte
	all      bool
}

// maxGrowth bounds the bytes that the edit adds, allowing for a CR on each new line.
func (e edit) maxGrowth(size int64) int64 {
	places := int64(1)
	if e.all {
		places = size / int64(len(e.old))
	}
	growth := len(e.new) + bytes.Count(e.new, []byte("\n")) - len(e.old)
	return places * int64(max(growth, 0))
}

func (e edit) plan(current []byte, known seenState) (proposal, error) {
	encoding := text.Detect(current)
	content := encoding.Decode(current)
	switch {
	case current == nil:
		return proposal{}, fmt.Errorf("%s does not exist; use Write to create it", e.path)
	case text.IsBinary(current):
		return proposal{}, fmt.Errorf("%s is a binary file and cannot be edited as text", e.path)
	case encoding.Wide() && !bytes.Equal(encoding.Encode(content), current):
		return proposal{}, fmt.Errorf("%s is damaged UTF-16, and an edit would change other parts of it; "+
			"repair or convert it first", e.path)
	}
	if err := checkEncoding(e.path, content, e.new); err != nil {
		return proposal{}, err
	}

	m := find(content, e.old)
	if err := e.checkMatches(content, m, known); err != nil {
		return proposal{}, err
	}
	replacement := e.new
	if !m.explicitCR && bytes.Contains(e.old, []byte("\r\n")) {
		replacement = normalize(e.new, false) // the model is wrong about the line endings
	}
	edited, replaced, err := m.replace(content, e.old, replacement)
	if err != nil {
		return proposal{}, fmt.Errorf("%s would be %w", e.path, err)
	}
	if bytes.Equal(edited, content) {
		return proposal{}, fmt.Errorf("%s already has new_string at %s, so there is nothing to change", e.path, m.lines(content))
	}

	report := fmt.Sprintf("Edited %s: %s at %s.", e.path, plural(replaced, "replacement"), m.lines(content))
	if m.loose {
		report += " old_string matched only when trailing blanks and typographic quotes, dashes and spaces were ignored."
	}
	if known.stale {
		report += staleNote
	}
	next := encoding.Encode(edited)
	switch {
	case known.stale || known.whole():
	case known.never || isNotebook(e.path): // Read numbers the lines of a notebook's cells, not those of its JSON
		known = seenState{unseen: allLines(e.path, next)}
	default:
		known.unseen = moveLines(known.unseen, m.lineChanges(content, replacement), countLines(edited))
	}
	return proposal{content: next, report: report, known: known}, nil
}

// checkMatches refuses the edit unless the places that were found are surely those that the model means.
func (e edit) checkMatches(content []byte, m matches, known seenState) error {
	switch {
	case known.stale && (m.count != 1 || m.loose):
		return fmt.Errorf("%s has changed since you last saw it, and old_string does not match it exactly once; "+
			"Read it again first", e.path)
	case m.count == 0 && isNotebook(e.path):
		return fmt.Errorf("old_string was not found in the JSON of %s; use NotebookEdit to change a cell", e.path)
	case m.count == 0:
		return fmt.Errorf("old_string was not found in %s. %s", e.path, notFoundHint(content, e.old))
	case m.count > 1 && !e.all:
		return fmt.Errorf("old_string occurs more than once in %s, at %s; add text around it to make it unique, or set replace_all",
			e.path, m.lines(content))
	case splitsCharacter(content, m, e.new):
		return fmt.Errorf("%s is not UTF-8, and old_string starts at a byte that may be the second half of a character, "+
			"as in Shift JIS or GBK; match other text, or convert the file with iconv first", e.path)
	}
	return nil
}

// notFoundHint says where to look for text that was not found.
func notFoundHint(content, old []byte) string {
	first, _, _ := bytes.Cut(bytes.TrimSpace(old), []byte("\n"))
	first = bytes.TrimSpace(first)
	if number, _, ok := strings.Cut(string(first), numberSeparator); ok {
		if _, err := strconv.Atoi(number); err == nil {
			return "Leave out the line numbers that Read adds."
		}
	}
	if bytes.Contains(old, []byte("\uFFFD")) && !utf8.Valid(content) {
		return "The file has bytes that are not UTF-8, which Read shows as U+FFFD; match only the text around them."
	}
	if m := find(content, first); m.count > 0 {
		return fmt.Sprintf("Its first line occurs at %s; compare the indentation (tabs or spaces) and the lines that follow.",
			m.lines(content))
	}
	return "Read the file and copy the text exactly."
}
