package search

import (
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// screen keeps from a search what the user's rules hide, and counts it. Many
// goroutines may use it.
type screen struct {
	hidden      func(path string) bool // nil hides nothing
	files, dirs atomic.Int64
}

func (s *screen) hides(path string) bool { return s.hidden != nil && s.hidden(path) }

// passesOver reports whether to leave out an entry that the search would include.
func (s *screen) passesOver(e entry) bool {
	if s.hidden == nil || !s.hidden(e.path) && (e.kind&fs.ModeSymlink == 0 || !s.hidesTarget(e.path)) {
		return false
	}
	if e.kind.IsDir() {
		s.dirs.Add(1)
	} else {
		s.files.Add(1)
	}
	return true
}

func (s *screen) hidesTarget(link string) bool {
	target, err := disk.Resolve("/", "", link)
	return err == nil && s.hidden(target)
}

// note returns the result's last line, or "" if nothing was passed over.
func (s *screen) note(truncated bool) string {
	var counts []string
	count := func(n int64, one, many string) {
		if n == 1 {
			counts = append(counts, "1 "+one)
		} else if n > 1 {
			counts = append(counts, fmt.Sprint(n, " ", many))
		}
	}
	count(s.files.Load(), "file", "files")
	count(s.dirs.Load(), "directory", "directories")
	if counts == nil {
		return ""
	}
	if truncated {
		counts[0] = "at least " + counts[0]
	}
	return fmt.Sprintf("[Passed over %s because of permission rules.]", strings.Join(counts, " and "))
}

// hiddenRoot is the result of a search that starts at a hidden path. It is the same
// whether or not that exists.
const hiddenRoot = "[Passed over 1 path, the one to search, because of permission rules.]"
