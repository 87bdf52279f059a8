package files

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/tools/files/pdf"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// seenState is what the model has seen of a file's present content. The zero value means all of it.
type seenState struct {
	never bool // the model has not seen the file
	stale bool // the model saw other content
	// pending means that the model made this call before it had the result of its last Read.
	pending bool
	// unseen lists the lines that the model has not been shown, as Read numbers them.
	unseen []api.LineRange
}

func seenStateOf(seen tool.Seen, current []byte) seenState {
	switch {
	case current == nil:
		return seenState{}
	case seen.SHA256 == "":
		return seenState{never: true}
	case seen.SHA256 != tool.Digest(current):
		return seenState{stale: true}
	}
	return seenState{pending: seen.Pending, unseen: seen.Unseen}
}

func (s seenState) whole() bool { return !s.never && !s.stale && len(s.unseen) == 0 }

// checkWhole says what the model must do before it may replace all of a file.
// pageSize is the size of one page of Read.
func (s seenState) checkWhole(path string, current []byte, pageSize int) error {
	const removeIt = "if all of it is meant to go, remove it with a shell command and then Write it"
	switch {
	case s.whole() && s.pending:
		return errPending(path)
	case s.whole():
		return nil
	case pdf.Is(path, current):
		return fmt.Errorf("%s is a PDF, whose own bytes Read does not show, so nothing was written; %s", path, removeIt)
	case !text.IsReadable(current) && !isImage(current):
		return fmt.Errorf("%s is a binary file that Read cannot show, so nothing was written; %s", path, removeIt)
	case s.stale:
		return errStale(path)
	case s.never:
		return fmt.Errorf("%s exists and you have not read it, so nothing was written; "+
			"Read it first (a shell command's output does not count), or use Edit to change part of it", path)
	}
	shown := shownText(path, current)
	missing := s.unseen[0]
	line, _, _ := bytes.Cut(skipLines(shown, missing.First-1), []byte("\n"))
	_, _, tooLong := page{first: missing.First, maxBytes: pageSize}.render(line, 0)
	if tooLong {
		return fmt.Errorf("line %d of %s is too long for Read to show, so nothing was written; use Edit to change part of the file, or %s",
			missing.First, path, removeIt)
	}
	lines := fmt.Sprintf("lines %d-%d", missing.First, missing.Last)
	if len(s.unseen) > 1 {
		lines += " and " + plural(len(s.unseen)-1, "later part")
	}
	return fmt.Errorf("you have not seen %s of %s, so nothing was written; "+
		"Read it with offset=%d and on to its end first, or use Edit to change part of it", lines, path, missing.First)
}

func errStale(path string) error {
	return fmt.Errorf("%s has changed since you last saw it, so nothing was written; Read it again first", path)
}

func errPending(path string) error {
	return fmt.Errorf("you made this call before you had the result of reading %s, so nothing was written; "+
		"look at that result, and send the call again if it is still right", path)
}

// shownText returns the text whose lines Read numbers.
func shownText(path string, content []byte) []byte {
	cells, _ := asNotebook(path, content, true)
	if cells != nil {
		return cells.View().Text
	}
	return text.Detect(content).Decode(content)
}

func allLines(path string, content []byte) []api.LineRange {
	total := countLines(shownText(path, content))
	if total == 0 {
		return nil
	}
	return []api.LineRange{{First: 1, Last: total}}
}

// lineChange is a replacement that starts in the line first and ends in the line last.
// added is the number of lines that it adds, and is negative if it removes lines.
type lineChange struct{ first, last, added int }

// moveLines returns where unseen lines are after some changes, in a file that then has total
// lines. A change may leave part of a line as it was, so an unseen line that it touches stays unseen.
func moveLines(unseen []api.LineRange, changes iter.Seq[lineChange], total int) []api.LineRange {
	moved := slices.Clone(unseen)
	for c := range changes {
		if c.added == 0 {
			continue
		}
		for i, was := range unseen {
			switch {
			case was.First > c.last:
				moved[i].First += c.added
			case was.First == c.last && c.last > c.first:
				moved[i].First += c.added
			case was.First > c.first:
				moved[i].First -= was.First - c.first
			}
			if was.Last >= c.first {
				moved[i].Last += c.added + max(c.last-was.Last, 0)
			}
		}
	}
	return mergeRanges(moved, total)
}

// mergeRanges sorts ranges, joins those that touch, and drops the lines past total.
func mergeRanges(ranges []api.LineRange, total int) []api.LineRange {
	slices.SortFunc(ranges, func(a, b api.LineRange) int { return a.First - b.First })
	var merged []api.LineRange
	for _, lines := range ranges {
		lines.Last = min(lines.Last, total)
		previous := len(merged) - 1
		switch {
		case lines.First > lines.Last:
		case previous >= 0 && lines.First <= merged[previous].Last+1:
			merged[previous].Last = max(merged[previous].Last, lines.Last)
		default:
			merged = append(merged, lines)
		}
	}
	return merged
}
