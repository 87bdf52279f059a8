package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/tools/files/notebook"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// cellEdit is the input of NotebookEdit.
type cellEdit struct {
	Path string `json:"notebook_path" also:"file_path,path"`
	// Source is a pointer so that leaving it out can never empty a cell.
	Source *string `json:"new_source,omitempty" jsonschema:"The cell's whole text; not needed to delete"`
	Cell   string  `json:"cell_id,omitempty" jsonschema:"A new cell goes after this one, or first if none is given"`
	Type   string  `json:"cell_type,omitempty" enum:"code,markdown,raw" jsonschema:"Needed to insert"`
	Mode   string  `json:"edit_mode,omitempty" enum:"replace,insert,delete" jsonschema:"Default: replace"`
}

// NotebookEdit returns the tool that changes one cell of a Jupyter notebook.
func NotebookEdit(f *disk.Files) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "NotebookEdit",
		Description: "Replaces, inserts or deletes one cell of a Jupyter notebook (.ipynb, up to 16 MiB). " +
			"Read it first: that shows the cells' ids. A replaced code cell loses its outputs. Nothing is run.",
	}, func(env *tool.Env, e cellEdit) (tool.Call, error) {
		if err := e.check(); err != nil {
			return tool.Call{}, err
		}
		path, err := locate(env, e.Path)
		if err != nil {
			return tool.Call{}, err
		}
		e.Path = path
		var source string
		if e.Source != nil {
			source = *e.Source
		}
		return change{files: f, env: env, path: path, plan: e.plan, maxGrowth: fixedGrowth(source)}.call(), nil
	})
	t.Deferred = true
	t.Family = "Edit"
	return t
}

func (e cellEdit) check() error {
	switch {
	case e.Source == nil && e.Mode != "delete":
		return errors.New(`new_source is missing; give "" for an empty cell`)
	case e.Cell == "" && e.Mode != "insert":
		return errors.New("cell_id is missing; Read shows each cell's id")
	case e.Type == "" && e.Mode == "insert":
		return errors.New("cell_type is missing; a new cell is code, markdown or raw")
	}
	return nil
}

func (e cellEdit) plan(current []byte, known seenState) (proposal, error) {
	if current == nil {
		return proposal{}, fmt.Errorf("%s does not exist; use Write to create it", e.Path)
	}
	n, err := notebook.Parse(current)
	switch {
	case err != nil:
		return proposal{}, fmt.Errorf("%s is not a notebook that can be edited: %w; repair it with Edit or Write", e.Path, err)
	case known.never:
		return proposal{}, fmt.Errorf("%s has not been read yet; Read it first", e.Path)
	case known.stale:
		return proposal{}, errStale(e.Path)
	case known.pending:
		return proposal{}, errPending(e.Path)
	}
	if e.Source != nil {
		err = checkEncoding(e.Path, text.Detect(current).Decode(current), []byte(*e.Source))
		if err != nil {
			return proposal{}, err
		}
	}
	i := -1 // with no cell named, a new cell goes first
	if e.Cell != "" {
		i, err = n.Find(e.Cell)
		if err != nil {
			return proposal{}, fmt.Errorf("in %s, %w", e.Path, err)
		}
	}
	if known.whole() {
		return e.apply(n, i, current), nil
	}
	return e.applyToPartlySeen(n, i, current, known.unseen)
}

// apply changes the cell at i, or inserts one after it.
func (e cellEdit) apply(n *notebook.Notebook, i int, current []byte) proposal {
	switch e.Mode {
	case "insert":
		content, id := n.Insert(i+1, e.Type, *e.Source)
		name := cmp.Or(id, fmt.Sprint("cell-", i+1))
		report := fmt.Sprintf("Inserted the %s cell %s into %s.", e.Type, name, e.Path)
		return proposal{content: content, report: report + renumberingNote(n, i+1, "higher")}
	case "delete":
		report := fmt.Sprintf("Deleted the cell %s from %s.", n.Cells()[i].Name, e.Path)
		return proposal{content: n.Delete(i), report: report + renumberingNote(n, i+1, "lower")}
	}
	return e.replace(n, i, current)
}

// applyToPartlySeen refuses to discard a source that the model has not been shown, and
// works out which lines are still unseen after the change.
func (e cellEdit) applyToPartlySeen(n *notebook.Notebook, i int, current []byte, unseen []api.LineRange) (proposal, error) {
	view := n.View()
	// The change replaces the lines of the view between before and after. Those two lines stay.
	before, after := 1, 2
	if i >= 0 {
		before = view.Cells[i].Last
		after = before + 1
	}
	if e.Mode != "insert" {
		cell := view.Cells[i]
		before = cell.First - 1
		missing := tool.CommonLines(unseen, []api.LineRange{{First: cell.First, Last: cell.SourceEnd}})
		if len(missing) > 0 {
			return proposal{}, fmt.Errorf("you have not seen all of the cell %s of %s, so nothing was written; "+
				"Read it with offset=%d first", n.Cells()[i].Name, e.Path, missing[0].First)
		}
	}
	oldTotal := countLines(view.Text)
	next := e.apply(n, i, current)
	added := countLines(shownText(e.Path, next.content)) - oldTotal
	next.known.unseen = tool.CommonLines(unseen, []api.LineRange{{First: 1, Last: before}})
	for _, later := range tool.CommonLines(unseen, []api.LineRange{{First: after, Last: oldTotal}}) {
		next.known.unseen = append(next.known.unseen, api.LineRange{First: later.First + added, Last: later.Last + added})
	}
	return next, nil
}

func (e cellEdit) replace(n *notebook.Notebook, i int, current []byte) proposal {
	old := n.Cells()[i]
	cellType := cmp.Or(e.Type, old.Type)
	content := n.Replace(i, cellType, *e.Source)
	if bytes.Equal(content, current) {
		return proposal{content: current, report: fmt.Sprintf("The cell %s of %s already has this source.", old.Name, e.Path)}
	}
	report := fmt.Sprintf("Replaced the cell %s of %s.", old.Name, e.Path)
	if cellType != old.Type {
		report += " It is now a " + cellType + " cell."
	}
	if old.Has("outputs") {
		report += " Its outputs were cleared."
	}
	if cellType == notebook.Code && old.Has("attachments") {
		report += " Its attachments were removed, since a code cell cannot have any."
	}
	return proposal{content: content, report: report}
}

// renumberingNote warns the model if a cell from i on is named by its position, which now changes.
func renumberingNote(n *notebook.Notebook, i int, direction string) string {
	if !slices.ContainsFunc(n.Cells()[i:], func(c notebook.Cell) bool { return c.Numbered }) {
		return ""
	}
	return " The number of each later cell is now one " + direction + "."
}
