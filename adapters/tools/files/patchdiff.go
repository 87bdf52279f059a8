package files

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

// maxPatchDiffBytes is the size after which the diff of a patch only names its further files.
const maxPatchDiffBytes = 2 * maxDiffBytes

// diff shows the whole patch, one file after another. A deleted file becomes /dev/null, and a
// file that was moved to a new name has its old and its new name in one header.
func (p *patchPlan) diff() string {
	renamed := map[string]bool{}
	for _, file := range p.files {
		if p.isRename(file) {
			renamed[file.movedFrom] = true
		}
	}
	var out strings.Builder
	for _, file := range p.files {
		if renamed[file.path] || disk.Same(file.before, file.content) {
			continue
		}
		from := file
		if p.isRename(file) {
			from = p.file(file.movedFrom)
		}
		fmt.Fprintf(&out, "--- %s\n+++ %s\n", nameInDiff(from.path, from.before), nameInDiff(file.path, file.content))
		if out.Len() > maxPatchDiffBytes {
			fmt.Fprintf(&out, "\\ The diff is cut here: %d bytes (sha256 %s) become %d bytes (sha256 %s)\n",
				len(from.before), tool.Digest(from.before), len(file.content), tool.Digest(file.content))
			continue
		}
		_, hunks, _ := strings.Cut(unifiedDiff("file", from.before, file.content), "+++ file\n")
		out.WriteString(hunks)
	}
	return out.String()
}

// isRename reports whether a file has come from a path that is now empty, to one that was empty.
func (p *patchPlan) isRename(file *patchedFile) bool {
	return file.movedFrom != "" && file.before == nil && p.file(file.movedFrom).content == nil
}

func nameInDiff(path string, content []byte) string {
	switch {
	case content == nil:
		return "/dev/null"
	case strings.ContainsFunc(path, unicode.IsControl):
		return strconv.Quote(path)
	}
	return strings.ToValidUTF8(path, "\uFFFD")
}
