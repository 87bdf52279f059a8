package files

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/disk"
	"github.com/luc-harness/luc/adapters/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type writeInput struct {
	FilePath string `json:"file_path"`
	// Content is a pointer so that leaving it out can never empty a file.
	Content *string `json:"content"`
}

func writeTool(f *disk.Files) tool.Tool {
	return tool.New(api.ToolSpec{
		Name: "Write",
		Description: "Creates a file, with its directories, or replaces all of it (up to 16 MiB). " +
			"Refuses a file that changed since you read it. Use Edit to change part of a file.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"file_path":{"type":"string"},` +
			`"content":{"type":"string"}` +
			`},"required":["file_path","content"]}`),
	}, func(env *tool.Env, in writeInput) (tool.Call, error) {
		path, err := resolve(env, in.FilePath)
		switch {
		case err != nil:
			return tool.Call{}, err
		case in.Content == nil:
			return tool.Call{}, fmt.Errorf(`content is missing; give "" to make %s empty`, path)
		case strings.HasSuffix(in.FilePath, "/"):
			return tool.Call{}, fmt.Errorf("%s names a directory; add the file's name", in.FilePath)
		}
		return change{f, env, path, func(current []byte, stale bool) (outcome, error) {
			return planWrite(path, current, []byte(*in.Content), stale)
		}}.call(), nil
	})
}

func planWrite(path string, current, content []byte, stale bool) (outcome, error) {
	size := plural(countLines(content), "line")
	if current == nil {
		return outcome{content: text.Plain.Encode(content), report: fmt.Sprintf("Created %s (%s).", path, size)}, nil
	}
	old := text.Detect(current).Decode(current)
	next, kept := inStyleOf(current, content)
	switch {
	case bytes.Equal(next, current):
		return outcome{content: current, report: path + " already has this content."}, nil
	case stale:
		return outcome{}, fmt.Errorf("%s has changed since you last saw it, so nothing was written; Read it again first", path)
	case !utf8.Valid(old) && bytes.Contains(content, []byte("\uFFFD")):
		return outcome{}, fmt.Errorf("%s has bytes that are not UTF-8, which Read shows as U+FFFD, and writing that back would destroy them; use Edit on the text around them", path)
	}
	report := fmt.Sprintf("Wrote %s (%s). It replaced a file of %s.", path, size, plural(countLines(old), "line"))
	if len(kept) > 0 {
		report += " Kept its " + strings.Join(kept, " and ") + "."
	}
	return outcome{content: next, report: report}, nil
}

// inStyleOf stores content the way that current is stored, and names what it
// kept. Read shows neither a byte order mark nor CRLF, so their absence from
// content is no wish to drop them. Content is taken as given if it is empty,
// brings its own mark, or is a #! script, which either would break; and its line
// endings are if it has a CR of its own or the file mixes them.
func inStyleOf(current, content []byte) (next []byte, kept []string) {
	if len(content) == 0 || bytes.HasPrefix(content, []byte("#!")) || text.IsBinary(current) {
		return text.Plain.Encode(content), nil
	}
	encoding := text.Detect(current)
	old := encoding.Decode(current)
	crlf := bytes.Count(old, []byte("\r\n"))
	if crlf > 0 && crlf == bytes.Count(old, []byte("\n")) && !bytes.Contains(content, []byte("\r")) {
		content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
		kept = append(kept, "CRLF line endings")
	}
	switch {
	case text.Detect(content) != text.Plain:
		encoding = text.Plain
	case encoding.Wide():
		kept = append(kept, "UTF-16 encoding")
	case encoding == text.UTF8BOM:
		kept = append(kept, "byte order mark")
	}
	return encoding.Encode(content), kept
}
