package files

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// maxEdits bounds the work of one call, since each edit passes over the file.
const maxEdits = 200

type multiEditInput struct {
	FilePath string                       `json:"file_path"`
	Edits    []map[string]json.RawMessage `json:"edits"`
}

// MultiEdit returns the tool that makes several edits to one file: all or none.
func MultiEdit(f *disk.Files) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "MultiEdit",
		Description: "Makes several replacements in one text file, each as Edit does and on the result of those before it. " +
			"If one fails, the file stays as it was.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"file_path":{"type":"string"},` +
			`"edits":{"type":"array","items":{"type":"object","properties":{` +
			`"old_string":{"type":"string"},` +
			`"new_string":{"type":"string"},` +
			`"replace_all":{"type":"boolean"}` +
			`},"required":["old_string","new_string"]}}` +
			`},"required":["file_path","edits"]}`),
	}, func(env *tool.Env, in multiEditInput) (tool.Call, error) {
		if len(in.Edits) == 0 || len(in.Edits) > maxEdits {
			return tool.Call{}, fmt.Errorf("edits has %d entries; give from 1 to %d in a call", len(in.Edits), maxEdits)
		}
		path, err := locate(env, in.FilePath)
		if err != nil {
			return tool.Call{}, err
		}
		series := make(edits, len(in.Edits))
		for i, fields := range in.Edits {
			r, err := decodeReplacement(fields)
			if err != nil {
				return tool.Call{}, series.failure(i, err)
			}
			series[i] = r.of(path)
		}
		return change{f, env, path, series.plan, series.added}.call(), nil
	})
	t.Family = "Edit"
	t.Unlisted = true
	return t
}

// decodeReplacement takes only the exact names. The engine checks their case at
// the top level alone, and Go would take "New_String" for what a hook saw as "new_string".
func decodeReplacement(fields map[string]json.RawMessage) (in replacementInput, err error) {
	for _, field := range []struct {
		name string
		into any
	}{{"old_string", &in.OldString}, {"new_string", &in.NewString}, {"replace_all", &in.ReplaceAll}} {
		if value, given := fields[field.name]; given && json.Unmarshal(value, field.into) != nil {
			return in, fmt.Errorf("%s has the wrong type", field.name)
		}
	}
	return in, in.check()
}

type edits []edit

func (series edits) added(size int64) int64 {
	var added int64
	for _, e := range series {
		added = min(added+e.added(size+added), disk.MaxSize)
	}
	return added
}

func (series edits) plan(current []byte, known knowledge) (outcome, error) {
	reports := make([]string, len(series))
	for i, e := range series {
		o, err := e.plan(current, known)
		if err != nil {
			return outcome{}, series.failure(i, err)
		}
		current = o.content
		known = o.known
		reports[i] = strings.TrimSuffix(o.report, otherChanges)
	}
	report := strings.Join(reports, "\n")
	if known.stale {
		report += otherChanges
	}
	return outcome{content: current, report: report, known: known}, nil
}

func (series edits) failure(i int, err error) error {
	return fmt.Errorf("no edit was made, because of edit %d of %d: %w", i+1, len(series), err)
}
