package skill_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// bundledTexts expands them in a session that can do nothing.
func bundledTexts(t *testing.T, arguments string) map[string]string {
	texts := map[string]string{}
	for _, a := range skill.Bundled().Assets {
		expansion, err := a.Skill.Expand(t.Context(), hook.Session{}, arguments)
		if err != nil || a.Runs != "" || a.Description == "" || len(a.Description) > 70 {
			t.Errorf("%+v: %v", a.Asset, err)
		}
		texts[a.Name] = expansion.Prompt
	}
	return texts
}

func TestBundledSkillsAreOnlyText(t *testing.T) {
	texts := bundledTexts(t, "this")
	for _, name := range []string{"commit", "debug", "extend-luc", "init", "plan", "review", "simplify", "test"} {
		if !strings.HasSuffix(texts[name], ".\n</skill_content>\n\nARGUMENTS: this") {
			t.Errorf("%s is %q", name, texts[name])
		}
	}
	if !strings.Contains(texts["extend-luc"], "Tag HEAD as $0") {
		t.Error("an example was filled in")
	}
}

// writeExamples saves the code blocks of extend-luc under the paths that they give.
func writeExamples(t *testing.T) string {
	dir := t.TempDir()
	for _, block := range regexp.MustCompile("(?s)\n```\\w+ (\\S+)\n(.*?\n)```").FindAllStringSubmatch(bundledTexts(t, "")["extend-luc"], -1) {
		path := filepath.Join(dir, block[1])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(block[2]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestExamplesLoad(t *testing.T) {
	dir := writeExamples(t)
	found := luc.Load(&disk.Tracker{}, dir, luc.Options{})
	found.Add(mcp.Load(&disk.Tracker{}, dir+"/.mcp.json", asset.Origin{}))
	var got []string
	for _, a := range found.Assets {
		got = append(got, string(a.Kind)+" "+a.Name)
	}
	slices.Sort(got)
	want := []string{"hook journal", "host guard", "mcp_server db", "prompt short-steps", "skill release", "skill tag", "tool line_history"}
	if !slices.Equal(got, want) || len(found.Diagnostics) > 0 {
		t.Errorf("found %q with %v, want %q", got, found.Diagnostics, want)
	}
}
