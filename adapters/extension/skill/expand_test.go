package skill

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// ticks lets a test write backticks as ´.
func ticks(text string) string { return strings.ReplaceAll(text, "´", "`") }

func TestExpansion(t *testing.T) {
	for _, c := range []struct{ body, arguments, want string }{
		{"Fix $ARGUMENTS.", ` "a b"  c `, `Fix "a b"  c.`},
		{"Fix $ARGUMENTS.", "", "Fix ."},
		{"$1|$0|$ARGUMENTS[2]|$3|$4|$ARGUMENTS[4]", `"a b" c\ d '' "\"$HOME\d"`, `c d|a b||"$HOME\d|$4|$ARGUMENTS[4]`},
		{"$0|$1", "don't stop", "don't|stop"},
		{"$0|$1|$2", `don't "do it" now`, "don't|do it|now"},
		{"$0|$1|$2|$3", "don't, it's the users' turn", "don't,|it's|the|users'"},
		{"$0|$1|$2", `'don't do it' -m'a b' x='c d'`, "don't do it|-ma b|x=c d"},
		{"$0|$1", `'tis "a b"`, "'tis|a b"},
		{"$0|$1", `5" 'a b'`, `5"|a b`},
		{"awk '{print $1}' $10.00 ´#REF!´ @scope/pkg", "one", "awk '{print $1}' $10.00 ´#REF!´ @scope/pkg\n\nARGUMENTS: one"},
		{`$0th \$0 $ARGUMENTS_X ${HOME} ${ $ $99999999999999999999 $0`, "a", `$0th \$0 $ARGUMENTS_X ${HOME} ${ $ $99999999999999999999 a`},
		{"${CLAUDE_PLUGIN_ROOT} ${CLAUDE_PROJECT_DIR} ${CLAUDE_SESSION_ID}", "", "/my plugin /project s1"},

		{"!´a´\n- State: !´b $ARGUMENTS´.", `"x y" z`, "<a>\n- State: <b \"x y\" z>."},
		{"´´´!\n\"${CLAUDE_PLUGIN_ROOT}/go.sh\" $ARGUMENTS\nb\n´´´\nEnd", "-n 3", "<\"\"'/my plugin'\"/go.sh\" -n 3\nb>\nEnd"},
		{"1. Step\n   ´´´!\n   a\n     b\n   ´´´", "", "1. Step\n   <a\n  b>"},
		{"A stray ´ tick\n\n!´a´ and \\´ then !´b´", "", "A stray ´ tick\n\n<a> and \\´ then <b>"},
		{"´´´\n!´a´ $0\n´´´\n!´b´", "x", "´´´\n!´a´ x\n´´´\n<b>"},

		{"$ARGUMENTS", "!´a´ $0 ${CLAUDE_SESSION_ID}\n´´´!\nb\n´´´", "!´a´ $0 ${CLAUDE_SESSION_ID}\n´´´!\nb\n´´´"},
		{"!$0", "´a´", "!´a´"},
		{"$0\n!´a´", "´´´", "´´´\n<a>"},
	} {
		a := command(t, ticks(c.body), Origin{Variables: map[string]string{"CLAUDE_PLUGIN_ROOT": "/my plugin"}})
		equal(t, newSession(t.TempDir()).expand(t, a.Skill, ticks(c.arguments)), ticks(c.want))
	}
}

func TestExamplesAreNotRun(t *testing.T) {
	for _, body := range []string{
		"´´´markdown\n!´a´ @f\n´´´", "~~~\n´´´\n!´a´\n~~~", "´´´´\n´´´!\na\n´´´\n!´b´\n´´´´", "- ´´´\n  !´a´\n  ´´´", "> ´´´\n> !´a´\n> ´´´",
		"´´´\n!´a´", "´´´!\nnever closed", "Write ´´ !´a´ ´´ or ´cat @f´", "´a span\nover !´lines´´", "Done!´a´", "The ´ !´ and ´x´", "! ´a´", "!´a", "!´ ´", "me@f",
	} {
		a, s := command(t, ticks(body), Origin{}), newSession(tree(t, "f", "x"))
		equal(t, s.expand(t, a.Skill, ""), ticks(body))
		equal(t, []any{a.Runs, s.asked}, []any{"", []string(nil)})
	}
}

func TestOneArgumentStaysTextInAScript(t *testing.T) {
	for _, script := range []string{
		`printf %s $0`, `printf %s "$0"`, `printf %s '$0'`, `printf %s "$(printf %s "$0")"`, "# it's $0\nprintf %s $0", `: \" "'" a#b; printf %s $0`,
	} {
		for _, value := range []string{"a; echo b", "$(echo b) `echo c` $HOME *", `it's "x" \`, "a\necho b", ""} {
			v := filler{arguments: &arguments{words: []string{value}}}
			output, err := exec.CommandContext(t.Context(), "bash", "-c", v.fillScript(script)).Output()
			must(t, err)
			equal(t, string(output), value)
		}
	}
}

func TestEmbedThatFailsAborts(t *testing.T) {
	s := command(t, "!`a` !`b`", Origin{}).Skill
	for want, answer := range map[string]api.ToolFinished{
		"`a` is not allowed": {Status: api.ToolDenied, Content: "why"},
		"`a` failed":         {Status: api.ToolOK, ExitCode: 1, Content: "why"},
		"failed:\nwhy":       {Status: api.ToolError, Content: "why"},
	} {
		session := newSession("/")
		session.answers = map[string]api.ToolFinished{"a": answer}
		_, err := s.Expand(t.Context(), session.Session, "")
		fails(t, err, "the command do", want, "why")
		equal(t, session.asked, []string{"Bash a"})
	}
}

func TestMentions(t *testing.T) {
	dir := tree(t, "a.go", "", "b c", "", "given", "", "home/h", "", "plugin/p", "", "secret", "", "i.png", "", "other", "", "sub/x", "")
	const body = `@a.go, (@a.go#L3) @b\ c @$0 $1 @~/h @${CLAUDE_PLUGIN_ROOT}/p @secret @i.png @missing @sub ` + "!`out`"
	s := newSession(dir)
	s.answers = map[string]api.ToolFinished{
		dir + "/secret": {Status: api.ToolDenied, Content: "no"},
		dir + "/i.png":  {Status: api.ToolOK, Images: []api.Image{{}}},
		"out":           {Status: api.ToolOK, Content: "@other !`x` $0"},
	}
	got := s.expand(t, command(t, body, Origin{Variables: map[string]string{"CLAUDE_PLUGIN_ROOT": dir + "/plugin"}}).Skill, "given @other")
	want := `@a.go, (@a.go#L3) @b\ c @given @other @~/h @DIR/plugin/p @secret @i.png @missing @sub ` + "@other !`x` $0"
	for _, name := range []string{"a.go", "b c", "given", "home/h", "plugin/p"} {
		want += fmt.Sprintf("\n\n<file path=\"DIR/%s\">\n<DIR/%[1]s>\n</file>", name)
	}
	equal(t, strings.ReplaceAll(got, dir, "DIR"), want)
	equal(t, len(s.asked), 8)
}

func TestAllowedTools(t *testing.T) {
	for list, want := range map[string]string{
		`Bash(git add:*), Bash(echo a, b) LS Glob`:        "Bash(git add:*) | Bash(echo a, b) | Glob",
		`["Bash(echo ')') KillShell", NotebookRead(./a)]`: "Bash(echo ')') | TaskStop | Read(./a)",
		`Bash (ls) Bash(open Edit`:                        "Bash(ls) | Bash(open Edit",
		`Bash(${CLAUDE_PLUGIN_ROOT}/go.sh:*), Bash($0)`:   "Bash(/p/go.sh:*) | Bash($0)",
		`Read(${CLAUDE_PROJECT_DIR}/**), Edit(/docs/*)`:   "Read(//project/**) | Edit(/docs/*)",
	} {
		s := newSession("/")
		s.expand(t, command(t, "---\nallowed-tools: "+list+"\n---\n!`a`", Origin{Variables: map[string]string{"CLAUDE_PLUGIN_ROOT": "/p"}}).Skill, "*")
		equal(t, s.asked, []string{"grant " + want, "Bash a"})
	}
}

const hooksField = "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks: [{type: command, command: ./check.sh}]\n"

func TestWhatNeedsTrust(t *testing.T) {
	dir := tree(t, "s/SKILL.md", "---\ndescription: d\nallowed-tools: Edit\n"+hooksField+"---\n!`a $0`")
	a := only(t, LoadSkills(&disk.Tracker{}, dir, Origin{}))
	holds(t, a.Runs, "allows Edit; runs `a $0`; hook ", "./check.sh")
	noShell := only(t, LoadSkills(&disk.Tracker{}, dir, Origin{NoShell: true}))
	equal(t, noShell.Runs, "allows Edit; hook ./check.sh")
	for _, c := range []struct {
		value *asset.Skill
		text  string
		asked []string
	}{
		{a.Skill, "<a x>", []string{"grant Edit", "extend skill:s", "Bash a x"}},
		{a.Untrusted.Skill, "!`a x`", nil},
		{noShell.Skill, "!`a x`", []string{"grant Edit", "extend skill:s"}},
		{WithoutHooks(noShell).Skill, "!`a x`", []string{"grant Edit"}},
	} {
		s := newSession("/")
		holds(t, s.expand(t, c.value, "x"), c.text)
		equal(t, s.asked, c.asked)
	}

	agent := only(t, LoadAgents(&disk.Tracker{}, dir, Origin{}))
	holds(t, agent.Runs, "./check.sh")
	equal(t, agent.Agent.Hooks != nil, true)
}

func TestBadHookIsReportedAtItsField(t *testing.T) {
	found := LoadSkills(&disk.Tracker{}, tree(t, "s.md", "\n---\ndescription: d\nhooks:\n  Stop:\n    - hooks: [{type: command}]\n---\nx"), Origin{})
	equal(t, names(found), []string{"s"})
	holds(t, fmt.Sprint(found.Diagnostics), "s.md:4: ")
}

func TestSkillIsPrecededByItsFolder(t *testing.T) {
	pairs := []string{"SKILL.md", "Run ${CLAUDE_SKILL_DIR}/z.sh", "z.sh", "", ".env", "", "a/b.md", ""}
	dir := tree(t, pairs...)
	got := newSession("/").expand(t, only(t, LoadSkill(&disk.Tracker{}, dir, Origin{})).Skill, "now")
	holds(t, got, ": "+dir+"\nFiles there: z.sh, a/b.md\n\nRun "+dir+"/z.sh\n</skill_content>\n\nARGUMENTS: now")

	for i := range 100 {
		pairs = append(pairs, fmt.Sprintf("a/%d.txt", i), "")
	}
	got = newSession("/").expand(t, only(t, LoadSkill(&disk.Tracker{}, tree(t, pairs...), Origin{})).Skill, "")
	holds(t, got, "Some of the files there: z.sh, ")
	equal(t, strings.Count(got, ".txt"), 63)
}

func TestFork(t *testing.T) {
	expand := command(t, "---\ncontext: fork\nagent: Explore\nmodel: haiku\n---\nFind $0", Origin{}).Skill.Expand
	s := newSession("/").Session
	got, err := expand(t.Context(), s, "it")
	must(t, err)
	equal(t, got, hook.Expansion{Prompt: "Find it", Model: "haiku"})

	s.Delegate = func(_ context.Context, agent, model, prompt string) (string, error) {
		return agent + "|" + model + "|" + prompt, nil
	}
	got, err = expand(t.Context(), s, "it")
	must(t, err)
	equal(t, got, hook.Expansion{Output: "Explore|haiku|Find it"})

	s.Delegate = func(context.Context, string, string, string) (string, error) { return "", errors.New("no such type") }
	_, err = expand(t.Context(), s, "it")
	fails(t, err, "no such type")
}

func TestExpansionIsBounded(t *testing.T) {
	for _, body := range []string{strings.Repeat("$0 ", 10_000), "!`rm " + strings.Repeat("$0/a ", 10_000) + "`"} {
		s := newSession("/")
		_, err := command(t, body, Origin{}).Skill.Expand(t.Context(), s.Session, strings.Repeat("x", 1<<20))
		fails(t, err, "over 4 MiB")
		equal(t, s.asked, nil)
	}
}

func FuzzExpand(f *testing.F) {
	f.Add(ticks("a !´b $0´ @c ´´ !´d´ ´´\n´´´!\n\"$1\" $ARGUMENTS\n´´´\n~~~\n${CLAUDE_SESSION_ID} $ARGUMENTS[1]"), ticks("'a b' !´x´ \\"))
	f.Add("- \\` !`a\nb` (@x\\ y)\n  ```! z\n  ```", "\"")
	f.Fuzz(func(t *testing.T, body, typed string) {
		var whole strings.Builder
		embeds := 0
		for _, p := range scan(body) {
			if whole.WriteString(p.source); p.script != "" {
				embeds++
			}
		}
		equal(t, whole.String(), body)

		for _, shell := range []bool{true, false} {
			s := newSession("/nonexistent")
			got, err := template{body: body, shell: shell}.expand(t.Context(), s.Session, typed)
			if errors.Is(err, errTooLong) {
				return
			}
			must(t, err)
			ran := slices.DeleteFunc(s.asked, func(call string) bool { return !strings.HasPrefix(call, "Bash ") })
			if shell && len(ran) != embeds || !shell && len(ran) > 0 {
				t.Errorf("ran %q for %d embeds, with shell %v", ran, embeds, shell)
			}
			if !shell && !strings.Contains(body, "$") && !strings.HasPrefix(got.Prompt, body) {
				t.Errorf("%q became %q", body, got.Prompt)
			}
		}
	})
}

func FuzzDefinition(f *testing.F) {
	f.Add("---\nname: a\ndescription: b: c\nallowed-tools: Bash(a ')') LS, (x\ntools: [Read]\n" + hooksField + "---\n!`a`")
	f.Fuzz(func(t *testing.T, content string) {
		d, err := parseDocument(api.KindSkill, "/SKILL.md", []byte(content))
		if err != nil {
			return
		}
		_, _ = parseAgent(d, filler{})
		for _, a := range newDefinition(d).load(Origin{}).Assets {
			harmless := a.Untrusted
			if a.Runs == "" {
				harmless = &a.Content
			}
			s := newSession("/nonexistent")
			s.expand(t, harmless.Skill, "a")
			equal(t, slices.ContainsFunc(s.asked, func(call string) bool { return !strings.HasPrefix(call, "Read ") }), false)
		}
	})
}
