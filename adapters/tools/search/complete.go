package search

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// Names returns the files below env.Dir that Glob would list and whose paths hold
// the query's letters in order: at most limit, the closest first.
func Names(ctx context.Context, env *tool.Env, query string, limit int) (paths []string, more bool) {
	type match struct {
		path string
		rank int
	}
	var best []match
	prune := func() {
		slices.SortStableFunc(best, func(a, b match) int { return cmp.Or(a.rank-b.rank, len(a.path)-len(b.path)) })
		more, best = more || len(best) > limit, best[:min(len(best), limit)]
	}
	out, query := newReport(env, 0), strings.ToLower(query)
	w := newWalker(out, func(entry) bool { return true })
	for path := range w.files(ctx, env.Workspace, env.Dir) {
		path = below(env.Dir, path)
		if rank, fits := closeness(strings.ToLower(path), query); fits {
			if best = append(best, match{path, rank}); len(best) > 8*limit {
				prune()
			}
		}
	}
	prune()
	paths = []string{}
	for _, m := range best {
		paths = append(paths, m.path)
	}
	return paths, more
}

// closeness is lowest for a file whose name starts with the query.
func closeness(path, query string) (rank int, fits bool) {
	name := filepath.Base(path)
	if rank = slices.Index([]bool{strings.HasPrefix(name, query), strings.Contains(name, query), strings.Contains(path, query)}, true); rank >= 0 {
		return rank, true
	}
	for _, letter := range query {
		if _, path, fits = strings.Cut(path, string(letter)); !fits {
			return 0, false
		}
	}
	return 3, true
}
