// Package memory reads the notes that the model keeps about a project. It writes
// them itself, with the file tools.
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
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
)

// IndexName is the file that the model is shown in every session.
const IndexName = "MEMORY.md"

const maxIndexLines, maxIndexBytes = 200, 25_000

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
	index := []byte(strings.Join(lines, "\n"))
	if cut || len(index) > maxIndexBytes {
		return string(text.Prefix(index, maxIndexBytes)) + "\n[The index is too long and is cut here. Shorten it.]"
	}
	return string(index)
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
		first, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
		info, err := file.Info()
		expired := err == nil && fields.Int("ttl_days") > 0 && time.Since(info.ModTime()).Hours()/24 > float64(fields.Int("ttl_days"))
		entries = append(entries, api.MemoryEntry{Name: name, Path: path, Description: cmp.Or(fields.String("description"), first), Hidden: expired || fields.Bool("disabled")})
	}
	return entries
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
		return append([]byte{}, strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(string(index))), linksTo(path)), "")...), nil
	})
}

func linksTo(path string) func(line string) bool {
	name := filepath.Base(path)
	return func(line string) bool {
		return strings.Contains(line, "("+name+")") || strings.Contains(line, "(./"+name+")") || strings.Contains(line, "("+path+")")
	}
}
