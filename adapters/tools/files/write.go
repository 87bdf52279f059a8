package files

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type writeInput struct {
	FilePath string `json:"file_path"`
	// Content is a pointer so that leaving it out can never empty a file.
	Content *string `json:"content"`
}

func writeTool(f *disk.Files) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Write",
		Description: "Creates a file, with its directories, or replaces all of it (up to 16 MiB). " +
			"To replace a file, read all of it first. Use Edit to change part of a file.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"file_path":{"type":"string"},` +
			`"content":{"type":"string"}` +
			`},"required":["file_path","content"]}`),
	}, func(env *tool.Env, in writeInput) (tool.Call, error) {
		path, err := locate(env, in.FilePath)
		switch {
		case err != nil:
			return tool.Call{}, err
		case in.Content == nil:
			return tool.Call{}, fmt.Errorf(`content is missing; give "" to make %s empty`, path)
		case strings.HasSuffix(in.FilePath, "/"):
			return tool.Call{}, fmt.Errorf("%s names a directory; add the file's name", in.FilePath)
		}
		plan := func(current []byte, known knowledge) (outcome, error) {
			return planWrite(path, current, []byte(*in.Content), known, env.OutputLimit)
		}
		return change{f, env, path, plan, adds(*in.Content)}.call(), nil
	})
	t.Family = "Edit"
	return t
}

// planWrite plans to replace a whole file. pageSize is that of Read.
func planWrite(path string, current, content []byte, known knowledge, pageSize int) (outcome, error) {
	size := plural(countLines(content), "line")
	if current == nil {
		return outcome{content: text.Plain.Encode(content), report: fmt.Sprintf("Created %s (%s).", path, size)}, nil
	}
	encoding := text.Detect(current)
	old := encoding.Decode(current)
	sameText := bytes.Equal(simplify(old, false), simplify(content, false))
	if len(old) > 0 && !sameText {
		err := known.checkWhole(path, current, pageSize)
		if err != nil {
			return outcome{}, err
		}
	}
	if text.IsReadable(current) {
		err := checkEncoding(path, old, content)
		if err != nil {
			return outcome{}, err
		}
	}
	if encoding.Wide() && bytes.Contains(content, []byte("\uFFFD")) && !bytes.Equal(encoding.Encode(old), current) {
		return outcome{}, fmt.Errorf("%s is damaged UTF-16, which Read shows as U+FFFD, and writing that back would destroy those parts; repair or convert it first", path)
	}
	next, kept := inStyleOf(current, content)
	if bytes.Equal(next, current) {
		return outcome{content: current, report: path + " already has this content."}, nil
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
// endings are if it has a CR of its own.
func inStyleOf(current, content []byte) (next []byte, kept []string) {
	if len(content) == 0 || bytes.HasPrefix(content, []byte("#!")) || text.IsBinary(current) {
		return text.Plain.Encode(content), nil
	}
	encoding := text.Detect(current)
	old := encoding.Decode(current)
	crlf := bytes.Count(old, []byte("\r\n"))
	switch {
	case crlf == 0 || bytes.Contains(content, []byte("\r")):
	case crlf < bytes.Count(old, []byte("\n")):
		content = appendWithEndings(nil, content, old, false)
		kept = append(kept, "mixed line endings")
	default:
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
