package skill

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// finder finds skills by the names that they have within the plugin p.
func finder(dir string) Finder {
	found := LoadSkills(&disk.Tracker{}, dir, Origin{Plugin: "p"})
	return func(name string) (string, asset.Skill, bool) {
		for _, a := range found.Assets {
			if a.Name == "p:"+name {
				return a.Name, *a.Skill, true
			}
		}
		return "", asset.Skill{}, false
	}
}

func call(t *testing.T, target tool.Tool, input string) (tool.Effects, tool.Result, error) {
	prepared, err := target.Prepare(&tool.Env{}, json.RawMessage(input))
	if err != nil {
		return tool.Effects{}, tool.Result{}, err
	}
	result, err := prepared.Run(t.Context(), io.Discard)
	return prepared.Effects, result, err
}

func TestTool(t *testing.T) {
	pins := map[string]string{}
	find := finder(tree(t, "pdf/SKILL.md", "Open $0", "manual/SKILL.md", "---\ndisable-model-invocation: true\n---\nx"))
	skill := Tool(newSession("/").Session, find, func() []string { return []string{"p:pdf"} }, func(pin string) string { return pins[pin] })

	effects, first, err := call(t, skill, `{"skill":"/pdf","args":"a"}`)
	must(t, err)
	equal(t, effects, tool.Effects{Subject: "p:pdf"})
	equal(t, first.Pin, "skill:p:pdf")
	holds(t, first.Text, "Open a")
	pins[first.Pin] = first.Text

	_, again, err := call(t, skill, `{"skill":"pdf","args":"a"}`)
	must(t, err)
	equal(t, []string{again.Pin, string(again.Metadata)}, []string{"", `{"skill_name":"p:pdf","already_loaded":true}`})
	holds(t, again.Text, "already loaded")

	_, other, err := call(t, skill, `{"skill":"pdf","args":"b"}`)
	must(t, err)
	holds(t, other.Text, "Open b")

	_, _, err = call(t, skill, `{"skill":"docx"}`)
	fails(t, err, `no skill "docx"`, "p:pdf")
	_, _, err = call(t, skill, `{"skill":"manual"}`)
	fails(t, err, "only the user", "/p:manual")
}

func TestToolSchemas(t *testing.T) {
	equal(t, string(Tool(newSession("/").Session, nil, nil, nil).Spec.InputSchema),
		`{"type":"object","properties":{"skill":{"type":"string"},"args":{"type":"string"}},"required":["skill"]}`)
	equal(t, string(ResourceTool(nil).Spec.InputSchema),
		`{"type":"object","properties":{"name":{"type":"string"},"path":{"type":"string"}},"required":["name","path"]}`)
}

func TestResourceTool(t *testing.T) {
	dir := tree(t, "real/s/SKILL.md", "x", "real/s/docs/a.md", "\uFEFFnotes", "real/s/bin", "\x00", "real/s2/SKILL.md", "x")
	must(t, os.Symlink("real", dir+"/link"))
	must(t, os.Symlink("../s2/SKILL.md", dir+"/real/s/out"))
	read := ResourceTool(finder(dir + "/link"))

	for _, path := range []string{"docs/a.md", dir + "/link/s/docs/a.md"} {
		effects, result, err := call(t, read, `{"name":"s","path":"`+path+`"}`)
		must(t, err)
		equal(t, []any{effects.Reads, result.Text}, []any{[]string{dir + "/real/s/docs/a.md"}, "notes"})
	}
	for path, want := range map[string]string{
		"../s2/SKILL.md": "outside", "out": "outside", dir: "outside", "gone": "does not exist", "bin": "not text", "docs": "directory", "": "empty",
	} {
		_, _, err := call(t, read, `{"name":"s","path":"`+path+`"}`)
		fails(t, err, want)
	}
	_, _, err := call(t, read, `{"name":"s2","path":"a"}`)
	fails(t, err, "no files")
	_, _, err = call(t, read, `{"name":"s3","path":"a"}`)
	fails(t, err, "no skill")
}

func TestCatalogAndHint(t *testing.T) {
	assets := LoadSkills(&disk.Tracker{}, tree(t,
		"z.md", "---\ndescription: |\n  Two\n  lines\ntriggers: [Pull Request]\n---\nx",
		"long/SKILL.md", "---\ndescription: "+strings.Repeat("é", 2000)+"\nalways: true\n---\nx",
		"manual.md", "---\nalways: true\ndisable-model-invocation: true\n---\nx",
	), Origin{}).Assets
	assets = append(assets, asset.Asset{Content: asset.Content{Agent: &asset.Agent{}}})

	full := Catalog(assets)
	brief, _ := CatalogWithin(assets, 0)
	lines := strings.Split(full, "\n- ")
	equal(t, []any{len(lines), utf8.RuneCountInString(lines[1]), lines[2]}, []any{3, 1536, "z: Two lines"})
	equal(t, brief, lines[0]+"\n- long\n- z")
	equal(t, strings.HasSuffix(Hint(assets, "open a PULL request"), ": long, z"), true)
	equal(t, strings.HasSuffix(Hint(assets, "hello"), ": long"), true)

	equal(t, Catalog(assets[:1])+Hint(assets[:2], "hello"), "")
}
