package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
)

func TestAPatchIsShownAsItsFiles(t *testing.T) {
	input := `{"command": "ls", "workdir": "src", "input": "*** Begin Patch\n*** Update File: a\n*** Move to: /b\n *** Add File: kept\n` +
		`*** Delete File: c d\r\n*** Add File: a\n*** End Patch"}`
	if got := Call(api.ToolCall{Tool: PatchTool, Input: []byte(input)}); got != "apply_patch src/a, /b, src/c d" {
		t.Errorf("got %q", got)
	}
}

func TestSplitDiff(t *testing.T) {
	parts := []string{
		"--- /a\n+++ /a\n@@ -1,2 +1,2 @@\n x\n--- comment\n+++ plus\n",
		"--- /b\n+++ /renamed\n",
		"--- /c\n+++ /c\n@@ -1,90 +1,90 @@\n-x\n\\ The diff is cut here\n",
		"--- /d\n+++ /dev/null\n@@ -1 +0,0 @@\n--- comment\n\\ No newline at end of file\n",
		"--- /dev/null\n+++ /e\n@@ -0,0 +1 @@\n+x\n",
	}
	if got := SplitDiff(strings.Join(parts, "")); !slices.Equal(got, parts) {
		t.Errorf("got %q", got)
	}
}

func FuzzSplitDiff(f *testing.F) {
	f.Add("--- /a\n+++ /a\n@@ -1,2 +1 @@\n x\n--- y\n--- /b\n+++ /b\n")
	f.Fuzz(func(t *testing.T, diff string) {
		if got := strings.Join(SplitDiff(diff), ""); got != diff {
			t.Errorf("got %q", got)
		}
	})
}
