package index

import (
	"slices"

	"github.com/luc-harness/luc/adapters/workspace/gitignore"
)

// loadRules reads the ignore files of a directory with the given sorted names, and reports whether its
// entries must be judged anew.
func (s *scan) loadRules(dir *directory, names []string, inheritedChanged bool) bool {
	path := s.absolute(dir.path)
	var files gitignore.Files
	repo := dir.parent.repository
	_, files.IsRepository = slices.BinarySearch(names, ".git")
	if files.IsRepository {
		repo = s.repositoryAt(dir)
		files.Exclude = repo.exclude
	} else {
		delete(s.repositories, dir)
	}
	_, hasIgnoreFile := slices.BinarySearch(names, ".gitignore")
	if hasIgnoreFile {
		files.Ignore, _ = gitignore.Read(path + "/.gitignore") // one that cannot be read ignores nothing
	}
	if !inheritedChanged && files == dir.ruleFiles && repo == dir.repository {
		return false
	}
	dir.ruleFiles = files
	dir.repository = repo
	dir.matchesAll = dir.matched && !files.IsRepository
	dir.rules = dir.parent.rules.Enter(path, files)
	dir.listing = nil
	return true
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
