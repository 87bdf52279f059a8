package index

import (
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
)

const maxIgnoreFile = 4 << 20

// loadRules reads the ignore files of a directory with the given sorted names, and reports whether its
// entries must be judged anew. As in git, a repository does not inherit the rules of the one around it.
func (s *scan) loadRules(dir *directory, names []string, inheritedChanged bool) bool {
	path := s.absolute(dir.path)
	var text [2]string
	repo := dir.parent.repository
	_, isRepository := slices.BinarySearch(names, ".git")
	if isRepository {
		repo = s.repositoryAt(dir)
		text[0] = repo.exclude
	} else {
		delete(s.repositories, dir)
	}
	_, hasIgnoreFile := slices.BinarySearch(names, ".gitignore")
	if hasIgnoreFile {
		text[1] = readRules(path + "/.gitignore")
	}
	if !inheritedChanged && text == dir.ruleText && repo == dir.repository {
		return false
	}
	dir.ruleText = text
	dir.repository = repo
	dir.matchesAll = dir.matched && !isRepository
	dir.rules = dir.parent.rules
	if isRepository {
		dir.rules = nil
	}
	dir.rules = dir.rules.With(path, []byte(text[0])).With(path, []byte(text[1]))
	return true
}

// readRules returns the text of an ignore file. One that cannot be read ignores nothing,
// and git follows no link to one.
func readRules(path string) string {
	file, info, err := disk.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info.Size() > maxIgnoreFile {
		return ""
	}
	data, _ := disk.ReadUpTo(file, info.Size(), maxIgnoreFile)
	return string(data)
}

// judge returns the fields of that name for an entry's node.
func (s *scan) judge(dir *directory, name string, isDir bool) (matched, ignored bool) {
	if name == ".git" {
		return true, true
	}
	if dir.rules == nil && !dir.matchesAll {
		return false, false
	}
	path := dir.join(name)
	matched = dir.matchesAll || dir.rules.Ignores(s.absolute(path), isDir)
	return matched, matched && !dir.repository.tracks(path, isDir)
}
