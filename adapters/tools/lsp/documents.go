package lsp

import (
	"context"
	"maps"
	"slices"
)

// maxOpen is how many files a server has open. The one that was used longest ago is closed.
const maxOpen = 32

// maxRecent is how many files are checked around an edit, if the server cannot speak for all.
const maxRecent = 6

// document is a file whose text the server has from luc, and not from the disk.
type document struct {
	path string
	source
}

// canFollow reports whether catchUp can make the server see the changes before its next answer.
func (c *client) canFollow(changes map[string]int) bool {
	if !c.lags {
		return true
	}
	for path, change := range changes {
		if change == deleted || !c.serves(path) {
			return false
		}
	}
	return len(changes) <= maxOpen/2
}

// catchUp tells the server of what has happened to the files.
func (c *client) catchUp(changes map[string]int) {
	paths := slices.Sorted(maps.Keys(changes))
	for _, d := range slices.Clone(c.documents) {
		if now, err := load(d.path); err != nil {
			c.forget(d)
		} else {
			c.update(d, now)
		}
	}
	var events []object
	for _, path := range paths {
		events = append(events, object{"uri": uriOf(path), "type": changes[path]})
	}
	if len(events) > 0 {
		c.notify("workspace/didChangeWatchedFiles", object{"changes": events})
	}
	if c.lags {
		for _, path := range paths {
			_, _ = c.open(path) // one that cannot be read is of no use to the server either
		}
	}
}

// present readies a file for questions, and returns it as the server has it.
func (c *client) present(ctx context.Context, path string) (source, error) {
	now, err := load(path)
	if err == nil && !c.readsItself(ctx, path, now) {
		now, err = c.open(path)
	}
	if err == nil {
		c.recent = c.recentAfter(path)
	}
	return now, err
}

// recentAfter returns the recent files as they are once path has been presented.
func (c *client) recentAfter(path string) []string {
	others := slices.DeleteFunc(slices.Clone(c.recent), func(other string) bool { return other == path })
	return append([]string{path}, others[:min(len(others), maxRecent-1)]...)
}

func (c *client) isOpen(path string) bool {
	return slices.ContainsFunc(c.documents, func(d *document) bool { return d.path == path })
}

// open gives the server a file as it is now.
func (c *client) open(path string) (source, error) {
	now, err := load(path)
	if err != nil {
		return now, err
	}
	d := &document{path, now}
	if i := slices.IndexFunc(c.documents, func(d *document) bool { return d.path == path }); i >= 0 {
		d = c.documents[i]
		c.documents = slices.Delete(c.documents, i, i+1)
		c.update(d, now)
	} else {
		c.notify("textDocument/didOpen", object{"textDocument": object{"uri": uriOf(path), "languageId": c.languageOf(path), "version": c.revise(path), "text": now.text}})
	}
	if c.documents = slices.Insert(c.documents, 0, d); len(c.documents) > maxOpen {
		c.forget(c.documents[maxOpen])
	}
	return now, nil
}

func (c *client) update(d *document, now source) {
	if d.text == now.text {
		return
	}
	d.source = now
	c.notify("textDocument/didChange", object{
		"textDocument": object{"uri": uriOf(d.path), "version": c.revise(d.path)}, "contentChanges": []object{{"text": now.text}},
	})
	if save := c.capabilities.Get("textDocumentSync.save"); save.IsObject() || save.Bool() { // some check only then
		saved := about(d.path)
		if save.Get("includeText").Bool() {
			saved["text"] = now.text
		}
		c.notify("textDocument/didSave", saved)
	}
}

func (c *client) forget(d *document) {
	c.documents = slices.DeleteFunc(c.documents, func(other *document) bool { return other == d })
	c.notify("textDocument/didClose", about(d.path))
}

// revise returns the version of a file's next text.
func (c *client) revise(path string) int {
	c.version++
	c.board.expect(path, c.version)
	return c.version
}
