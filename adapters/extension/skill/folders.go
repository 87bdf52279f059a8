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
		isSkillFile := !entry.IsDir && isDocument(entry.Name) && !isSkipped(entry.Name) && entry.Name != top.markdown
		if isSkillFile && o.Plugin == "" {
			s.found.Add(loadSkillFile(files, filepath.Join(dir, entry.Name), o))
		}
	}
	s.descend(top, nil)
	if s.visited > maxFolders {
		err := fmt.Errorf("it has over %d folders, and the rest were passed over; move out what is no skill", maxFolders)
		s.found.Add(configfile.Fault(api.KindSkill, dir, err))
	}
	return s.found
}

// LoadSkill returns the skill in one folder, or nothing if the folder is not a skill.
func LoadSkill(files asset.Files, dir string, o Origin) asset.Found {
	if f := openFolder(files, dir); f.isSkill() {
		return f.load(files, o)
	}
	return asset.Found{}
}

// search is one walk through a tree of folders.
type search struct {
	files   asset.Files
	origin  Origin
	visited int
	found   asset.Found
}

// descend searches the folders in a folder, unless a link has led back to one of its ancestors.
func (s *search) descend(parent folder, ancestors []fs.FileInfo) {
	if len(parent.entries) == 0 {
		return
	}
	info, err := s.files.Stat(parent.dir)
	if err != nil || slices.ContainsFunc(ancestors, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return
	}
	for _, entry := range parent.entries {
		if !entry.IsDir || isSkipped(entry.Name) {
			continue
		}
		s.visited++
		if s.visited > maxFolders {
			return
		}
		f := openFolder(s.files, filepath.Join(parent.dir, entry.Name))
		if f.isSkill() {
			s.found.Add(f.load(s.files, s.origin))
		} else {
			s.descend(f, append(ancestors, info))
		}
	}
}

func isSkipped(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "__pycache__"
}

// folder is the listing of a folder that may be a skill.
type folder struct {
	dir     string
	entries []asset.Entry
	// markdown and manifest are the names that SKILL.md and luc.yaml have here, or "".
	markdown string
	manifest string
}

func openFolder(files asset.Files, dir string) folder {
	f := folder{dir: filepath.Clean(dir)}
	f.entries = files.ReadDir(f.dir)
	f.markdown = f.findFile("SKILL.md")
	f.manifest = cmp.Or(f.findFile("luc.yaml"), f.findFile("luc.yml"), f.findFile("luc.json"))
	return f
}

// findFile returns the name of the file that matches in any letter case, or "".
func (f folder) findFile(name string) string {
	for _, entry := range f.entries {
		if !entry.IsDir && strings.EqualFold(entry.Name, name) {
			return entry.Name
		}
	}
	return ""
}

func (f folder) isSkill() bool { return f.markdown != "" || f.manifest != "" }

func (f folder) load(files asset.Files, o Origin) asset.Found {
	path := filepath.Join(f.dir, cmp.Or(f.markdown, f.manifest))
	doc := document{kind: api.KindSkill, path: path}
	if f.markdown != "" {
		var err error
		doc, err = readDocument(files, api.KindSkill, path)
		if err != nil {
			return configfile.Fault(api.KindSkill, path, err)
		}
	}
	d := newDefinition(doc)
	if f.manifest != "" {
		manifest := filepath.Join(f.dir, f.manifest)
		if err := d.applyManifest(files, manifest); err != nil {
			return configfile.Fault(api.KindSkill, manifest, err)
		}
	}
	if o.Plugin != "" {
		d.name = "" // A plugin's skill is always named after its folder.
	}
	d.name = plainNameOr(d.name, filepath.Base(f.dir))
	d.dir = f.dir
	d.hasResources = slices.ContainsFunc(f.entries, func(e asset.Entry) bool { return e.Name != f.markdown && e.Name != f.manifest })
	return d.load(o)
}

// loadSkillFile loads a skill that is one Markdown file, with no folder of its own.
func loadSkillFile(files asset.Files, path string, o Origin) asset.Found {
	doc, err := readDocument(files, api.KindSkill, path)
	if err != nil {
		return configfile.Fault(api.KindSkill, path, err)
	}
	d := newDefinition(doc)
	d.name = plainNameOr(d.name, configfile.Stem(path))
	return d.load(o)
}
