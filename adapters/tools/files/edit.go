package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/tools/search"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type editInput struct {
	FilePath string `json:"file_path" also:"path,absolute_path,target_file"`
	replacementInput

	ExpectedReplacements int `json:"expected_replacements,omitempty" unlisted:"true"`
	// Instruction is the model's note on why it makes the change. People see it in the call's input.
	Instruction string `json:"instruction,omitempty" unlisted:"true"`
}

type replacementInput struct {
	OldString string `json:"old_string" also:"old_str,old_text"`
	// NewString is a pointer so that leaving it out can never delete text.
	NewString  *string `json:"new_string" also:"new_str,new_text"`
	ReplaceAll bool    `json:"replace_all,omitempty" also:"allow_multiple"`
}

func (in replacementInput) check() error {
	switch {
	case in.NewString == nil:
		return errors.New(`new_string is missing; give "" to delete old_string`)
	case in.OldString == *in.NewString:
		return errors.New("old_string and new_string are the same, so there is nothing to change")
	}
	return nil
}

func (in replacementInput) toEdit(env *tool.Env, path string) edit {
	return edit{env: env, path: path, old: []byte(in.OldString), new: []byte(*in.NewString), all: in.ReplaceAll}
}

func editTool(f *disk.Files) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Edit",
		Description: "Replaces old_string with new_string in a file. Copy old_string from the file, with its indentation and " +
			"without line numbers. It must occur once, so include a line or two around the change, or set replace_all. " +
			"Several edits can share a reply. There is no need to read the file again afterwards.",
	}, func(env *tool.Env, in editInput) (tool.Call, error) {
		if err := in.check(); err != nil {
			return tool.Call{}, err
		}
		path, err := locate(env, in.FilePath)
		if err != nil {
			return tool.Call{}, err
		}
		e := in.toEdit(env, path)
		e.expected = in.ExpectedReplacements
		e.all = e.all || e.expected > 1
		return change{files: f, env: env, path: path, plan: e.plan, maxGrowth: e.maxGrowth}.call(), nil
	})
	t.Aliases = []string{"edit_file", "replace", "str_replace", "file_editor", "str_replace_editor", "str_replace_based_edit_tool"}
	t.Redirect = redirectEdit
	return t
}

// staleNote ends the report of an edit to a file that has changed since the model saw it.
const staleNote = " The file has other changes since you last saw it; Read it again to see them."

// edit is one replacement of text in a file.
type edit struct {
	env      *tool.Env
	path     string
	old, new []byte
	all      bool
	// expected, unless it is 0, is how many replacements there must be.
	expected int
}

// maxGrowth bounds the bytes that the edit adds, allowing for a CR on each new line. It leaves
// out the indentation that a shift adds, which disk.MaxSize bounds.
func (e edit) maxGrowth(size int64) int64 {
	places := int64(1)
	if e.all && len(e.old) > 0 {
		places = size / int64(len(e.old))
	}
	growth := len(e.new) + bytes.Count(e.new, []byte("\n")) - len(e.old)
	return places * int64(max(growth, 0))
}

func (e edit) plan(current []byte, known seenState) (proposal, error) {
	encoding := text.Detect(current)
	content := encoding.Decode(current)
	switch {
	case len(e.old) == 0 && len(content) == 0: // other harnesses create a file this way
		return planWrite(e.path, current, e.new, known, e.env.OutputLimit)
	case current == nil:
		return proposal{}, fmt.Errorf("%w To create a file, use Write instead", search.NotFound(context.Background(), e.env, e.path))
	case len(e.old) == 0:
		return proposal{}, fmt.Errorf("old_string is empty, but %s is not; to insert text, repeat a line next to it in both strings", e.path)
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
	correction := ""
	if m.count == 0 && !known.stale {
		e, m, correction = e.corrected(content)
	}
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
	if e.expected != 0 && replaced != e.expected {
		return proposal{}, fmt.Errorf("old_string occurs %s in %s, at %s, but expected_replacements is %d; nothing was written",
			plural(replaced, "time"), e.path, m.lines(content), e.expected)
	}
	if bytes.Equal(edited, content) {
		return proposal{}, fmt.Errorf("%s already has new_string at %s, so there is nothing to change", e.path, m.lines(content))
	}

	report := fmt.Sprintf("Edited %s: %s at %s.", e.path, plural(replaced, "replacement"), m.lines(content)) + correction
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
	case known.stale && m.count == 0 && !isNotebook(e.path):
		return fmt.Errorf("%s has changed since you last saw it, and old_string was not found in it. %s", e.path, e.explainMiss(content))
	case known.stale && (m.count != 1 || m.loose):
		return fmt.Errorf("%s has changed since you last saw it, and old_string does not match it exactly once; "+
			"Read it again first", e.path)
	case m.count == 0 && isNotebook(e.path):
		return fmt.Errorf("old_string was not found in the JSON of %s; use NotebookEdit to change a cell", e.path)
	case m.count == 0:
		return fmt.Errorf("old_string was not found in %s. %s", e.path, e.explainMiss(content))
	case m.count > 1 && !e.all:
		return fmt.Errorf("old_string occurs more than once in %s, at %s; add text around it to make it unique, or set replace_all",
			e.path, m.lines(content))
	case splitsCharacter(content, m, e.new):
		return fmt.Errorf("%s is not UTF-8, and old_string starts at a byte that may be the second half of a character, "+
			"as in Shift JIS or GBK; match other text, or convert the file with iconv first", e.path)
	}
	return nil
}
