// Package notebook shows and edits Jupyter notebooks of format 4. An edit works on
// the file's text, so that every byte outside the changed cell stays.
//
// It cuts that text with gjson and does not use a JSON editor. sjson cannot insert a cell
// between two others, or a key in Jupyter's order. hujson builds a tree of every output,
// which for an output of many numbers can take 50 times the file's size.
package notebook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// The types of cell.
const (
	Code     = "code"
	Markdown = "markdown"
	Raw      = "raw"
)

// idsSince is the minor version from which cells have ids. Earlier versions forbid them.
const idsSince = 5

// Notebook is one version of a file. An edit returns the new file and leaves the Notebook unchanged.
type Notebook struct {
	encoding text.Encoding
	source   string
	root     gjson.Result
	cells    []Cell
}

// Cell is a cell of a notebook.
type Cell struct {
	// Name is the cell's id or, if it has no unique id, cell-N for its position from 0.
	Name, Type string
	// Numbered says that Name is made from the position.
	Numbered bool
	raw      string
}

func (c Cell) get(field string) gjson.Result { return gjson.Get(c.raw, field) }

// Parse reads a notebook. Its error says what is wrong with the content.
func Parse(content []byte) (*Notebook, error) {
	n := &Notebook{encoding: text.Detect(content)}
	decoded := n.encoding.Decode(content)
	if n.encoding.Wide() && !bytes.Equal(n.encoding.Encode(decoded), content) {
		return nil, errors.New("it is damaged UTF-16")
	}
	if err := checkSyntax(decoded); err != nil {
		return nil, err
	}
	n.source = string(decoded)
	n.root = gjson.Parse(n.source)
	if err := checkObject(n.root); err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	version := n.root.Get("nbformat")
	cells := n.root.Get("cells")
	switch {
	case version.Type != gjson.Number:
		return nil, errors.New(`it has no number "nbformat"`)
	case version.Num != 4:
		return nil, fmt.Errorf("it has format %v, not 4 (`jupyter nbconvert --to notebook --inplace FILE` converts an older one)",
			version.Num)
	case !cells.IsArray():
		return nil, errors.New(`it has no list "cells"`)
	}
	uses := map[string]int{}
	for _, value := range cells.ForEach {
		if err := checkCell(value); err != nil {
			return nil, fmt.Errorf("the cell at index %d %w", len(n.cells), err)
		}
		id := value.Get("id").Str
		n.cells = append(n.cells, Cell{Name: id, Type: value.Get("cell_type").Str, raw: value.Raw})
		uses[id]++
	}
	for i, c := range n.cells {
		if c.Name == "" || uses[c.Name] > 1 {
			n.cells[i].Name = "cell-" + strconv.Itoa(i)
			n.cells[i].Numbered = true
		}
	}
	return n, nil
}

func checkSyntax(source []byte) error {
	if len(bytes.TrimSpace(source)) == 0 {
		return errors.New("it is empty")
	}
	err := json.Unmarshal(source, &struct{}{})
	if syntax, bad := errors.AsType[*json.SyntaxError](err); bad {
		line := 1 + bytes.Count(source[:max(syntax.Offset-1, 0)], []byte("\n"))
		return fmt.Errorf("line %d is not JSON: %w", line, err)
	}
	return nil
}

// checkObject refuses a repeated key, since gjson reads the first value and Jupyter the last.
func checkObject(value gjson.Result) error {
	if !value.IsObject() {
		return errors.New("is no JSON object")
	}
	seen := map[string]bool{}
	for key := range value.ForEach {
		if seen[key.Str] {
			return fmt.Errorf("has the key %.40q twice", key.Str)
		}
		seen[key.Str] = true
	}
	return nil
}

func checkCell(value gjson.Result) error {
	if err := checkObject(value); err != nil {
		return err
	}
	switch {
	case value.Get("cell_type").Str == "":
		return errors.New(`has no "cell_type"`)
	case !isText(value.Get("source")):
		return errors.New(`has no "source" that is text or a list of lines`)
	}
	return nil
}

// isText reports whether a value is a string or a list of strings.
func isText(value gjson.Result) bool {
	if !value.IsArray() {
		return value.Type == gjson.String
	}
	for _, line := range value.ForEach {
		if line.Type != gjson.String {
			return false
		}
	}
	return true
}

// Cells returns the cells in order. The slice is shared.
func (n *Notebook) Cells() []Cell { return n.cells }

// Find returns the index of the cell with a name. A numbered cell is also found by its bare number.
func (n *Notebook) Find(name string) (int, error) {
	named := func(c Cell) bool { return c.Name == name }
	i := slices.IndexFunc(n.cells, named)
	if i >= 0 && slices.ContainsFunc(n.cells[i+1:], named) {
		return 0, fmt.Errorf("%q is the id of one cell and the number of another; use the bare number, or change the id with Edit", name)
	}
	if i < 0 {
		i = slices.IndexFunc(n.cells, func(c Cell) bool { return c.Numbered && c.Name == "cell-"+name })
	}
	if i < 0 {
		return 0, fmt.Errorf("there is no cell %.80q; %s", name, n.names())
	}
	return i, nil
}

func (n *Notebook) names() string {
	const most = 20
	if len(n.cells) == 0 {
		return "the notebook has none"
	}
	var names []string
	for _, c := range n.cells[:min(len(n.cells), most)] {
		names = append(names, fmt.Sprintf("%.64s", c.Name))
	}
	if len(n.cells) > most {
		names = append(names, fmt.Sprintf("and %d more", len(n.cells)-most))
	}
	return "the cells are " + strings.Join(names, ", ")
}

// Source returns the cell's text.
func (c Cell) Source() string { return joinLines(c.get("source")) }

// Has reports whether a field, such as outputs, holds anything.
func (c Cell) Has(field string) bool {
	value := c.get(field)
	for range value.ForEach {
		return value.Type != gjson.Null
	}
	return false
}

// joinLines returns text that is stored whole or as a list of lines.
func joinLines(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	var b strings.Builder
	b.Grow(len(value.Raw))
	for _, line := range value.ForEach {
		b.WriteString(line.Str)
	}
	return b.String()
}
