package files

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxDiffBytes = 256 << 10
	// maxDiffLines is how many lines of each side are compared, from the first change on.
	maxDiffLines = 200_000
	// maxRefinements bounds the time spent on splitting large changes into small ones.
	maxRefinements = 100
	contextLines   = 3
)

// unifiedDiff shows the change from before to after; before is nil if there was no file.
// A diff that cannot show the whole change ends with the digests of both sides, so that
// two different changes never have the same diff.
func unifiedDiff(path string, before, after []byte) string {
	if disk.Same(before, after) {
		return ""
	}
	if strings.ContainsFunc(path, unicode.IsControl) {
		path = strconv.Quote(path)
	}
	from := path
	if before == nil {
		from = "/dev/null"
	}
	out := fmt.Appendf(nil, "--- %s\n+++ %s\n", from, path)
	var note string
	if text.IsBinary(before) || text.IsBinary(after) {
		note = "Binary content"
	} else {
		var complete bool
		out, complete = appendHunks(out, decodeUTF16(before), decodeUTF16(after))
		switch {
		case !complete:
			note = "The diff is cut here"
		case !utf8.Valid(out) || text.Detect(before).Wide() != text.Detect(after).Wide():
			note = "Not all of this is UTF-8"
		}
	}
	if note != "" {
		out = fmt.Appendf(out, "\\ %s: %d bytes (sha256 %s) become %d bytes (sha256 %s)\n",
			note, len(before), tool.Digest(before), len(after), tool.Digest(after))
	}
	return string(text.Valid(out))
}

// decodeUTF16 turns UTF-16 into UTF-8, and returns any other data as it is.
func decodeUTF16(data []byte) []byte {
	if encoding := text.Detect(data); encoding.Wide() {
		return encoding.Decode(data)
	}
	return data
}

// appendHunks appends the hunks of a diff, and reports whether they show the whole change.
// The library's own formatter can neither stop at a size nor leave out the unchanged
// start of a large file.
func appendHunks(out, before, after []byte) (_ []byte, complete bool) {
	start, tail := unchangedEnds(before, after)
	skipped := bytes.Count(before[:start], []byte("\n"))
	a := splitLines(before[start : len(before)-tail])
	b := splitLines(after[start : len(after)-tail])
	budget := maxRefinements
	diffs := compare(a, b, lcs.Diff{End: len(a), ReplEnd: len(b)}, &budget)
	complete = len(a) < maxDiffLines && len(b) < maxDiffLines
	if !complete && len(diffs) > 1 {
		diffs = diffs[:len(diffs)-1] // it may stem from where the two sides were cut off
	}

	for len(diffs) > 0 && len(out) <= maxDiffBytes {
		n := 1 // how many changes are close enough to share this hunk
		for n < len(diffs) && diffs[n].Start-diffs[n-1].End <= 2*contextLines {
			n++
		}
		first, last := diffs[0], diffs[n-1]
		lead := min(contextLines, first.Start)
		trail := min(contextLines, len(a)-last.End)
		out = fmt.Appendf(out, "@@ -%s +%s @@\n",
			lineRange(skipped+first.Start-lead, skipped+last.End+trail),
			lineRange(skipped+first.ReplStart-lead, skipped+last.ReplEnd+trail))
		at := first.Start - lead
		for _, d := range diffs[:n] {
			out = appendLines(out, ' ', a[at:d.Start])
			out = appendLines(out, '-', a[d.Start:d.End])
			out = appendLines(out, '+', b[d.ReplStart:d.ReplEnd])
			at = d.End
		}
		out = appendLines(out, ' ', a[at:at+trail])
		diffs = diffs[n:]
	}
	if len(out) > maxDiffBytes {
		return append(bytes.TrimSuffix(text.Prefix(out, maxDiffBytes), []byte("\n")), '\n'), false
	}
	return out, complete
}

// unchangedEnds returns how many bytes of whole lines at the start and at the end
// are the same on both sides and too far from a change to be its context.
func unchangedEnds(a, b []byte) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for i := 0; i <= contextLines && head >= 0; i++ {
		head = bytes.LastIndexByte(a[:head], '\n')
	}
	return head + 1, len(skipLines(a[len(a)-tail:], contextLines+1))
}

func splitLines(content []byte) []string {
	var lines []string
	for line := range bytes.Lines(content) {
		lines = append(lines, string(line))
		if len(lines) == maxDiffLines {
			break
		}
	}
	return lines
}

// compare returns the changes within a region. The library gives up after about a hundred
// changes and reports the rest as a single one, so a large change is compared again.
func compare(a, b []string, region lcs.Diff, budget *int) []lcs.Diff {
	var diffs []lcs.Diff
	for _, d := range lcs.DiffLines(a[region.Start:region.End], b[region.ReplStart:region.ReplEnd]) {
		d = lcs.Diff{
			Start: region.Start + d.Start, End: region.Start + d.End,
			ReplStart: region.ReplStart + d.ReplStart, ReplEnd: region.ReplStart + d.ReplEnd,
		}
		isLarge := min(d.End-d.Start, d.ReplEnd-d.ReplStart) > 4*contextLines
		if isLarge && d != region && *budget > 0 {
			*budget--
			diffs = append(diffs, compare(a, b, d, budget)...)
		} else {
			diffs = append(diffs, d)
		}
	}
	return diffs
}

func appendLines(out []byte, sign byte, lines []string) []byte {
	for _, line := range lines {
		if len(out) > maxDiffBytes {
			break
		}
		out = append(out, sign)
		out = append(out, line[:min(len(line), maxDiffBytes)]...)
		if !strings.HasSuffix(line, "\n") {
			out = append(out, "\n\\ No newline at end of file\n"...)
		}
	}
	return out
}

// lineRange formats the lines from index start up to end for a hunk's header.
func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return strconv.Itoa(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
