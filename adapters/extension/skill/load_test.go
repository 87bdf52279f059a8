package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

func TestSkillsAreFoundAndNamed(t *testing.T) {
	dir := tree(t,
		"a/SKILL.md", "---\nname: renamed\n---\nx",
		"a/examples/inner/SKILL.md", "part of a",
		"b/skill.MD", "---\nname: Hook Development\n---\nx",
		"c d/SKILL.md", "x",
		"group/deep/e/Luc.yml", "description: from the manifest",
		"group/notes.md", "not directly in the folder",
		"loose.md", "x", "README.md", "x", ".hidden/SKILL.md", "x", "node_modules/m/SKILL.md", "x",
	)
	must(t, os.Symlink("..", filepath.Join(dir, "group/loop")))
	must(t, os.Symlink(tree(t, "SKILL.md", "x"), filepath.Join(dir, "linked")))

	found := LoadSkills(&disk.Tracker{}, dir, Origin{})
	equal(t, names(found), []string{"loose", "renamed", "b", "c-d", "e", "linked"})
	equal(t, found.Diagnostics, nil)
	equal(t, names(LoadSkills(&disk.Tracker{}, dir, Origin{Plugin: "p"})), []string{"p:a", "p:b", "p:c-d", "p:e", "p:linked"})
	equal(t, only(t, LoadSkill(&disk.Tracker{}, dir+"/a/", Origin{Plugin: "p"})).Name, "p:a")
	equal(t, LoadSkill(&disk.Tracker{}, dir, Origin{}), asset.Found{})
	for _, load := range []func(asset.Files, string, Origin) asset.Found{LoadSkills, LoadSkill, LoadCommands, LoadAgents} {
		equal(t, load(&disk.Tracker{}, dir+"/missing", Origin{}), asset.Found{})
	}
}

// listings records the folders that are listed.
type listings struct {
	disk.Tracker
	dirs []string
}

func (l *listings) ReadDir(path string) []asset.Entry {
	l.dirs = append(l.dirs, path)
	return l.Tracker.ReadDir(path)
}

func TestLoadingLooksNoDeeperThanTheSkill(t *testing.T) {
	dir := tree(t, "a/SKILL.md", "x", "a/scripts/run.sh", "x", "b/SKILL.md", "x")
	var files listings
	found := LoadSkills(&files, dir, Origin{})
	equal(t, files.dirs, []string{dir, dir + "/a", dir + "/b"})
	equal(t, found.Assets[0].Skill.Dir, dir+"/a")
	equal(t, found.Assets[1].Skill.Dir, "")
}

func TestLucManifestWins(t *testing.T) {
	const markdown = "---\nname: front\ndescription: front\ntriggers: [one]\nalways: true\n---\nThe body."
	load := func(pairs ...string) asset.Asset {
		return only(t, LoadSkills(&disk.Tracker{}, tree(t, pairs...), Origin{}))
	}
	a := load("s/SKILL.md", markdown, "s/luc.yaml",
		"name: deploy\ndescription: last\nshort_description: second\ntriggers: [two]\ninterface: {display_name: Ship It, short_description: first, default_prompt: unused}")
	s := a.Skill
	equal(t, []any{a.Name, a.Description, s.Triggers, s.Always}, []any{"deploy", "Ship It: first", []string{"two"}, true})
	holds(t, newSession("/").expand(t, s, ""), "The body.")

	plain := load("s/SKILL.md", markdown, "s/luc.json", "{}")
	equal(t, []any{plain.Name, plain.Description, plain.Skill.Triggers}, []any{"front", "front", []string{"one"}})
	if a.Digest == plain.Digest {
		t.Error("the digest passes over the manifest")
	}
	for manifest, body := range map[string]string{
		"default_prompt: outer\ninterface: {default_prompt: inner}": "inner",
		"default_prompt: outer\ndescription: about":                 "outer",
		"description: about": "about",
	} {
		holds(t, newSession("/").expand(t, load("s/luc.yaml", manifest).Skill, ""), "\n\n"+body+"\n")
	}
}

func TestOneBadFileCostsOneSkill(t *testing.T) {
	dir := tree(t,
		"binary/SKILL.md", "a\x00b", "empty/SKILL.md", "\n", "good/SKILL.md", "x", "huge/SKILL.md", strings.Repeat("x", 4<<20+1),
		"open/SKILL.md", "---\nname: open\nText", "yaml/SKILL.md", "x", "yaml/luc.yaml", "name: y\ntriggers: {a: b}",
	)
	found := LoadSkills(&disk.Tracker{}, dir, Origin{})
	equal(t, names(found), []string{"good"})
	equal(t, len(found.Diagnostics), 5)
	holds(t, fmt.Sprint(found.Diagnostics), "binary/SKILL.md:1: this is not text", "empty/SKILL.md:1: the skill is empty",
		"huge/SKILL.md is over the limit", "open/SKILL.md:2: the front matter has no end", "yaml/luc.yaml:2: ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "---\ndescription: Sync\nallowed-tools: Bash(git:*)\n---\nNow: !`git status`\n```!\ngit log\n```\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for _, content := range []string{
		clean, crlf, "\uFEFF" + crlf, "\n\n" + clean + "\n\n", string(text.UTF16LE.Encode([]byte(crlf))),
		strings.Replace(clean, "allowed-tools", "Allowed-Tools", 1),
	} {
		a := command(t, content, Origin{})
		equal(t, []string{a.Description, a.Runs}, []string{"Sync", "allows Bash(git:*); runs `git status`; runs `git log`"})
		equal(t, newSession("/").expand(t, a.Skill, ""), "Now: <git status>\n<git log>")
	}
}

func TestCommands(t *testing.T) {
	long := strings.Repeat("word ", 300) + "end"
	dir := tree(t,
		"a.md", "---\nname: unused\nargument-hint: [name]\nhide-from-slash-command-tool: \"true\"\n---\n\n# First line\nMore",
		"git/sync.MD", "---\ndescription: |\n  "+long+"\nargument-hint: [from] [to]\nuser-invocable: false\n---\nx",
		"manual.md", "---\ndescription: Use when: asked\ndisable-model-invocation: true\n---\nx",
		"README.md", "x", "notes.txt", "x",
	)
	var got [][]any
	for _, a := range LoadCommands(&disk.Tracker{}, dir, Origin{Plugin: "p"}).Assets {
		s := a.Skill
		got = append(got, []any{a.Kind, a.Name, a.Description, a.Runs, s.ArgumentHint, s.ForUser, s.ForModel})
	}
	equal(t, got, [][]any{
		{api.KindCommand, "p:a", "First line", "", "[name]", true, false},
		{api.KindCommand, "p:git:sync", long, "", "[from] [to]", false, true},
		{api.KindCommand, "p:manual", "Use when: asked", "", "", true, false},
	})
	equal(t, only(t, LoadCommands(&disk.Tracker{}, dir+"/git/sync.MD", Origin{})).Name, "sync")
}

func TestAgentThatIsNotYAML(t *testing.T) {
	dir := tree(t, "file.md", `---
name: checker
description: Use it after a change. Examples: see below

Context: a function was added
user: check it
model: sonnet
color: green
tools: Glob, LS, NotebookRead, KillShell, BashOutput, Bash(git diff:*, x), mcp__absent__tool
disallowedTools: [Write, Task]
maxTurns: "7"
skills: a, b
background: true
isolation: worktree
---
Read ${CLAUDE_PLUGIN_ROOT}/rules, not $ARGUMENTS or ${CLAUDE_PROJECT_DIR}.`)
	a := only(t, LoadAgents(&disk.Tracker{}, dir, Origin{Plugin: "p", Variables: map[string]string{"CLAUDE_PLUGIN_ROOT": "/p"}}))
	equal(t, []string{a.Name, a.Runs}, []string{"p:checker", ""})
	holds(t, a.Description, "Examples: see below", "user: check it")
	equal(t, *a.Agent, asset.Agent{
		Prompt: "Read /p/rules, not $ARGUMENTS or ${CLAUDE_PROJECT_DIR}.", Model: "sonnet", MaxTurns: 7, Skills: []string{"a", "b"},
		Tools:           []string{"Glob", "Read", "TaskStop", "TaskOutput", "Bash(git diff:*, x)", "mcp__absent__tool"},
		DisallowedTools: []string{"Write", "Agent"}, Background: true, Worktree: true,
	})
}

func TestAgentFields(t *testing.T) {
	load := func(field string) asset.Found {
		return LoadAgents(&disk.Tracker{}, tree(t, "a.md", "---\ndescription: d\n"+field+"\n---\n")+"/a.md", Origin{})
	}
	for field, want := range map[string]asset.Agent{
		"model: inherit": {}, "tools:": {}, `tools: "*"`: {}, "tools: []": {Tools: []string{}}, "permissionMode: plan": {Mode: api.ModePlan},
	} {
		a := only(t, load(field))
		equal(t, []any{a.Name, a.Runs, *a.Agent}, []any{"a", "", want})
	}
	equal(t, only(t, load("permissionMode: bypassPermissions")).Runs, "works in the permission mode auto")
	holds(t, fmt.Sprint(load("permissionMode: pln")), `{[] [`, `a.md:3: there is no permission mode "pln"`)
	holds(t, fmt.Sprint(LoadAgents(&disk.Tracker{}, tree(t, "b.md", "Prose"), Origin{})), `{[] [`, "b.md:1: an agent needs a description")
}

func BenchmarkTwoHundredSkills(b *testing.B) {
	var pairs []string
	for i := range 200 {
		pairs = append(pairs, fmt.Sprintf("s%d/SKILL.md", i), "---\ndescription: One of many\n---\n"+strings.Repeat("Do it well!\n", 300),
			fmt.Sprintf("s%d/scripts/run.sh", i), "")
	}
	dir := tree(b, pairs...)
	var files disk.Tracker
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			files = disk.Tracker{}
			LoadSkills(&files, dir, Origin{})
		}
	})
	b.Run("check for changes", func(b *testing.B) {
		for b.Loop() {
			files.Stale()
		}
	})
}
