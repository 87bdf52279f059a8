package files

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/search"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

func TestTheSpellingsOfOtherHarnesses(t *testing.T) {
	const file = "a\nb\nc\nb\n"
	f := disk.NewFiles()
	set, err := tool.NewSet(slices.Concat(Tools(f), search.Tools(nil), []tool.Tool{MultiEdit(f)})...)
	if err != nil {
		t.Fatal(err)
	}
	// want is a part of the result, or of the error. after is what f then holds, if it changes.
	for _, c := range []struct{ name, input, meant, want, after string }{
		// Claude Code
		{"Read", `{"file_path":"f","offset":4,"limit":1,"pages":"","allow_large":false}`, "Read", "4→b\n", ""},
		{"Read", `{"file_path":"f","pages":"1"}`, "Read", "not a PDF.]\n1→a", ""},
		{"Grep", `{"pattern":"c","context":1,"-C":1,"-o":false,"offset":1,"head_limit":0}`, "Grep", "f:3:c\nf-4-b", ""},
		// Codex
		{"grep_files", `{"pattern":"c","include":"*.go","limit":5}`, "Grep", "no file fits", ""},
		{"list_dir", `{"dir_path":".","offset":1,"limit":5}`, "Read", "1 item.\nf", ""},
		// Gemini CLI
		{"read_file", `{"file_path":"f","start_line":2,"end_line":3}`, "Read", "2→b\n3→c\n[Lines 2-3 of 4.", ""},
		{"read_file", `{"absolute_path":"f","start_line":3,"end_line":2}`, "Read", "is before the first", ""},
		{"write_file", `{"file_path":"g","content":"x"}`, "Write", "Created", ""},
		{"replace", `{"file_path":"f","old_string":"b","new_string":"x","allow_multiple":true}`, "Edit", "", "a\nx\nc\nx\n"},
		{"replace", `{"file_path":"f","old_string":"a","new_string":"x","instruction":"y"}`, "Edit", "", "x\nb\nc\nb\n"},
		{"replace", `{"file_path":"f","old_string":"b","new_string":"x","expected_replacements":2}`, "Edit", "", "a\nx\nc\nx\n"},
		{"replace", `{"file_path":"f","old_string":"b","new_string":"x","expected_replacements":3}`, "Edit", "occurs 2 times", ""},
		{"grep_search", `{"pattern":"B","case_sensitive":false,"after":1,"total_max_matches":2}`, "Grep", "f-3-c\n[Trunc", ""},
		{"grep_search", `{"pattern":"b","dir_path":".","exclude_pattern":"c"}`, "Grep", `there is no field "exclude_pattern"`, ""},
		// opencode
		{"edit", `{"filePath":"f","oldString":"b","newString":"x","replaceAll":true}`, "Edit", "", "a\nx\nc\nx\n"},
		// pi
		{"edit", `{"path":"f","edits":[{"oldText":"a","newText":"x"},{"oldText":"c","newText":"y"}]}`, "MultiEdit", "", "x\nb\ny\nb\n"},
		{"edit", `{"path":"f","edits":"[{\"oldText\":\"a\",\"newText\":\"x\"}]"}`, "MultiEdit", "", "x\nb\nc\nb\n"},
		{"edit", `{"path":"f","edits":[{"oldText":"a","old_string":"c","newText":"x"}]}`, "MultiEdit", `no field "oldText"`, ""},
		{"edit", `{"path":"f","oldText":"a","newText":"x"}`, "Edit", "", "x\nb\nc\nb\n"},
		{"grep", `{"pattern":"A","ignoreCase":true,"literal":true,"context":0}`, "Grep", "f:1:a", ""},
		// OpenHands
		{"file_editor", `{"command":"view","path":"f","view_range":[4,-1]}`, "Read", "4→b\n", ""},
		{"file_editor", `{"command":"view","path":"f","view_range":[2,2]}`, "Read", "2→b\n[Lines 2-2", ""},
		{"file_editor", `{"command":"create","path":"g","file_text":"x"}`, "Write", "Created", ""},
		{"str_replace_editor", `{"command":"str_replace","path":"f","old_str":"a","new_str":"x"}`, "Edit", "", "x\nb\nc\nb\n"},
		{"file_editor", `{"command":"insert","path":"f","insert_line":1,"new_str":"x"}`, "Edit", "the fields are file_path, new_string", ""},
	} {
		s := newSession(t)
		s.put("f", file)
		call := set.Resolve(api.ToolCall{Tool: c.name, Input: json.RawMessage(c.input)})
		var result tool.Result
		prepared, _, err := set.Prepare(s.env, call)
		if err == nil {
			result, err = prepared.Run(t.Context(), io.Discard)
		}
		got := fmt.Sprint(result.Text, err)
		if call.Tool != c.meant || !strings.Contains(got, c.want) {
			t.Errorf("%s %s: %s gave %q, want %q", c.name, c.input, call.Tool, got, c.want)
		}
		if c.after == "" {
			c.after = file
		}
		s.holds("f", c.after)
	}
}
