// Package memory reads the notes that the model keeps about a project. The model
// writes them itself, with the file tools.
package memory

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/document/frontmatter"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// IndexName is the file that the model is shown in every session.
const IndexName = "MEMORY.md"

const (
	maxIndexLines = 200
	maxIndexBytes = 25_000
)

// Folder is one project's memory. It need not exist. Links in it are not followed.
type Folder struct {
	// Dir has its own links resolved.
	Dir   string
	Files *disk.Files
}

// Index returns the start of the index, without the lines that link to hidden entries.
func (f Folder) Index() string {
	data, err := disk.Load(filepath.Join(f.Dir, IndexName))
	if err != nil {
		return "[The index cannot be read: " + err.Error() + "]"
	}
	if len(data) == 0 {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(frontmatter.Decode(data)), "\n")
	cut := len(lines) > maxIndexLines
	lines = lines[:min(len(lines), maxIndexLines)]
	for _, entry := range f.Entries() {
		if entry.Hidden {
			lines = slices.DeleteFunc(lines, linksTo(entry.Path))
		}
	}
	index := strings.Join(lines, "\n")
	if cut || len(index) > maxIndexBytes {
		return render.Prefix(index, maxIndexBytes) + "\n[The index is too long and is cut here. Shorten it.]"
	}
	return index
}

// Entries lists the files besides the index, by name.
func (f Folder) Entries() []api.MemoryEntry {
	entries := []api.MemoryEntry{}
	files, _ := os.ReadDir(f.Dir) // a missing folder has none
	for _, file := range files {
		name, isNote := strings.CutSuffix(file.Name(), ".md")
		if !isNote || file.Name() == IndexName {
			continue
		}
		path := filepath.Join(f.Dir, file.Name())
		data, _ := disk.Load(path) // it is listed all the same, so that it can be deleted
		fields, body := frontmatter.Parse(data, "name", "description", "type", "ttl_days", "disabled")
		firstLine, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
		entries = append(entries, api.MemoryEntry{
			Name:        name,
			Path:        path,
			Description: cmp.Or(fields.String("description"), firstLine),
			Hidden:      isExpired(file, fields.Int("ttl_days")) || fields.Bool("disabled"),
		})
	}
	return entries
}

// isExpired reports whether a note was last changed over ttlDays ago. Without ttlDays, it never expires.
func isExpired(file os.DirEntry, ttlDays int) bool {
	info, err := file.Info()
	return err == nil && ttlDays > 0 && time.Since(info.ModTime()).Hours()/24 > float64(ttlDays)
}

// Delete removes an entry and the lines of the index that link to it, or the index itself.
func (f Folder) Delete(name string) error {
	name = strings.TrimSuffix(name, ".md") + ".md"
	path := filepath.Join(f.Dir, name)
	if name != filepath.Base(name) || os.Remove(path) != nil {
		return api.Errorf(api.CodeNotFound, "there is no memory %.80q; `luc memory list` names them", name)
	}
	return f.Files.Update(filepath.Join(f.Dir, IndexName), func(index []byte) ([]byte, error) {
		if index == nil {
			return nil, nil
		}
		lines := slices.Collect(strings.Lines(string(index)))
		kept := strings.Join(slices.DeleteFunc(lines, linksTo(path)), "")
		return []byte(kept), nil
	})
}

func linksTo(path string) func(line string) bool {
	name := filepath.Base(path)
	return func(line string) bool {
		return strings.Contains(line, "("+name+")") || strings.Contains(line, "(./"+name+")") || strings.Contains(line, "("+path+")")
	}
}
