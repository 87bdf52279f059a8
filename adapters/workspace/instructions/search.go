package instructions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/adapters/extension/document/frontmatter"
	"github.com/luc-harness/luc/adapters/extension/document/markdown"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/tool"
)

// The limits of one search.
const (
	maxFileSize  = 4 << 20
	maxTotalSize = 8 << 20
	maxDepth     = 5
	// maxSteps counts imports, the alternatives of globs and the entries of rule folders.
	maxSteps    = 4096
	maxProblems = 20
)

// search gathers a Set.
type search struct {
	Set
	size  int64
	steps int
}

// origin says how a file was reached.
type origin struct {
	// global is set for the user's own files, which may lead anywhere.
	global bool
	// base is the folder to which the globs of a rule apply.
	base string
	// depth counts the imports on the way.
	depth int
}

// addFolder takes the instructions of a project's folder, or of a folder above the project.
func (s *search) addFolder(dir string) {
	limit := fewEntries
	if tool.Within(dir, s.loader.Workspace) {
		limit = manyEntries
	}
	found := find(dir, limit, "AGENTS.md", "CLAUDE.md", ".claude", "CLAUDE.local.md")
	agents, claude, configFolders, local := found[0], found[1], found[2], found[3]
	from := origin{base: dir}
	s.addFiles(slices.Concat(agents, claude), from)
	for _, config := range configFolders {
		s.addConfigFolder(config, from)
	}
	s.addFiles(local, from)
}

// addConfigFolder takes the instructions of a global folder or a project's .claude.
func (s *search) addConfigFolder(dir string, from origin) {
	found := find(dir, manyEntries, "AGENTS.md", "CLAUDE.md", "rules")
	agents, claude, ruleFolders := found[0], found[1], found[2]
	s.addFiles(slices.Concat(agents, claude), from)
	for _, rules := range ruleFolders {
		s.addRuleFolder(rules, from)
	}
}

func (s *search) addFiles(paths []string, from origin) {
	for _, path := range paths {
		if resolved, content, ok := s.readLinked(path, from); ok {
			s.add(File{resolved, frontmatter.Decode(content)}, from)
		}
	}
}

// add takes a file and its imports. A copy of an earlier file is left out, but its
// imports are followed, since from its folder they may name other files.
func (s *search) add(file File, from origin) {
	if s.visited[file.Path] || (s.loader.Skipped != nil && s.loader.Skipped(file.Path)) {
		return
	}
	s.visited[file.Path] = true
	if trimmed := strings.TrimSpace(file.Text); trimmed != "" && !s.texts[trimmed] {
		s.texts[trimmed] = true
		s.Files = append(s.Files, file)
	}
	for mention := range mentions(file.Text) {
		if !s.countSteps(1, file.Path) {
			return
		}
		if target := s.locate(mention, filepath.Dir(file.Path)); target != "" && !s.visited[target] {
			s.addImport(target, file.Path, from)
		}
	}
}

// locate returns the resolved path of the file that a mention names, or "".
func (s *search) locate(mention, dir string) string {
	for _, reading := range markdown.CandidatePaths(mention) {
		if rest, ok := strings.CutPrefix(reading, "~/"); ok && s.loader.Home != "" {
			reading = s.loader.Home + "/" + rest
		} else if !filepath.IsAbs(reading) {
			reading = dir + "/" + reading
		}
		// Resolving takes a call for each part of the path, and most mentions name nothing.
		if info, err := os.Stat(reading); err == nil && !info.IsDir() {
			path, _ := disk.Resolve("", "", reading)
			return path
		}
	}
	return ""
}

func (s *search) addImport(target, importer string, from origin) {
	switch {
	case from.depth == maxDepth:
		s.problem("%s imports %s, which was left out: imports go %d levels deep; import it from a file nearer the top",
			importer, target, maxDepth)
	case !from.global && !s.readable(target):
		s.problem("%s imports %s, which was left out: %s", importer, target, notReadable)
	default:
		content, err := s.read(target)
		if err != nil {
			s.leftOut(target, err)
			return
		}
		s.add(File{target, frontmatter.Decode(content)}, origin{global: from.global && s.isGlobal(target), depth: from.depth + 1})
	}
}

const notReadable = "your permission rules do not allow reading it; add a Read rule if you trust it"

func (s *search) readable(path string) bool {
	return s.loader.Readable != nil && s.loader.Readable(path)
}

// isGlobal reports whether an imported file is the user's own. A repository's file is
// not, whoever imports it.
func (s *search) isGlobal(path string) bool {
	return slices.ContainsFunc(s.loader.Global, func(dir string) bool {
		dir = resolveFolder(dir)
		inNestedWorkspace := tool.Within(s.loader.Workspace, dir) && tool.Within(path, s.loader.Workspace)
		return tool.Within(path, dir) && !inNestedWorkspace
	})
}

// readLinked reads a file that is new to the search and may lie behind links.
func (s *search) readLinked(path string, from origin) (resolved string, content []byte, ok bool) {
	if s.visited[path] {
		return "", nil, false
	}
	resolved = path
	content, err := s.read(path)
	if errors.Is(err, disk.ErrRelinked) {
		resolved, err = disk.Resolve("", "", path)
		switch {
		case err != nil:
		case s.visited[resolved]:
			return "", nil, false
		case !from.global && !s.readable(resolved):
			err = fmt.Errorf("it links to %s, and %s", resolved, notReadable)
		default:
			content, err = s.read(resolved)
		}
	}
	if err != nil {
		s.leftOut(path, err)
	}
	return resolved, content, err == nil
}

// read follows no link, so what was checked is what is read.
func (s *search) read(path string) ([]byte, error) {
	file, info, err := disk.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; repair or remove it", err)
	}
	defer file.Close()
	switch {
	case info.Size() > maxFileSize:
		return nil, errors.New("it is larger than 4 MiB; shorten it")
	case s.size+info.Size() > maxTotalSize:
		return nil, errors.New("the instructions would be larger than 8 MiB together; shorten them")
	}
	s.size += info.Size()
	// Stopping at the stated size spares a call, and some files of the kernel never end.
	content, err := disk.ReadUpTo(file, info.Size(), info.Size())
	if err == nil && text.IsBinary(content) {
		err = errors.New("it is not text; save it as UTF-8")
	}
	return content, err
}

// countSteps counts steps in the file or folder at path, and reports whether they are within maxSteps.
func (s *search) countSteps(steps int, path string) bool {
	if s.steps > maxSteps {
		return false
	}
	s.steps += steps
	if s.steps > maxSteps {
		s.problem("imports and rules were left out from %s on: there are more than %d of them; remove some", path, maxSteps)
	}
	return s.steps <= maxSteps
}

func (s *search) leftOut(path string, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("it links to a file that does not exist; repair or remove the link")
	}
	s.problem("%s was left out: %v", path, err)
}

func (s *search) problem(format string, args ...any) {
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, fmt.Sprintf(format, args...))
	switch {
	case slices.Contains(s.Problems, line):
	case len(s.Problems) < maxProblems:
		s.Problems = append(s.Problems, line)
	case len(s.Problems) == maxProblems:
		s.Problems = append(s.Problems, "more instructions were left out; fix the problems above to see which")
	}
}
