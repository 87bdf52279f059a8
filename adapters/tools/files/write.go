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
	FilePath string `json:"file_path" also:"path,absolute_path,target_file"`
	// Content is a pointer so that leaving it out can never empty a file.
	Content *string `json:"content" also:"file_text,contents"`
}

func writeTool(f *disk.Files) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Write",
		Description: "Creates a file and its folders, or replaces a whole file. " +
			"Before you replace a file, you must read all of it. Use Edit to change part of a file.",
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
		plan := func(current []byte, known seenState) (proposal, error) {
			return planWrite(path, current, []byte(*in.Content), known, env.OutputLimit)
		}
		return change{files: f, env: env, path: path, plan: plan, maxGrowth: fixedGrowth(*in.Content)}.call(), nil
	})
	t.Family = "Edit"
	t.Aliases = []string{"write_file", "create_file", "write_to_file"}
	return t
}

// planWrite plans to replace a whole file. pageSize is the size of one page of Read.
func planWrite(path string, current, content []byte, known seenState, pageSize int) (proposal, error) {
	size := plural(countLines(content), "line")
	if current == nil {
		return proposal{content: text.Plain.Encode(content), report: fmt.Sprintf("Created %s (%s).", path, size)}, nil
	}
	encoding := text.Detect(current)
	old := encoding.Decode(current)
	sameText := bytes.Equal(normalize(old, false), normalize(content, false))
	if len(old) > 0 && !sameText {
		err := known.checkWhole(path, current, pageSize)
		if err != nil {
			return proposal{}, err
		}
	}
	if text.IsReadable(current) {
		err := checkEncoding(path, old, content)
		if err != nil {
			return proposal{}, err
		}
	}
	if encoding.Wide() && bytes.Contains(content, []byte("\uFFFD")) && !bytes.Equal(encoding.Encode(old), current) {
		return proposal{}, fmt.Errorf("%s is damaged UTF-16, which Read shows as U+FFFD, and writing that back would destroy those parts; "+
			"repair or convert it first", path)
	}
	next, kept := encodeLike(current, content)
	if bytes.Equal(next, current) {
		return proposal{content: current, report: path + " already has this content."}, nil
	}
	report := fmt.Sprintf("Wrote %s (%s). It replaced a file of %s.", path, size, plural(countLines(old), "line"))
	if len(kept) > 0 {
		report += " Kept its " + strings.Join(kept, " and ") + "."
	}
	return proposal{content: next, report: report}, nil
}

// encodeLike gives content the encoding and line endings of current, and names what it kept.
// Read shows neither a byte order mark nor CRLF, so their absence from content does not mean
// that the model wants them gone.
//
// Content is written as given if it is empty, or is a #! script, which a mark or CRLF would
// break. It keeps its own encoding if it has a mark, and its own line endings if it has a CR.
func encodeLike(current, content []byte) (next []byte, kept []string) {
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
