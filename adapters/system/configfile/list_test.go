package configfile

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// nest is a chain of folders, of which the last holds the files.
type nest struct {
	asset.Files
	depth, files int
}

func (n nest) ReadDir(dir string) (entries []asset.Entry) {
	if strings.Count(dir, "/") < n.depth {
		return []asset.Entry{{Name: "in", IsDir: true}}
	}
	for range n.files {
		entries = append(entries, asset.Entry{Name: "a.md"})
	}
	return entries
}

func TestListSaysWhichLimitItMet(t *testing.T) {
	for _, c := range []struct {
		nest
		deep  bool
		paths int
		fault string
	}{
		{nest{files: maxFiles}, true, maxFiles, ""},
		{nest{files: maxFiles + 1}, true, maxFiles, "top: only the first 10,000"},
		{nest{depth: maxDepth, files: 1}, true, 1, ""},
		{nest{depth: maxDepth + 1, files: 1}, true, 0, "top" + strings.Repeat("/in", maxDepth+1) + ": folders over 8 levels"},
		{nest{depth: maxDepth + 1, files: 1}, false, 0, ""},
	} {
		paths, faults := List(c.nest, api.KindTool, "top", c.deep, ".md")
		said := ""
		for _, d := range faults.Diagnostics {
			said += d.String()
		}
		if len(paths) != c.paths || !strings.HasPrefix(said, c.fault) || c.fault == "" && said != "" {
			t.Errorf("%+v: %d paths, and %q", c, len(paths), said)
		}
	}
}
