package lsp

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// fault is an error, with what identifies it after its line has moved.
type fault struct {
	entry
	// gist is the message without the positions in it, and code the line that it is about.
	gist, code string
}

var positionsInMessage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(:|\bline |\bLn )\d+`) })

// faultsOf returns the errors, in the order of their places.
func faultsOf(found findings, t target) (faults []fault) {
	r := &report{viewpoint: t.from, server: t.server}
	for path, diagnostics := range found {
		for _, d := range diagnostics {
			if at := (place{path, d.position}); d.severity == severityError {
				faults = append(faults, fault{entry{at, d.message}, positionsInMessage().ReplaceAllString(d.message, "$1"), strings.Clone(excerpt(r.lineAt(at)))})
			}
		}
	}
	slices.SortFunc(faults, func(a, b fault) int { return byPlace(a.entry, b.entry) })
	return faults
}

// introduced returns the faults that are left when each old one has excused a like
// one: that on a line of the same text if there is one, or else any in its file.
func introduced(before, after []fault) []fault {
	type key struct{ path, gist, code string }
	sameLine, sameFile := map[key]int{}, map[key]int{}
	for _, f := range before {
		sameLine[key{f.path, f.gist, f.code}]++
		sameFile[key{f.path, f.gist, ""}]++
	}
	excuse := func(counts map[key]int, k key) bool {
		counts[k]--
		return counts[k] >= 0
	}
	left := slices.DeleteFunc(slices.Clone(after), func(f fault) bool {
		return excuse(sameLine, key{f.path, f.gist, f.code}) && excuse(sameFile, key{f.path, f.gist, ""})
	})
	return slices.DeleteFunc(left, func(f fault) bool { return excuse(sameFile, key{f.path, f.gist, ""}) })
}
