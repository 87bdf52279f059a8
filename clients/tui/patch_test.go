package tui

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
)

func TestAPatchIsShownAsItsFilesAndDiff(t *testing.T) {
	const diff = "--- /w/a\n+++ /w/a\n@@ -1 +1 @@\n-old\n+new\n--- /w/b\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n"
	input := []byte(`{"input":"*** Begin Patch\n*** Update File: a\n-old\n+new\n*** Delete File: b\n*** End Patch"}`)
	requested := api.ToolRequested{ToolCall: api.ToolCall{CallID: "c", Tool: "apply_patch", Input: input}}
	approval := api.ApprovalRequested{ApprovalID: "p", CallID: "c", Tool: "apply_patch", Input: input, Preview: diff}
	asking := screenAfter(t, requested, approval)
	finished := screenAfter(t, requested, api.ToolFinished{CallID: "c", Tool: "apply_patch", Status: api.ToolOK, Diff: diff})
	for _, screen := range []string{asking, finished} {
		for _, want := range []string{"/w/a", "1 + new", "/w/b  deleted", "1 - gone"} {
			if !strings.Contains(ansi.Strip(screen), want) || strings.Contains(screen, "Begin Patch") {
				t.Errorf("want %q, and no raw patch, in:\n%s", want, screen)
			}
		}
	}
	if !strings.Contains(finished, "a, b") {
		t.Errorf("the title does not name the files:\n%s", finished)
	}
}
