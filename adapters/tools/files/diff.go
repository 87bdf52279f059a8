package files

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/workspace/linediff"
	"github.com/luc-harness/luc/engine/tool"
)

const maxDiffBytes = 256 << 10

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
func appendHunks(out, before, after []byte) (_ []byte, complete bool) {
	out = linediff.Compare(before, after).AppendHunks(out, maxDiffBytes)
	if len(out) > maxDiffBytes {
		return append(bytes.TrimSuffix(text.Prefix(out, maxDiffBytes), []byte("\n")), '\n'), false
	}
	return out, true
}
