package toolnames

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/files"
	"github.com/luc-harness/luc/adapters/tools/shell"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// through translates a call that is written as its name, a space and its input.
func through(translate func(string, json.RawMessage) (string, json.RawMessage), call string) string {
	name, input, _ := strings.Cut(call, " ")
	name, out := translate(name, json.RawMessage(input))
	return name + " " + string(out)
}

var pairs = map[string]string{
	`Bash {"command":"a && b","timeout":1100,"run_in_background":true}`:          `bash {"command":"a && b","timeout_seconds":1.1,"run_in_background":true}`,
	`Read {"file_path":"a","offset":1,"limit":5}`:                                `read {"path":"a","offset":0,"limit":5}`,
	`Read {"file_path":"a","offset":-1}`:                                         `read {"path":"a","offset":-1}`,
	`Read {"file_path":"a","offset":null}`:                                       `read {"path":"a","offset":null}`,
	`Read {"file_path":"a","file_path":"b"}`:                                     `read {"path":"a","path":"b"}`,
	`Read {"pa`:                                                                  `read {"pa`,
	`Write {"content":"file_path","file_path":"a"}`:                              `write {"content":"file_path","path":"a"}`,
	`Skill {"skill":"s","args":"x"}`:                                             `load_skill {"name":"s","args":"x"}`,
	`Grep {"file_path":"a", "offset":1}`:                                         `Grep {"file_path":"a", "offset":1}`,
	`Edit {"file_path":"a","old_string":"x","new_string":"","replace_all":true}`: `edit {"path":"a","old_text":"x","new_text":"","replace_all":true}`,
	`MultiEdit {"file_path":"a","edits":[{"old_string":"x","new_string":"y"},{"old_string":"z","new_string":"","replace_all":true}]}`: `edit {"path":"a","edits":[{"old_text":"x","new_text":"y"},{"old_text":"z","new_text":"","replace_all":true}]}`,
}

func TestBothWays(t *testing.T) {
	for internal, external := range pairs {
		if got := through(Dialect{}.Export, internal); got != external {
			t.Errorf("%s went out as %s", internal, got)
		}
		if got := through(Dialect{}.Import, external); got != internal {
			t.Errorf("%s came in as %s", external, got)
		}
	}
}

func TestLooseImports(t *testing.T) {
	for external, want := range map[string]string{
		`read {"offset":"10","file_path":"a"}`: `Read {"offset":11,"file_path":"a"}`,
		`read {"file_path":"b","path":"a"}`:    `Read {"file_path":"a"}`,
		`bash {"timeout_seconds":-1}`:          `Bash {"timeout":0}`,
		`edit {"edits":[],"old_text":"x"}`:     `Edit {"old_string":"x"}`,
		`edit {"edits":null,"old_text":"x"}`:   `Edit {"old_string":"x"}`,
		`edit {"path":"a","old_text":"","replace_all":true,"edits":[{"old_text":"x","new_text":"y","path":"b"}]}`: `Edit {"file_path":"a","old_string":"x","new_string":"y"}`,
		`edit {"edits":"[{\"old_text\":\"x\"},{}]"}`:                                                              `MultiEdit {"edits":[{"old_string":"x"},{}]}`,
		`edit {"edits":5}`: `MultiEdit {"edits":5}`,
	} {
		if got := through(Dialect{}.Import, external); got != want {
			t.Errorf("%s came in as %s", external, got)
		}
	}
}

func TestAnExtensionSeesWhatWillRun(t *testing.T) {
	for internal, want := range map[string]string{
		`Read {"file_path":"real","path":"stray","PATH":"stray"}`:        `read {"path":"real"}`,
		`Bash {"command":"x","timeout_seconds":1}`:                       `bash {"command":"x"}`,
		`Edit {"old_string":"real","edits":[{"old_text":"stray"}]}`:      `edit {"old_text":"real"}`,
		`MultiEdit {"old_text":"stray","edits":[{"old_string":"real"}]}`: `edit {"edits":[{"old_text":"real"}]}`,
	} {
		if got := through(Dialect{}.Export, internal); got != want {
			t.Errorf("%s went out as %s", internal, got)
		}
	}
}

func TestAToolKeepsItsOwnName(t *testing.T) {
	d := For([]api.ToolSpec{{Name: "edit"}, {Name: "Edit"}})
	if d.ImportName("edit") != "edit" || d.ExportName("Edit") != "Edit" || d.ExportName("MultiEdit") != "MultiEdit" || d.ImportName("read") != "Read" {
		t.Error("the wrong names were translated")
	}
}

func realTools(t *testing.T) *tool.Set {
	f := disk.NewFiles()
	set, err := tool.NewSet(append(files.Tools(f), files.MultiEdit(f), shell.Bash())...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestSpecsOfTheRealTools(t *testing.T) {
	internal := realTools(t).Specs()
	specs := For(internal).ExportSpecs(internal)
	want := map[string]string{"read": `"required":["path"]`, "write": `"required":["path","content"]`, "edit": `"required":["path"]`, "bash": `"timeout_seconds"`}
	if len(specs) != len(want) {
		t.Fatalf("got %d tools", len(specs))
	}
	innerWord := regexp.MustCompile(`\b(file_path|old_string|new_string|Milliseconds|from 1|Bash|Read|Write|Edit)\b`)
	for _, spec := range specs {
		text := spec.Description + string(spec.InputSchema)
		if !json.Valid(spec.InputSchema) || want[spec.Name] == "" || !strings.Contains(text, want[spec.Name]) || innerWord.MatchString(text) {
			t.Errorf("%s: %s", spec.Name, text)
		}
	}
	if all, _ := json.Marshal(internal); !bytes.Contains(all, []byte("is killed, up to 600000")) {
		t.Error("Bash's limits have changed, and timeoutSchema must follow")
	}
}

func TestAdviceCanBeFollowed(t *testing.T) {
	env := &tool.Env{Dir: t.TempDir(), OutputLimit: 1000}
	if err := os.WriteFile(filepath.Join(env.Dir, "f"), []byte("one\nold_string\n[Continue with offset=9.]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for call, want := range map[string]string{
		`read {"path":"f","limit":2}`:      `^1→one\n2→old_string\n.*offset=2\.\]$`,
		`read {"path":"f","offset":2}`:     `^3→\[Continue with offset=9\.\]\s*$`,
		`edit {"path":"f","old_text":"x"}`: `new_text is required`,
	} {
		name, input, _ := strings.Cut(through(Dialect{}.Import, call), " ")
		var result tool.Result
		prepared, _, err := realTools(t).Prepare(env, api.ToolCall{Tool: name, Input: json.RawMessage(input)})
		if err == nil {
			result, err = prepared.Run(t.Context(), io.Discard)
		}
		if err != nil {
			result.Text = err.Error()
		}
		if got := (Dialect{}).ExportResult(name, result.Text, err != nil); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: got %q", call, got)
		}
	}
	if got := (Dialect{}).ExportResult("Bash", "old_string", true); got != "old_string" {
		t.Errorf("a command's output became %q", got)
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, external := range pairs {
		f.Add(external)
	}
	f.Fuzz(func(t *testing.T, call string) {
		trip := func(internal string) string { return through(Dialect{}.Import, through(Dialect{}.Export, internal)) }
		once := trip(through(Dialect{}.Import, call))
		if twice := trip(once); twice != once {
			t.Errorf("%s became %s", once, twice)
		}
		_, before, _ := strings.Cut(call, " ")
		if _, after, _ := strings.Cut(once, " "); json.Valid([]byte(before)) != json.Valid([]byte(after)) {
			t.Errorf("%s became %s", call, once)
		}
	})
}
