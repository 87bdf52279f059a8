package render

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

// PatchTool is the tool whose input is a patch for several files.
const PatchTool = "apply_patch"

// PatchFiles returns the paths that a call of PatchTool names, each once, and nil for any other call.
func PatchFiles(call api.ToolCall) []string {
	if call.Tool != PatchTool {
		return nil
	}
	const maxFiles = 1000 // more than the tool accepts
	dir := gjson.GetBytes(call.Input, "workdir").Str
	var files []string
	for line := range strings.Lines(gjson.GetBytes(call.Input, "input").Str) {
		marker, file, _ := strings.Cut(line, ":")
		switch marker {
		case "*** Add File", "*** Update File", "*** Delete File", "*** Move to":
			file = strings.TrimSpace(file)
			if dir != "" && !path.IsAbs(file) && !strings.HasPrefix(file, "~/") {
				file = path.Join(dir, file)
			}
			if len(files) < maxFiles && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// SplitDiff returns the part of a unified diff for each of its files. It counts the lines of
// each hunk, so that a removed "-- comment" does not pass for the name of a file.
func SplitDiff(diff string) []string {
	var parts []string
	start := 0
	at := 0
	oldLines := 0 // how many are still to come in this hunk
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "@@ -"):
			oldRange, _, _ := strings.Cut(line[len("@@ -"):], " ")
			_, length, hasLength := strings.Cut(oldRange, ",")
			oldLines = 1
			if hasLength {
				oldLines, _ = strconv.Atoi(length)
			}
		case line[0] == '\\' && !strings.HasPrefix(line, `\ No newline`): // the hunk may have been cut short
			oldLines = 0
		case strings.HasPrefix(line, "--- ") && oldLines <= 0 && at > start:
			parts = append(parts, diff[start:at])
			start = at
		case line[0] == '-' || line[0] == ' ':
			oldLines--
		}
		at += len(line)
	}
	return append(parts, diff[start:])
}
