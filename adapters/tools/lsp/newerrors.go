package lsp

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// codeError is an error in the user's code, with what identifies it after its line has moved.
type codeError struct {
	entry
	// message is the server's message without the line and column numbers in it.
	message string
	// sourceLine is the text of the line that the error is about.
	sourceLine string
}

var positionsInMessage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(:|\bline |\bLn )\d+`) })

// codeErrorsOf returns the diagnostics that are errors, sorted by location.
func codeErrorsOf(found diagnosticsByFile, t target) []codeError {
	r := &report{view: t.view, server: t.server}
	var all []codeError
	for path, diagnostics := range found {
		for _, d := range diagnostics {
			if d.severity != severityError {
				continue
			}
			at := location{path, d.position}
			all = append(all, codeError{
				entry:      entry{at, d.message},
				message:    positionsInMessage().ReplaceAllString(d.message, "$1"),
				sourceLine: strings.Clone(excerpt(r.lineAt(at))), // The copy lets go of the whole file's text.
			})
		}
	}
	slices.SortFunc(all, func(a, b codeError) int { return compareEntries(a.entry, b.entry) })
	return all
}

// newErrorsIn returns the errors of now that before does not account for. Each old error
// accounts for one error with the same message: preferably on a line with the same text,
// and otherwise anywhere in its file.
func newErrorsIn(now, before []codeError) []codeError {
	type inFile struct{ path, message string }
	type onLine struct{ path, message, sourceLine string }
	oldInFile := map[inFile]int{}
	oldOnLine := map[onLine]int{}
	for _, e := range before {
		oldInFile[inFile{e.path, e.message}]++
		oldOnLine[onLine{e.path, e.message, e.sourceLine}]++
	}
	var unmatched []codeError
	for _, e := range now {
		line := onLine{e.path, e.message, e.sourceLine}
		if oldOnLine[line] > 0 {
			oldOnLine[line]--
			oldInFile[inFile{e.path, e.message}]--
		} else {
			unmatched = append(unmatched, e)
		}
	}
	var fresh []codeError
	for _, e := range unmatched {
		file := inFile{e.path, e.message}
		if oldInFile[file] > 0 {
			oldInFile[file]--
		} else {
			fresh = append(fresh, e)
		}
	}
	return fresh
}
