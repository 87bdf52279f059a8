package notebook

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"

	"github.com/tidwall/gjson"
)

// Replace returns the file with another type and source for the cell at i. It removes the
// old code's outputs, and the fields that the new type may not have.
func (n *Notebook) Replace(i int, cellType, source string) []byte {
	old := n.cells[i]
	l := layoutOf(n.root)
	cell := parseContainer(old.raw)
	if cellType != old.Type {
		l.set(&cell, "cell_type", quote(cellType))
	}
	if source != old.Source() {
		l.set(&cell, "source", l.text(source, old.get("source")))
	}
	if cellType != old.Type || source != old.Source() {
		l.reset(&cell, cellType)
	}
	return n.withCells(func(cells *container) { cells.items[i].value = cell.String() })
}

// reset gives a cell the fields of its type, as they are before it has run.
func (l layout) reset(cell *container, cellType string) {
	forbidden := []string{"execution_count", "outputs"}
	if cellType == Code {
		forbidden = []string{"attachments"}
		l.set(cell, "execution_count", "null")
		l.set(cell, "outputs", "[]")
	}
	for _, key := range forbidden {
		if i := cell.index(key); i >= 0 {
			cell.remove(i)
		}
	}
}

// Insert returns the file with a new cell at i, and that cell's id if the format has ids.
// The same call on the same file gives the same id, so that a preview matches the edit.
func (n *Notebook) Insert(i int, cellType, source string) (content []byte, id string) {
	l := layoutOf(n.root)
	cell := parseContainer(l.wrap("{}", cellDepth, `"cell_type"`+l.colon+quote(cellType)))
	if n.root.Get("nbformat_minor").Int() >= idsSince {
		id = n.newID(source)
		l.set(&cell, "id", quote(id))
	}
	l.set(&cell, "metadata", "{}")
	l.set(&cell, "source", l.text(source, gjson.Result{}))
	l.reset(&cell, cellType)
	content = n.withCells(func(cells *container) {
		if len(cells.items) == 0 {
			*cells = parseContainer(l.wrap("[]", cellsDepth, cell.String()))
		} else {
			cells.insert(i, item{value: cell.String()})
		}
	})
	return content, id
}

// newID derives an unused cell id from the file and the new cell's source.
func (n *Notebook) newID(source string) string {
	hash := sha256.New()
	_, _ = io.WriteString(hash, n.source)
	for {
		_, _ = io.WriteString(hash, source+"\n")
		id := hex.EncodeToString(hash.Sum(nil)[:4])
		if !slices.ContainsFunc(n.cells, func(c Cell) bool { return c.get("id").Str == id }) {
			return id
		}
	}
}

// Delete returns the file without the cell at i.
func (n *Notebook) Delete(i int) []byte {
	return n.withCells(func(cells *container) { cells.remove(i) })
}

// withCells returns the file after a change to its list of cells.
func (n *Notebook) withCells(change func(*container)) []byte {
	old := gjson.Get(n.source, "cells")
	cells := parseContainer(old.Raw)
	change(&cells)
	return n.encoding.Encode([]byte(n.source[:old.Index] + cells.String() + n.source[old.Index+len(old.Raw):]))
}
