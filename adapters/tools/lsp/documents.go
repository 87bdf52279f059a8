package lsp

import (
	"context"
	"maps"
	"slices"
)

// maxOpen is how many files a server has open. The file that was used longest ago is closed.
const maxOpen = 32

// maxRecent is how many files are checked around an edit, if the server cannot report on the whole workspace.
const maxRecent = 6

// document is a file whose text the server has from luc, and not from the disk.
type document struct {
	path string
	source
}

// canCatchUp reports whether catchUp can make the server see the changes before its next answer.
func (c *client) canCatchUp(changes map[string]int) bool {
	if !c.slowOnClosedFiles {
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
		if now, err := loadSource(d.path); err != nil {
			c.closeDocument(d)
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
	if c.slowOnClosedFiles {
		for _, path := range paths {
			_, _ = c.open(path) // A file that cannot be read is of no use to the server either.
		}
	}
}

// prepareFile makes sure that the server knows a file, and returns the file as the server has it.
func (c *client) prepareFile(ctx context.Context, path string) (source, error) {
	now, err := loadSource(path)
	if err != nil {
		return source{}, err
	}
	if !c.goplsLoadsFromDisk(ctx, path, now) {
		now, err = c.open(path)
		if err != nil {
			return source{}, err
		}
	}
	c.recent = c.recentWith(path)
	return now, nil
}

// recentWith returns the list of recent files with path moved to its front.
func (c *client) recentWith(path string) []string {
	others := slices.DeleteFunc(slices.Clone(c.recent), func(other string) bool { return other == path })
	return append([]string{path}, others[:min(len(others), maxRecent-1)]...)
}

func (c *client) isOpen(path string) bool {
	return slices.ContainsFunc(c.documents, func(d *document) bool { return d.path == path })
}

// open gives the server a file as it is now.
func (c *client) open(path string) (source, error) {
	now, err := loadSource(path)
	if err != nil {
		return now, err
	}
	d := &document{path, now}
	if i := slices.IndexFunc(c.documents, func(d *document) bool { return d.path == path }); i >= 0 {
		d = c.documents[i]
		c.documents = slices.Delete(c.documents, i, i+1)
		c.update(d, now)
	} else {
		c.notify("textDocument/didOpen", object{"textDocument": object{
			"uri":        uriOf(path),
			"languageId": c.languageOf(path),
			"version":    c.nextVersion(path),
			"text":       now.text,
		}})
	}
	c.documents = slices.Insert(c.documents, 0, d)
	if len(c.documents) > maxOpen {
		c.closeDocument(c.documents[maxOpen])
	}
	return now, nil
}

// update sends the new text of an open file, if the text has changed.
func (c *client) update(d *document, now source) {
	if d.text == now.text {
		return
	}
	d.source = now
	c.notify("textDocument/didChange", object{
		"textDocument":   object{"uri": uriOf(d.path), "version": c.nextVersion(d.path)},
		"contentChanges": []object{{"text": now.text}},
	})
	// Some servers check a file only when it is saved.
	if save := c.capabilities.Get("textDocumentSync.save"); save.IsObject() || save.Bool() {
		saved := documentParams(d.path)
		if save.Get("includeText").Bool() {
			saved["text"] = now.text
		}
		c.notify("textDocument/didSave", saved)
	}
}

func (c *client) closeDocument(d *document) {
	c.documents = slices.DeleteFunc(c.documents, func(other *document) bool { return other == d })
	c.notify("textDocument/didClose", documentParams(d.path))
}

// nextVersion returns the version for a file's next text, and makes the inbox expect its diagnostics.
func (c *client) nextVersion(path string) int {
	c.version++
	c.inbox.expect(path, c.version)
	return c.version
}
