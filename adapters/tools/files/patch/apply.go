package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Options say how careful Apply must be.
type Options struct {
	// Strict accepts only hunks that match exactly, and in one place.
	Strict bool
	// Quote lets an error show lines of the text.
	Quote bool
}

// Result is a text after its hunks.
type Result struct {
	Text string
	// Changes are in the order of the text.
	Changes []Change
	// Remarks are sentences about the hunks whose place was not beyond doubt.
	Remarks []string
}

// Change replaces a run of lines, which may be empty.
type Change struct {
	// Start is the index of the first line, counted from 0 in the old text.
	Start   int
	Removed int
	Added   []string
}

func (c Change) end() int { return c.Start + c.Removed }

// Lines names the lines of the new text at which the first few changes start.
func (r Result) Lines() string {
	var starts []int
	shift := 0
	for _, c := range r.Changes {
		starts = append(starts, c.Start+shift)
		shift += len(c.Added) - c.Removed
	}
	return lineList(slices.Compact(starts))
}

// maxSearchedBytes bounds the work of Apply, since each hunk may pass over the whole text.
const maxSearchedBytes = 2 << 30

// Apply applies hunks to a text of under 2 GiB. The lines that no hunk removes keep every byte.
func Apply(content string, hunks []Hunk, options Options) (Result, error) {
	if most := maxSearchedBytes / (len(content) + 1); len(hunks) > most {
		return Result{}, fmt.Errorf("a patch may have %d hunks for a file of this size; send the rest in another patch", most)
	}
	l := &locator{source: &source{content: content}}
	fits := make([]fit, len(hunks))
	failure := func(i int, err error) error {
		return fmt.Errorf("hunk %d (line %d of the patch): %w", i+1, hunks[i].PatchLine, err)
	}
	for i, h := range hunks {
		found, err := l.locate(h)
		if errors.Is(err, errNoFit) {
			err = fmt.Errorf("%w. %s", err, l.describeClosest(h.Old(), options.Quote))
		}
		if err != nil {
			return Result{}, failure(i, err)
		}
		changes := changesOf(found.hunk, found.start)
		if l.collides(changes) {
			return Result{}, failure(i, errOverlap)
		}
		l.changes = append(l.changes, changes...)
		if len(h.Old()) > 0 || len(h.Headers) > 0 {
			l.cursor = found.start + len(found.hunk.Old())
		}
		fits[i] = found
	}
	result := Result{Changes: l.changes}
	for i, found := range fits {
		remarks := found.remarks(fits)
		if options.Strict && len(remarks) > 0 {
			return Result{}, failure(i, errors.New("it does not match in exactly one place"))
		}
		for _, remark := range remarks {
			result.Remarks = append(result.Remarks, fmt.Sprintf("Hunk %d %s.", i+1, remark))
		}
	}
	slices.SortStableFunc(result.Changes, func(a, b Change) int { return cmp.Or(a.Start-b.Start, a.Removed-b.Removed) })
	result.Text = splice(content, result.Changes)
	return result, nil
}

// remarks returns what was assumed in placing a hunk. A place that another of the hunks has taken raises no doubt.
func (f fit) remarks(all []fit) []string {
	var remarks []string
	if f.remark != "" {
		remarks = append(remarks, f.remark)
	}
	others := slices.DeleteFunc(slices.Clone(f.others), func(start int) bool {
		return slices.ContainsFunc(all, func(other fit) bool { return other.start == start })
	})
	if len(others) > 0 {
		const format = "went to line %d of the old text, but also fits at %s; check that this is the place you meant"
		remarks = append(remarks, fmt.Sprintf(format, f.start+1, lineList(others)))
	}
	switch f.leniency {
	case typography:
		remarks = append(remarks, "matched only when trailing blanks and typographic quotes, dashes and spaces were ignored")
	case indentation:
		remarks = append(remarks, "matched only when indentation was ignored; its new lines are indented as you gave them")
	default:
	}
	return remarks
}

// changesOf returns the changes of a hunk whose old lines start at a line.
func changesOf(h Hunk, start int) []Change {
	var changes []Change
	at := start
	for i, line := range h.Lines {
		if line.Mark == Kept {
			at++
			continue
		}
		if i == 0 || h.Lines[i-1].Mark == Kept {
			changes = append(changes, Change{Start: at})
		}
		change := &changes[len(changes)-1]
		if line.Mark == Removed {
			change.Removed++
			at++
		} else {
			change.Added = append(change.Added, line.Text)
		}
	}
	return changes
}

// splice makes ordered changes. A new line ends like the line in whose place it stands, or
// else like the line before it. A text without a last line ending stays without.
func splice(content string, changes []Change) string {
	lastEnding := endingOf(content[:strings.LastIndexByte(content, '\n')+1])
	unended := content != "" && !strings.HasSuffix(content, "\n")
	if unended {
		content += lastEnding
	}
	var out strings.Builder
	out.Grow(len(content))
	ending := endingOf(content[:strings.IndexByte(content, '\n')+1])
	at := 0
	takeLine := func() string {
		line := content[:strings.IndexByte(content, '\n')+1]
		content = content[len(line):]
		ending = endingOf(line)
		at++
		return line
	}
	for _, c := range changes {
		for at < c.Start {
			out.WriteString(takeLine())
		}
		for i := range max(c.Removed, len(c.Added)) {
			if i < c.Removed {
				takeLine()
			}
			if i < len(c.Added) && strings.HasSuffix(c.Added[i], "\r") {
				out.WriteString(c.Added[i] + "\n")
			} else if i < len(c.Added) {
				out.WriteString(c.Added[i] + ending)
			}
		}
	}
	out.WriteString(content)
	switch {
	case unended && content != "":
		return strings.TrimSuffix(out.String(), lastEnding)
	case unended:
		return strings.TrimSuffix(out.String(), endingOf(out.String()))
	}
	return out.String()
}

func endingOf(line string) string {
	if strings.HasSuffix(line, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
