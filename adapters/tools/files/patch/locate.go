package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// errNoFit means that a hunk's lines are not where the hunk could go.
var errNoFit = errors.New("its lines were not found")

// fit is where a hunk goes.
type fit struct {
	hunk Hunk
	// start is the line of the source at which the hunk's old lines start.
	start    int
	leniency leniency
	// others are some other lines at which the hunk could have been meant to start.
	others []int
	// remark tells of an assumption that was made, or is "".
	remark string
}

// locator finds the places of one file's hunks, in order.
type locator struct {
	*source
	// cursor is the line after the hunk before.
	cursor int
	// changes are those of the hunks so far.
	changes []Change
}

func (l *locator) locate(h Hunk) (fit, error) {
	if len(h.Old()) == 0 {
		return l.locateInsertion(h)
	}
	found, err := l.locateLines(h)
	// Empty lines at a hunk's end may only set it apart, or stand for the file's last line ending.
	shorter := h
	for len(shorter.Lines) > 0 && shorter.Lines[len(shorter.Lines)-1] == (Line{Mark: Kept}) {
		shorter.Lines = shorter.Lines[:len(shorter.Lines)-1]
	}
	if errors.Is(err, errNoFit) && len(shorter.Lines) < len(h.Lines) && len(shorter.Old()) > 0 {
		return l.locateLines(shorter)
	}
	return found, err
}

// locateInsertion places a hunk that only adds lines: below its header, or else at the end of the file.
func (l *locator) locateInsertion(h Hunk) (fit, error) {
	if len(h.Headers) == 0 || h.AtEnd {
		return fit{hunk: h, start: l.count()}, nil
	}
	header, ok := l.findHeaders(h.Headers, l.cursor)
	if !ok {
		header, ok = l.findHeaders(h.Headers, 0)
	}
	if !ok {
		return fit{}, fmt.Errorf("%s; give the lines around the new ones, each after a space", missingHeader(h))
	}
	found := fit{hunk: h, start: header + 1, remark: "has no lines of context, so it went right below the line that its @@ names"}
	again, ok := l.findHeaders(h.Headers, header+1)
	if ok {
		found.others = []int{again + 1}
	}
	return found, nil
}

func missingHeader(h Hunk) string {
	return "the file has no line for its header " + quote("@@ "+strings.Join(h.Headers, " @@ "))
}

// locateLines follows the format: a hunk goes to the first place after its headers, which
// come after the hunk before. Failing that, it takes a place about which there is no doubt.
func (l *locator) locateLines(h Hunk) (fit, error) {
	old := h.Old()
	if h.AtEnd {
		start := l.count() - len(old)
		places, leniency := l.find(old, start)
		if len(places) > 0 {
			return fit{hunk: h, start: start, leniency: leniency}, nil
		}
		return l.onlyPlace(h, 0)
	}
	if len(h.Headers) > 0 {
		return l.locateBelowHeaders(h)
	}
	places, leniency := l.find(old, l.cursor)
	switch {
	case len(places) == 0:
		return l.onlyPlace(h, 0) // out of order, or sharing its context with the hunk before
	case len(places) > 1 && leniency != exact:
		return fit{}, errSeveralPlaces(places)
	}
	return fit{hunk: h, start: places[0], leniency: leniency, others: places[1:]}, nil
}

func (l *locator) locateBelowHeaders(h Hunk) (fit, error) {
	firstHeader, ok := l.findHeaders(h.Headers, 0)
	if !ok {
		found, err := l.onlyPlace(h, 0)
		if err != nil {
			return fit{}, fmt.Errorf("%s, and %w", missingHeader(h), err)
		}
		found.remark = "went to the only place where it fits, though " + missingHeader(h)
		return found, nil
	}
	// The readings are the lines from which the hunk may be meant to be looked for, the format's first.
	var readings []int
	header, ok := l.findHeaders(h.Headers, l.cursor)
	if ok {
		readings = append(readings, header+1)
	}
	// The header may be repeated from the hunk before, or as the hunk's own first line.
	readings = append(readings, max(firstHeader, l.cursor))
	again, foundAgain := l.findHeaders(h.Headers, header+1)
	if ok && foundAgain {
		readings = append(readings, again+1)
	}
	var found *fit
	for _, from := range readings {
		places, leniency := l.find(h.Old(), from)
		switch {
		case len(places) == 0:
		case found == nil:
			found = &fit{hunk: h, start: places[0], leniency: leniency}
		case places[0] != found.start && !slices.Contains(found.others, places[0]):
			found.others = append(found.others, places[0])
		}
	}
	if found == nil {
		return l.onlyPlace(h, firstHeader)
	}
	return *found, nil
}

// onlyPlace returns the one place, from a line on, where the hunk fits and no other hunk is in its way.
func (l *locator) onlyPlace(h Hunk, from int) (fit, error) {
	places, leniency := l.find(h.Old(), from)
	free := slices.DeleteFunc(slices.Clone(places), func(start int) bool { return l.collides(changesOf(h, start)) })
	switch {
	case len(places) == 0:
		return fit{}, errNoFit
	case len(free) > 1 || len(places) == maxPlaces:
		return fit{}, errSeveralPlaces(places)
	case len(free) == 0:
		return fit{}, errOverlap
	}
	return fit{hunk: h, start: free[0], leniency: leniency}, nil
}

var errOverlap = errors.New("it changes lines that an earlier hunk changes too; join the two hunks into one")

// collides reports whether one of the changes overlaps a change of an earlier hunk.
func (l *locator) collides(changes []Change) bool {
	if len(changes) == 0 {
		return false
	}
	start := changes[0].Start
	end := changes[len(changes)-1].end()
	return slices.ContainsFunc(l.changes, func(earlier Change) bool { return earlier.Start < end && start < earlier.end() })
}

func errSeveralPlaces(places []int) error {
	return fmt.Errorf("it could belong at %s; copy its lines exactly, add more lines of context, "+
		"and keep the hunks in the order of the file", lineList(places))
}
