package files

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// maxEdits bounds the work of one call, since each edit passes over the file.
const maxEdits = 200

type multiEditInput struct {
	FilePath string `json:"file_path" also:"path"`
	// Edits are decoded by decodeReplacement.
	Edits []map[string]json.RawMessage `json:"edits"`
}

// multiEditSchema is the input as it is described to the model.
type multiEditSchema struct {
	FilePath string             `json:"file_path"`
	Edits    []replacementInput `json:"edits"`
}

// MultiEdit returns the tool that makes several edits to one file: all or none.
func MultiEdit(f *disk.Files) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "MultiEdit",
		Description: "Makes several replacements in one text file, each as Edit does and on the result of those before it. " +
			"If one fails, the file stays as it was.",
		InputSchema: tool.SchemaOf[multiEditSchema](),
	}, func(env *tool.Env, in multiEditInput) (tool.Call, error) {
		if len(in.Edits) == 0 || len(in.Edits) > maxEdits {
			return tool.Call{}, fmt.Errorf("edits has %d entries; give from 1 to %d in a call", len(in.Edits), maxEdits)
		}
		path, err := locate(env, in.FilePath)
		if err != nil {
			return tool.Call{}, err
		}
		series := make(editList, len(in.Edits))
		for i, fields := range in.Edits {
			r, err := decodeReplacement(fields)
			if err != nil {
				return tool.Call{}, series.failure(i, err)
			}
			series[i] = r.toEdit(env, path)
		}
		return change{files: f, env: env, path: path, plan: series.plan, maxGrowth: series.maxGrowth}.call(), nil
	})
	t.Family = "Edit"
	t.Unlisted = true
	return t
}

// decodeReplacement accepts only the exact field names. The engine checks their case at the
// top level alone, and encoding/json would take "New_String" in the place of the
// "new_string" that a hook saw.
func decodeReplacement(given map[string]json.RawMessage) (replacementInput, error) {
	var in replacementInput
	fields := []struct {
		name string
		into any
	}{
		{"old_string", &in.OldString},
		{"new_string", &in.NewString},
		{"replace_all", &in.ReplaceAll},
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name != "old_string" && name != "new_string" && name != "replace_all" {
			return in, fmt.Errorf("there is no field %.80q; the fields are old_string, new_string, replace_all", name)
		}
	}
	for _, field := range fields {
		value, ok := given[field.name]
		if ok && json.Unmarshal(value, field.into) != nil {
			return in, fmt.Errorf("%s has the wrong type", field.name)
		}
	}
	return in, in.check()
}

// editList is a series of edits, each made on the result of the edit before it.
type editList []edit

func (series editList) maxGrowth(size int64) int64 {
	var growth int64
	for _, e := range series {
		growth = min(growth+e.maxGrowth(size+growth), disk.MaxSize)
	}
	return growth
}

func (series editList) plan(current []byte, known seenState) (proposal, error) {
	reports := make([]string, len(series))
	for i, e := range series {
		next, err := e.plan(current, known)
		if err != nil {
			return proposal{}, series.failure(i, err)
		}
		current = next.content
		known = next.known
		reports[i] = strings.TrimSuffix(next.report, staleNote)
	}
	report := strings.Join(reports, "\n")
	if known.stale {
		report += staleNote
	}
	return proposal{content: current, report: report, known: known}, nil
}

func (series editList) failure(i int, err error) error {
	return fmt.Errorf("no edit was made, because of edit %d of %d: %w", i+1, len(series), err)
}
