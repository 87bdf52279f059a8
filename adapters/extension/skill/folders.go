package skill

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

const maxFolders = 10_000

// LoadSkills returns the skills at any depth of a folder and, outside a plugin,
// the Markdown files directly in it. It does not look below a skill.
func LoadSkills(files asset.Files, dir string, o Origin) asset.Found {
	s := search{files: files, origin: o}
	top := openFolder(files, dir)
	if top.isSkill() {
		s.found.Add(top.load(files, o))
	}
	for _, entry := range top.entries {
		if o.Plugin == "" && !entry.IsDir && isEntry(entry.Name) && !isSkipped(entry.Name) && entry.Name != top.markdown {
			s.found.Add(loadLoose(files, filepath.Join(dir, entry.Name), o))
		}
	}
	s.below(top, nil)
	if s.visited > maxFolders {
		s.found.Add(configfile.Fault(api.KindSkill, dir, fmt.Errorf("it has over %d folders, and the rest were passed over; move out what is no skill", maxFolders)))
	}
	return s.found
}

// LoadSkill returns the skill that a folder is, or nothing if it is none.
func LoadSkill(files asset.Files, dir string, o Origin) asset.Found {
	if f := openFolder(files, dir); f.isSkill() {
		return f.load(files, o)
	}
	return asset.Found{}
}

type search struct {
	files   asset.Files
	origin  Origin
	visited int
	found   asset.Found
}

// below searches the folders in a folder, unless a link has led back to one above.
func (s *search) below(parent folder, above []fs.FileInfo) {
	if len(parent.entries) == 0 {
		return
	}
	info, err := s.files.Stat(parent.dir)
	if err != nil || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return
	}
	for _, entry := range parent.entries {
		if !entry.IsDir || isSkipped(entry.Name) {
			continue
		}
		if s.visited++; s.visited > maxFolders {
			return
		}
		if f := openFolder(s.files, filepath.Join(parent.dir, entry.Name)); f.isSkill() {
			s.found.Add(f.load(s.files, s.origin))
		} else {
			s.below(f, append(above, info))
		}
	}
}

func isSkipped(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "__pycache__"
}

// folder is a listing, with the names that SKILL.md and luc.yaml have in it.
type folder struct {
	dir                string
	entries            []asset.Entry
	markdown, manifest string
}

func openFolder(files asset.Files, dir string) folder {
	f := folder{dir: filepath.Clean(dir)}
	f.entries = files.ReadDir(f.dir)
	f.markdown, f.manifest = f.file("SKILL.md"), cmp.Or(f.file("luc.yaml"), f.file("luc.yml"), f.file("luc.json"))
	return f
}

func (f folder) file(name string) string {
	for _, entry := range f.entries {
		if !entry.IsDir && strings.EqualFold(entry.Name, name) {
			return entry.Name
		}
	}
	return ""
}

func (f folder) isSkill() bool { return f.markdown != "" || f.manifest != "" }

func (f folder) load(files asset.Files, o Origin) asset.Found {
	d := definition{document: document{kind: api.KindSkill, path: filepath.Join(f.dir, cmp.Or(f.markdown, f.manifest))}}
	if f.markdown != "" {
		read, err := readDocument(files, api.KindSkill, d.path)
		if err != nil {
			return configfile.Fault(api.KindSkill, d.path, err)
		}
		d = define(read)
	}
	if f.manifest != "" {
		path := filepath.Join(f.dir, f.manifest)
		if err := d.overlay(files, path); err != nil {
			return configfile.Fault(api.KindSkill, path, err)
		}
	}
	if o.Plugin != "" {
		d.name = ""
	}
	d.name, d.dir = tokenOr(d.name, filepath.Base(f.dir)), f.dir
	d.hasFiles = slices.ContainsFunc(f.entries, func(e asset.Entry) bool { return e.Name != f.markdown && e.Name != f.manifest })
	return d.load(o)
}

func loadLoose(files asset.Files, path string, o Origin) asset.Found {
	read, err := readDocument(files, api.KindSkill, path)
	if err != nil {
		return configfile.Fault(api.KindSkill, path, err)
	}
	d := define(read)
	d.name = tokenOr(d.name, configfile.Stem(path))
	return d.load(o)
}
