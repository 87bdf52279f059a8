package tracker

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/pathname"
	"github.com/luc-harness/luc/api"
)

// states is Tracker.States. Behind a link that is itself among the paths there is nothing, since a
// restore may put a directory in place of that link.
func (f files) states(ctx context.Context, quoted []string) (map[string]api.FileState, []api.Uncovered, error) {
	states := map[string]api.FileState{}
	var problems []api.Uncovered
	asked := slices.Sorted(slices.Values(quoted))
	aliases := f.aliases(quoted)
	for _, name := range slices.Compact(slices.Clone(asked)) {
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		path, err := f.parse(name)
		if err != nil {
			problems = append(problems, api.Uncovered{Path: name, Why: err.Error()})
			continue
		}
		if aliases[name] {
			states[name] = api.FileState{}
			continue
		}
		e, data := f.read(path)
		if !e.exists() {
			link := f.linkAbove(path)
			_, linkAsked := slices.BinarySearch(asked, pathname.Quote(link))
			if link != "" && !linkAsked {
				e.Why = whyBehindLink
			}
		}
		if e.Why != "" {
			problems = append(problems, api.Uncovered{Path: name, Why: e.Why})
			continue
		}
		if e.hasContent() {
			e.Content, err = f.contents.Put(data)
			if err != nil {
				return nil, nil, err
			}
		}
		states[name] = e.FileState
	}
	return states, problems, nil
}

// findBelow is Tracker.FindBelow. It passes over what it cannot list, which a restore then reports.
func (f files) findBelow(dir string, matches func(quoted string) bool) string {
	names, _ := f.firstNames(dir, -1)
	slices.Sort(names)
	for _, name := range names {
		path := filepath.Join(dir, name)
		if matches(pathname.Quote(path)) {
			return pathname.Quote(path)
		}
		found := f.findBelow(path, matches)
		if found != "" {
			return found
		}
	}
	return ""
}

const whyBehindLink = "it lies behind a symbolic link"

// linkAbove returns the link on the way to a path, or "".
func (f files) linkAbove(path string) string {
	for _, dir := range ancestors(f.absolute(path)) {
		stat, err := f.stat(f.relative(dir))
		if err == nil {
			if stat.IsLink() {
				return f.relative(dir)
			}
			break
		}
	}
	return ""
}

// aliases returns those among some paths that differ from another only in case, and are not how the disk spells
// the name. After a rename from a to A, a file system that ignores case still opens a, although nothing is there.
func (f files) aliases(quoted []string) map[string]bool {
	spellings := map[string][]string{}
	for _, name := range quoted {
		folded := strings.ToLower(name)
		if !slices.Contains(spellings[folded], name) {
			spellings[folded] = append(spellings[folded], name)
		}
	}
	aliases := map[string]bool{}
	listings := map[string][]string{}
	isAlias := func(path string) bool {
		dir, name := filepath.Split(f.absolute(path))
		if listings[dir] == nil {
			listings[dir], _ = f.firstNames(filepath.Clean(dir), -1) // reading the path reports the trouble
			slices.Sort(listings[dir])
		}
		_, listed := slices.BinarySearch(listings[dir], name)
		return !listed && len(listings[dir]) > 0 && !f.holds(path, entry{})
	}
	for _, names := range spellings {
		if len(names) == 1 {
			continue
		}
		for _, name := range names {
			path, err := f.parse(name)
			aliases[name] = err == nil && (isAlias(path) || slices.ContainsFunc(ancestors(path), isAlias))
		}
	}
	return aliases
}
