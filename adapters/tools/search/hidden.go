package search

import (
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// hiddenPaths keeps the paths that the user's rules hide out of a search, and counts them.
// Many goroutines may use it.
type hiddenPaths struct {
	isHidden    func(path string) bool // nil hides nothing
	files, dirs atomic.Int64
}

func (h *hiddenPaths) hides(path string) bool { return h.isHidden != nil && h.isHidden(path) }

// skip reports whether an entry, or the target of a link, is hidden, and counts it if so.
func (h *hiddenPaths) skip(e entry) bool {
	if h.isHidden == nil {
		return false
	}
	isLink := e.kind&fs.ModeSymlink != 0
	hidden := h.isHidden(e.path) || isLink && h.hidesTarget(e.path)
	if !hidden {
		return false
	}
	if e.kind.IsDir() {
		h.dirs.Add(1)
	} else {
		h.files.Add(1)
	}
	return true
}

func (h *hiddenPaths) hidesTarget(link string) bool {
	target, err := disk.Resolve("/", "", link)
	return err == nil && h.isHidden(target)
}

// note returns the result's last line, or "" if nothing was passed over.
func (h *hiddenPaths) note(unfinished bool) string {
	var counts []string
	count := func(n int64, one, many string) {
		if n == 1 {
			counts = append(counts, "1 "+one)
		} else if n > 1 {
			counts = append(counts, fmt.Sprint(n, " ", many))
		}
	}
	count(h.files.Load(), "file", "files")
	count(h.dirs.Load(), "directory", "directories")
	if counts == nil {
		return ""
	}
	if unfinished {
		counts[0] = "at least " + counts[0]
	}
	return fmt.Sprintf("[Passed over %s because of permission rules.]", strings.Join(counts, " and "))
}

// hiddenRoot is the result of a search that starts at a hidden path. It is the same
// whether or not the path exists.
const hiddenRoot = "[Passed over 1 path, the one to search, because of permission rules.]"
