package files

import (
	"os"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
)

func TestMultiEdit(t *testing.T) {
	s := newSession(t)
	s.tools = append(s.tools, MultiEdit(disk.NewFiles()))
	saves := 0
	s.onOverwrite = func(string, []byte, []byte) error { saves++; return nil }
	with := func(edits ...input) input { return input{"file_path": "f", "edits": edits} }
	want := func(content string, wantSaves int) {
		t.Helper()
		if got, _ := os.ReadFile(s.path("f")); string(got) != content || saves != wantSaves {
			t.Errorf("got %q after %d saves", got, saves)
		}
	}
	s.put("f", "\ufeffa\r\nb b\r\n")
	first := input{"old_string": "a", "new_string": "c\nd"}

	s.fails("MultiEdit", with(first, input{"old_string": "b", "new_string": "e"}), "edit 2 of 2: old_string occurs more than once")
	s.fails("MultiEdit", with(first, input{"old_string": "b b", "New_String": "e"}), "edit 2 of 2: there is no field \"New_String\"")
	s.fails("MultiEdit", with(input{"old_string": 1, "new_string": "e"}), "old_string has the wrong type")
	s.fails("MultiEdit", with(), "give from 1 to 200")
	s.fails("MultiEdit", with(make([]input, maxEdits+1)...), "give from 1 to 200")
	want("\ufeffa\r\nb b\r\n", 0)

	result := s.ok("MultiEdit", with(first, input{"old_string": "d\n", "new_string": ""}, input{"old_string": "b", "new_string": "e", "replace_all": true}), "2 replacements")
	want("\ufeffc\r\ne e\r\n", 1)
	if strings.Count(result.Diff, "+++") != 1 || strings.Contains(result.Diff, "+d") || len(result.Seen) != 1 {
		t.Errorf("got %+v", result)
	}

	s.put("f", "x y z")
	result = s.ok("MultiEdit", with(input{"old_string": "x", "new_string": "1"}, input{"old_string": "y", "new_string": "2"}))
	want("1 2 z", 2)
	if strings.Count(result.Text, staleNote) != 1 || result.Seen != nil {
		t.Errorf("after an outside change: %+v", result)
	}
}
