package search

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// ListFolder lists what a folder holds, even what git ignores, but not what a rule guards.
// It starts at the entry first, from 1, and shows at most limit entries, unless that is 0.
func ListFolder(ctx context.Context, env *tool.Env, dir string, first, limit int) (tool.Result, error) {
	out := newReport(env, paging{offset: first - 1, limit: limit})
	if out.hidden.hides(dir) {
		return tool.Result{Text: hiddenRoot}, nil
	}
	found, err := readDir(dir)
	if err != nil {
		return tool.Result{}, fmt.Errorf("cannot list %s: %w", dir, err)
	}
	slices.SortFunc(found, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	total := 0
	for _, d := range found {
		if ctx.Err() != nil {
			return tool.Result{}, ctx.Err()
		}
		e := entry{filepath.Join(dir, d.Name()), d.Type()}
		if out.hidden.skip(e) {
			continue
		}
		total++
		out.add(printable(d.Name()) + folderMark(e))
	}
	text := fmt.Sprintf("%s is a folder with %s.\n%s", printable(dir), plural(int64(total), "item"), out.text.String())
	if out.cut != "" {
		text += fmt.Sprintf("[Items %d-%d of %d. Continue with offset=%d.]\n", first, out.lines, total, out.lines+1)
	}
	return tool.Result{Text: strings.TrimSuffix(text+out.hidden.note(false), "\n")}, nil
}

// folderMark returns a slash for a folder or a link to one.
func folderMark(e entry) string {
	isDir := e.kind.IsDir()
	if e.kind == fs.ModeSymlink {
		target, err := os.Stat(e.path)
		isDir = err == nil && target.IsDir()
	}
	if isDir {
		return "/"
	}
	return ""
}
