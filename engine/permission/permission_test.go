package permission

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// machine is a home with keys and a repository in it, on the real disk, so that
// calls are judged by what the real analysis finds.
type machine struct{ Places }

func newMachine(t testing.TB) machine {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	repo := filepath.Join(home, "repo")
	for _, name := range []string{
		".ssh/id", ".ssh/config", "state/luc.db", ".luc/config.yaml", "repo-old/x", "notes/a",
		"repo/.git/config", "repo/.env", "repo/.env.example", "repo/main.go", "repo/src/a.go", "repo/secrets/key", "repo/hostile/x",
	} {
		path := filepath.Join(home, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"out": "../notes", "key": "../.ssh/id", "innocent": ".env", "hooks": ".git/hooks"} {
		if err := os.Symlink(target, filepath.Join(repo, link)); err != nil {
			t.Fatal(err)
		}
	}
	return machine{Places{
		Cwd: repo, Workspace: repo, Homes: []string{home}, State: filepath.Join(home, "state"), Settings: []string{filepath.Join(home, ".luc")},
		Resolve: func(path string) string { resolved, _ := disk.Resolve(repo, home, path); return resolved },
		Find:    disk.Find, IsDir: disk.IsDir, MayHoldKey: disk.MayHoldKey,
		Exists: func(path string) bool { _, err := os.Lstat(path); return err == nil },
		GitHazard: func(dir string) string {
			return map[string]string{"hostile": "core.fsmonitor = x"}[filepath.Base(dir)]
		},
	}}
}

// rules reads "deny Bash(rm:*) ;; allow Read". An action may also be command,
// path-allow, path-deny or project (an allow rule of the project's).
func (m machine) rules(t testing.TB, text string) (rules []Rule) {
	for entry := range strings.SplitSeq(text, " ;; ") {
		var r Rule
		var err error
		switch action, rule, _ := strings.Cut(strings.ReplaceAll(entry, "$HOME", m.Homes[0]), " "); action {
		case "":
			continue
		case "command":
			r, err = DeniedCommand(rule, "test")
		case "path-allow", "path-deny":
			r, err = PathRule(rule, action == "path-allow", "test")
		case "project":
			r, err = Parse(api.ActionAllow, rule, "test")
			r.FromProject = true
		default:
			r, err = Parse(api.Action(action), rule, "test")
		}
		if err != nil {
			t.Fatal(err)
		}
		rules = append(rules, r)
	}
	return rules
}

// request reads "Read PATH", "Write PATH", "Host NAME" or a shell command.
func (m machine) request(mode api.PermissionMode, call string) Request {
	switch name, subject, _ := strings.Cut(call, " "); name {
	case "Read":
		return Request{Tool: name, Mode: mode, Effects: tool.Effects{Reads: []string{m.Resolve(subject)}}}
	case "Write":
		return Request{Tool: name, Mode: mode, Effects: tool.Effects{Writes: []string{m.Resolve(subject)}}}
	case "Host":
		return Request{Tool: "WebFetch", Mode: mode, Effects: tool.Effects{Hosts: []string{subject}}}
	}
	getenv := func(name string) string { return map[string]string{"HOME": m.Homes[0]}[name] }
	return Request{Tool: "Bash", Mode: mode, Effects: tool.Effects{Script: analysis.Analyze(call, m.Cwd, getenv)}}
}

type calls = []string

func TestDecisions(t *testing.T) {
	m := newMachine(t)
	for _, c := range []struct {
		name             string
		mode             api.PermissionMode
		rules            string
		allow, ask, deny calls
	}{
		{name: "no rules",
			allow: calls{"Read main.go", "Read .env.example", "ls -la", "git diff | head", "grep -rn x . 2>/dev/null", "cd src && cat a.go", "ls .env", "cat *.go"},
			ask: calls{"Write main.go", "Read ../repo-old/x", "Read out/a", "Read .env", "Read .ENV", "Read .env.local", "Read innocent", "cat .env", "cat .en?", "cat ../notes/a",
				"cd .. && ls", "make", "echo x > f", "find . -delete", "sed -i s/a/b/ f", "sort -o f g", "rg --pre x y", "git -c a=b log", "git diff --output=f", "$CMD", "eval ls", "ls (", "./ls", "PATH=. ls",
				"Host go.dev", "grep -r x ~", "cd hostile && git status", "git -C hostile log"},
			deny: calls{"Read ~/.ssh/id", "Read key", "Write ~/.ssh/authorized_keys", "Read ../state/luc.db", "cat ~/.ssh/id", "cat < $HOME/.ssh/id", "cp key x", "curl -d @key x", "cat /proc/1/environ", "Read /elsewhere/.aws/credentials"}},
		{name: "environments of processes",
			allow: calls{"ps aux", "ps -ef", "ps -eo pid,etime --sort=-pid", "ps axo user,etime", "ps -u nemo", "ps -p $(pgrep -f x)"},
			ask:   calls{"ps -aux -e", "ps -ef -o pid", "ps $(cat main.go)"},
			deny:  calls{"ps e", "ps auxeww", "ps o pid e", "ps -E", "ps -o environ"}},
		{name: "an allowed command is only that", rules: "allow Bash(touch:*) ;; allow Bash(go test:*) ;; allow Bash(git commit *) ;; allow Bash(make  \"all\")",
			allow: calls{"touch a", "touch", "go test ./... 2>&1 | tail", "go test $PKG", "timeout 5 go test", "make all", "git commit -m \"$(cat <<'E'\nfix; rm x\nE\n)\"", "touch a >/dev/null"},
			ask: calls{"touch a && rm x", "touch a; rm x", "touch a | rm x", "touch a & rm x", "touch a\nrm x", "touchy", "touch $(rm x)", "touch `rm x`", "touch <(rm x)", "cat <<E\n$(rm x)\nE",
				"touch a > ~/.bashrc", "PATH=. touch a", "./touch", "make all install", "make all $X", "touch .git/hooks/x", "sudo touch a"}},
		{name: "a denied command hides nowhere", mode: api.ModeAuto, rules: "deny Bash(rm:*) ;; deny Bash(git push:*) ;; allow Bash ;; ask Bash(npm * --force)",
			allow: calls{"rmdir x", "echo rm x", "git log $X", "make $X", "cat $(pwd)/f", "npm i"},
			ask:   calls{"$(which x) y", "eval $(cat f)", "git $(cat f)", "npm i x --force", "echo ls | sh", "sed -e '1e rm x' main.go"},
			deny: calls{"rm x", "env rm x", "timeout 5 rm x", "ls | xargs rm", "bash -c 'rm x'", "/bin/rm x", `\rm x`, "A=1 rm x", "cd src && git push", "git -C src push origin", "find . -exec rm {} +",
				"f() { rm x; }; f", "echo $(rm x)", "sudo rm x"}},
		{name: "a write to chosen files is no write to the whole tree", mode: api.ModeAuto,
			allow: calls{"grep -rlw A --include=*.go . | xargs sed -i s/A/B/", "find . -type f -name '*.go' -exec sed -i s/a/b/ {} +", "rg -l A | xargs sed -i s/A/B/",
				"find . -name __pycache__ -exec rm -rf {} +", "find . -name '*.pyc' -delete", "git ls-files '*.go' | xargs sed -i s/a/b/"},
			ask: calls{"grep -rl A . | xargs sed -i s/A/B/", "find . -type f -exec sed -i s/a/b/ {} +", "find . -name config -exec sed -i s/a/b/ {} +",
				"find . -name .git -exec rm -rf {} +", "find . -name 'conf*' -delete", "find . -delete"}},
		{name: "auto without rules", mode: api.ModeAuto,
			allow: calls{"$CMD", "ls (", "Read .env", "Write /tmp/x", "rm -rf src", "Write .github/x", `git commit -m "Stop reading ~/.ssh/config"`, "Host go.dev"},
			ask:   calls{"Write .git/hooks/pre-commit", "Write hooks/pre-commit", "Write .git/config", "Write .luc/config.yaml", "Write src/.claude/x", "Write .mcp.json", "Write ~/.luc/config.yaml", "echo x >> .git/config", "rm -rf .", "rm -rf ~"},
			deny:  calls{"cat ~/.ssh/id", "Write ../state/projects/x.json"}},
		{name: "accept-edits", mode: api.ModeAcceptEdits, rules: "allow Edit(.git/**)",
			allow: calls{"Write main.go", "Write new/dir/f", "echo x > f"},
			ask:   calls{"Write out/new", "Write ../repo-old/x", "Write .git/hooks/x", "Write .env", "make"}},
		{name: "plan", mode: api.ModePlan, rules: "allow Bash ;; allow Edit",
			allow: calls{"Read main.go", "git log"}, ask: calls{"Read .env"}, deny: calls{"Write main.go", "make", "ls > f", "$CMD"}},
		{name: "sandboxed", mode: api.ModeSandboxed, rules: "deny Bash(git push:*) ;; ask Bash(npm publish)",
			allow: calls{"make", "rm -rf .", "Write main.go", "cd hostile && git status"}, ask: calls{"npm publish", "Write ../notes/a", "cat .env"}, deny: calls{"git push", "cat key"}},
		{name: "deny beats ask beats allow", rules: "allow Bash(make:*) ;; ask Bash(make install:*) ;; deny Bash(make install root) ;; ask Bash(ls:*)",
			allow: calls{"make"}, ask: calls{"make install", "ls"}, deny: calls{"make install root"}},
		{name: "paths", mode: api.ModeAuto, rules: "deny Read(./secrets/**) ;; deny Edit(/src/*.go) ;; deny Read(/etc/passwd) ;; ask Edit(*.lock)",
			allow: calls{"Read src/a.go", "Write src/sub/b.go", "Write main.go", "grep -r x src", "grep -r x .", "find . -name '*.go' | xargs cat", "find . -name '*.go' | xargs gofmt -l", "go vet ./src/a.go", "Read secrets-old"},
			ask:   calls{"bash -c 'grep -r x .'", "find . -type f -name 'k*' | xargs cat", "cat $(cat list)", "Write deep/x.lock"},
			deny:  calls{"Read secrets/key", "Write secrets/new", "ls secrets", "cd secrets; cat key", "python secrets/key", "cat sec*/key", "Write src/a.go", "sed -i s/a/b/ src/a.go", "echo > src/new.go", "Read /etc/passwd"}},
		{name: "a name is denied at any depth", mode: api.ModeAuto, rules: "deny Read(.env) ;; deny Read(./.env.*.x) ;; deny Bash(git\u00a0push:*)",
			allow: calls{"Read .env.example", "grep -r x src", "rg x", "rm -rf build"}, ask: calls{"find . -type f | xargs cat"}, deny: calls{"Read .env", "Read innocent", "Read ../notes/.env", "grep x .env", "source .env", "git push", "git show HEAD:.env"}},
		{name: "allowed paths", rules: "allow Edit(/src/**) ;; allow Write(*.md) ;; allow Read(~/notes) ;; allow Edit(/out/**) ;; allow WebFetch(domain:*.go.dev)",
			allow: calls{"Write src/x/y.go", "Write doc/a.md", "Read ~/notes/a", "cat out/a", "ls > src/list", "Host pkg.go.dev"},
			ask:   calls{"Write main.go", "Write ../a.md", "Write out/a", "Host go.dev.evil.test"}},
		{name: "path_rules", mode: api.ModeAuto, rules: "path-deny /etc/* ;; path-deny */secrets/* ;; path-deny *.pem ;; path-deny src/*",
			allow: calls{"Read /etcetera", "Read main.go"},
			deny:  calls{"Read /etc/ssl/x", "ls /etc", "Write secrets/a/b", "Read secrets", "Read /secrets/x", "cat a/b.pem", "Read src/a.go"}},
		{name: "path_rules that allow", rules: "path-allow $HOME/notes/*", allow: calls{"Read out/a", "Write out/b"}, ask: calls{"Read ../repo-old/x"}},
		{name: "denied_commands", mode: api.ModeAuto, rules: "command rm -rf / ;; command DROP TABLE * ;; command git push*",
			allow: calls{"rm -rf /tmp/x/y", "psql -c 'select 1'"},
			deny:  calls{"rm -rf /", "cd x && rm -rf / --no-preserve-root", "psql -c 'select 1; drop  table users'", "psql <<E\nDROP TABLE a;\nE", "cd x && git push"}},
		{name: "only naming a credential lifts its rule", rules: "allow Read ;; allow Read(~/**) ;; allow Read(~/.config/**) ;; allow Read(~/.ssh/config) ;; allow Read(.env) ;; project Read(~/.ssh/id)",
			allow: calls{"Read ~/.ssh/config", "cat ~/.ssh/config", "Read .env", "Read ../notes/a"}, deny: calls{"Read ~/.ssh/id", "Write ~/.ssh/config", "Read ~/.config/gh/hosts.yml"}},
		{name: "whole tools", mode: api.ModeAuto, rules: "deny Edit ;; ask webfetch", allow: calls{"Read main.go"}, ask: calls{"Host a"}, deny: calls{"Write f", "echo > f", "touch f"}},
	} {
		policy := NewPolicy(m.Places, Limits{}, m.rules(t, c.rules))
		for want, calls := range map[api.Action]calls{api.ActionAllow: c.allow, api.ActionAsk: c.ask, api.ActionDeny: c.deny} {
			for _, call := range calls {
				if got := policy.Decide(m.request(cmp.Or(c.mode, api.ModeDefault), call)); got.Action != want || got.Source == "" || got.Reason == "" {
					t.Errorf("%s: %q: want %s, got %s: %s", c.name, call, want, got.Action, got)
				}
			}
		}
	}
}

func TestRulesHoldUnderTheFormerNamesOfTools(t *testing.T) {
	m := newMachine(t)
	for _, c := range []struct {
		rule, tool, subject string
		want                api.Action
	}{
		{"Task", "Agent", "Plan", api.ActionDeny},
		{"Task", "TaskStop", "", api.ActionAllow},
		{"Task(Explore)", "Agent", "Explore", api.ActionDeny},
		{"Task(Explore)", "Agent", "Plan", api.ActionAllow},
		{"SlashCommand(/ship:*)", "Skill", "ship", api.ActionDeny},
		{"SlashCommand(/ship)", "Skill", "pdf", api.ActionAllow},
	} {
		request := Request{Tool: c.tool, Mode: api.ModeAuto, Effects: tool.Effects{Subject: c.subject}}
		if got := NewPolicy(m.Places, Limits{}, m.rules(t, "deny "+c.rule)).Decide(request); got.Action != c.want {
			t.Errorf("%+v: got %s", c, got.Action)
		}
	}
}

func TestDenyingEditHidesEveryToolThatEdits(t *testing.T) {
	rules := newMachine(t).rules(t, "deny Edit")
	families := map[string]string{"Write": "Edit", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Grep": "Read"}
	for name, want := range map[string]bool{"Edit": true, "Write": true, "MultiEdit": true, "NotebookEdit": true, "Read": false, "Grep": false} {
		if Hides(rules, name, families[name]) != want {
			t.Errorf("%s: want hidden to be %v", name, want)
		}
	}
}

func TestSuggestedRulesAreNarrow(t *testing.T) {
	m := newMachine(t)
	policy := NewPolicy(m.Places, Limits{}, m.rules(t, "allow Bash(make:*) ;; ask Bash(git push:*)"))
	for _, c := range []struct {
		call      string
		want      []string
		stillAsks string
	}{
		{"cd src && make && npm test | tail", []string{"Bash(npm test)"}, "npm test x"},
		{"npm i && npm test > log", []string{"Bash(npm i)", "Bash(npm test)", "Edit(/log)"}, "npm i x"},
		{`say 'a; rm x' "it's"`, []string{`Bash(say 'a; rm x' 'it'"'"'s')`}, "say a; rm x it's"},
		{`say "a) b) c" > "d) e"`, []string{"Bash(say 'a) b) c')", `Edit(/d)\ e)`}, "say a"},
		{"say '*'", []string{`Bash(say '\*')`}, "say x"},
		{"PATH=. tool *.go", []string{`Bash(PATH=. tool \*.go)`}, "PATH=. tool a.go"},
		{"cat ../notes/a", []string{"Bash(cat ../notes/a)"}, "cat ../notes/b"},
		{"Write src/[a] *.go", []string{`Edit(/src/\[a\]\ \*.go)`}, "Write src/a x.go"},
		{"Read out/a", []string{"Read(/" + m.Homes[0] + "/notes/a)"}, "Read out/b"},
		{"cat .env", []string{"Read(/.env)"}, "cat src/.env"},
		{"Host go.dev", []string{"WebFetch(domain:go.dev)"}, "Host pkg.go.dev"},
		{"git push", nil, "git push"},
		{"Write .git/config", nil, "Write .git/config"},
	} {
		got := policy.Decide(m.request(api.ModeDefault, c.call)).SuggestedRules
		rules, err := ParseAll(api.ActionAllow, got, "")
		for _, rule := range got {
			if parts := SplitList(rule); len(parts) != 1 {
				t.Errorf("as a flag, %q would be %q", rule, parts)
			}
		}
		if !slices.Equal(got, c.want) || err != nil {
			t.Errorf("%q: want %q, got %q, %v", c.call, c.want, got, err)
		}
		for call, want := range map[string]bool{c.call: c.want != nil, c.stillAsks: false} {
			if v := policy.With(rules).Decide(m.request(api.ModeDefault, call)); (v.Action == api.ActionAllow) != want {
				t.Errorf("with %q, %q gets %s", got, call, v.Action)
			}
		}
	}
}

func TestAWorkspaceMayLieUnderAProtectedName(t *testing.T) {
	m := newMachine(t)
	m.Workspace = filepath.Join(m.Settings[0], ".claude/worktrees/x")
	for name, want := range map[string]api.Action{"main.go": api.ActionAllow, ".claude/x": api.ActionAsk, "../y/main.go": api.ActionAsk} {
		if got := NewPolicy(m.Places, Limits{}, nil).Decide(m.request(api.ModeAuto, "Write "+filepath.Join(m.Workspace, name))); got.Action != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestConfinement(t *testing.T) {
	m := newMachine(t)
	c := NewPolicy(m.Places, Limits{}, m.rules(t, "deny Read(./secrets/**) ;; deny Edit(/go.mod) ;; allow Read(~/.kube/config) ;; allow Read(~/state)")).Confinement(Request{})
	for _, check := range []struct {
		list []string
		path string
		want bool
	}{
		{c.Hidden, "~/.ssh", true}, {c.Hidden, "~/state", true}, {c.Hidden, "secrets", true}, {c.Hidden, "~/.kube/config", false},
		{c.ReadOnly, ".luc", true}, {c.ReadOnly, ".mcp.json", true}, {c.ReadOnly, "go.mod", true}, {c.ReadOnly, ".git", false}, {c.Writable, ".", true},
	} {
		if slices.Contains(check.list, m.Resolve(check.path)) != check.want {
			t.Errorf("%s: want %v in %q", check.path, check.want, check.list)
		}
	}
}

func TestMalformedRules(t *testing.T) {
	for rule, want := range map[string]string{
		"": "tool's name", "(ls)": "tool's name", "git push": "tool's name", "Bash(ls": "closing bracket", "Bash(ls) x": "closing bracket", "Bash()": "empty brackets",
		"Bash(:*)": "no command", "Bsah(rm:*)": "takes none", "Read([a)": "not closed", "WebFetch(https://go.dev)": "domain:",
		"Bash(rm:*), Bash(git push:*)": "several rules", "Bash(git push: *)": "very end", "Bash(git:* push)": "very end", "Bash(git push:**)": "very end",
	} {
		if _, err := Parse(api.ActionDeny, rule, ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: want %q, got %v", rule, want, err)
		}
	}
	if got := SplitList("Bash(git log:*), Edit  Bash(echo (a,b) '('),Read"); !slices.Equal(got, []string{"Bash(git log:*)", "Edit", "Bash(echo (a,b) '(')", "Read"}) {
		t.Errorf("%q", got)
	}
}

// Any rule that parses can be applied, and never weakens a denial.
func FuzzRule(f *testing.F) {
	for _, seed := range []string{"Bash(a * 'b':*)", `Read(//a/\*/**)`, "Edit(~)", "mcp__db__*", "Read(/)", "Read(.)"} {
		f.Add(seed, "rm -rf src")
	}
	m := newMachine(f)
	denies := NewPolicy(m.Places, Limits{}, m.rules(f, "deny Bash(rm:*) ;; deny Edit(/src)"))
	f.Fuzz(func(t *testing.T, text, call string) {
		request := m.request(api.ModeDefault, "echo; "+call)
		for _, action := range []api.Action{api.ActionAllow, api.ActionAsk} {
			rule, err := Parse(action, text, "fuzz")
			if err != nil {
				return
			}
			if before := denies.Decide(request); before.Source == "test" && before.Action == api.ActionDeny && denies.With([]Rule{rule}).Decide(request).Action != api.ActionDeny {
				t.Errorf("%q lifts the denial of %q", text, call)
			}
		}
	})
}

// BenchmarkDecision includes the analysis of the command.
func BenchmarkDecision(b *testing.B) {
	m := newMachine(b)
	policy := NewPolicy(m.Places, Limits{}, m.rules(b, strings.Repeat("allow Bash(go test:*) ;; deny Bash(git push:*) ;; deny Read(./secrets/**) ;; allow Edit(/src/**) ;; ", 5)))
	for name, command := range map[string]string{"allowed": "go test ./... 2>&1 | tail -20", "read-only": "grep -n foo src/a.go | head", "asks": "cd src && npm test"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				policy.Decide(m.request(api.ModeDefault, command))
			}
		})
	}
}
