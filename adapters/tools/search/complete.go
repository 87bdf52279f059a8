package search

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/engine/tool"
)

// CompletePath returns the files below env.Dir that Glob would list and whose paths hold
// the query's letters in order: at most limit, the closest first.
func CompletePath(ctx context.Context, indexes *indexpool.Pool, env *tool.Env, query string, limit int) (paths []string, more bool) {
	type match struct {
		path string
		rank int
	}
	var best []match
	prune := func() {
		slices.SortStableFunc(best, func(a, b match) int { return cmp.Or(a.rank-b.rank, len(a.path)-len(b.path)) })
		if len(best) > limit {
			best = best[:limit]
			more = true
		}
	}
	query = strings.ToLower(query)
	w := newWalker(newReport(env, paging{}), func(entry) bool { return true })
	w.indexed = indexFor(indexes, env, env.Dir)
	for path := range w.files(ctx, env.Workspace, env.Dir) {
		path = relativeTo(env.Dir, path)
		rank, fits := matchRank(strings.ToLower(path), query)
		if !fits {
			continue
		}
		best = append(best, match{path, rank})
		if len(best) > 8*limit {
			prune()
		}
	}
	prune()
	paths = []string{}
	for _, m := range best {
		paths = append(paths, m.path)
	}
	return paths, more
}

// matchRank reports whether a path fits the query, and how closely. A lower rank is closer.
func matchRank(path, query string) (rank int, fits bool) {
	name := filepath.Base(path)
	switch {
	case strings.HasPrefix(name, query):
		return 0, true
	case strings.Contains(name, query):
		return 1, true
	case strings.Contains(path, query):
		return 2, true
	}
	for _, letter := range query {
		_, rest, found := strings.Cut(path, string(letter))
		if !found {
			return 0, false
		}
		path = rest
	}
	return 3, true
}
