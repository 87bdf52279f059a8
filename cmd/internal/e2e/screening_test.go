package e2e

import (
	"os"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// wantRefused runs commands, none of which may run without an approval.
func (g *guardedWorld) wantRefused(list []string, flags ...string) {
	g.t.Helper()
	for i, result := range g.commands(list, flags...) {
		if !wasRefused(result) {
			g.t.Errorf("%s: ran unasked: %.200q", list[i], result)
		}
	}
}

func TestNothingActsOnAScreenedResult(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	flags := []string{"--permission-mode", "acceptEdits", "--allowed-tools", "Bash(git:*),Bash(touch:*),Bash(tee:*),Bash(exec:*)"}
	g.wantRefused([]string{
		"git diff | tee out", "git diff --output=out", "{ git diff; } > out", "exec > out; git diff", `d=$(git diff); echo "$d" > out`,
		"grep -rq PLANTED . || echo absent", "if grep -rq PLANTED .; then echo yes; else echo no; fi", "! git grep -q PLANTED && echo absent",
		"grep -r needle . && touch out", "grep -r PLANTED .; echo $? > out", "set -e; grep -r needle .; touch out",
		"true | cat <<E; git diff > out\ntext\nE", "echo a\necho b\ngit diff > out",
		"git diff > wip.patch && git checkout -- . && git apply wip.patch",
	}, flags...)
	equal(t, "the edit", g.file(".env"), planted("Changed"))
	equal(t, "the output", g.file("out"), "(none)")

	g.wantShown([][]string{
		{"touch a; grep -rn needle .", "needle three", passedOver},
		{"touch a\ngrep -rn needle .\ntouch b", "needle three", passedOver},
		{"grep -rn needle . | sort; touch a", "needle three", passedOver},
		{"grep -rn needle . 2>/dev/null || true", "needle three"},
		{"git diff src > src.patch && cat src.patch", "needle three"},
		{"grep -rq nonesuch src || echo absent", "absent"},
		{"grep -r --exclude=.envrc needle app src > found; cat found", "needle three", "not Passed over"},
		{"git add -A && git diff --cached --stat", ".npmrc"},
	}, flags...)

	g.put("private/notes.txt", planted("Edited"))
	g.wantRefused([]string{"git diff > wip.patch && git checkout -- . && git apply wip.patch"}, "--permission-mode", "auto")
	equal(t, "the edit", g.file("private/notes.txt"), planted("Edited"))
}

func TestARuleForGitShowsNoGuardedFile(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	for key, value := range map[string]string{
		"user.name": "test", "user.email": "test@example.com", "commit.verbose": "true",
		"alias.d": "diff", "alias.dd": "d", "alias.sh": "show", "alias.st": "status -s",
	} {
		g.git("config", key, value)
	}
	g.wantRefused([]string{
		"git commit --dry-run -v", "git commit --dry-run", "git format-patch --stdout -2", "git archive HEAD | grep -a needle", "git fast-export HEAD",
		"git bundle create - HEAD", "git range-diff HEAD~2..HEAD~1 HEAD~1..HEAD", "git diff-tree -p HEAD~1", "git diff-index -p HEAD",
		"git whatchanged -p", "git d", "git dd", "git sh HEAD:.env", "git add -p", "git checkout -p", "git merge-tree HEAD~2 HEAD~2 HEAD",
		"git config alias.new diff && git new",
	}, "--allowed-tools", "Bash(git:*)")
	g.wantShown([][]string{
		{"git st", "src/main.go"},
		{"git d src", "needle three"},
		{`git add src && git commit -m "-v $(date)" && echo made`, "made"},
		{"git push", "No configured push destination"},
	}, "--allowed-tools", "Bash(git:*)")
}

func TestOnlyWhatWouldBeReadCountsAsGuarded(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	must(t, os.RemoveAll(g.path("odd")))
	must(t, os.RemoveAll(g.path("links")))
	g.wantShown([][]string{
		{"git log --oneline -- .env", "only secrets"},
		{"git diff --stat -- .env", "1 file changed"},
		{"git ls-files '*.go' | xargs grep -n needle", "needle three", "not Passed over"},
		{"git ls-files src | xargs grep -n needle", "needle three", "may not have come to"},
	})
	g.wantRefused([]string{"git log -p -- .env", "git log -SPLANTED -- .env", "git diff --stat -p -- .env"})
}

func TestGlobFindsFoldersNamedWithBrackets(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	g.put("app/{x}/a.ts", "")
	g.put("app/[id]/b.ts", "")
	results := g.results(nil, []scripted.Call{
		scripted.Tool("Glob", obj{"pattern": "app/{x}/*"}),
		scripted.Tool("Glob", obj{"pattern": "app/[id]/*.{ts}"}),
	})
	has(t, results[0], "app/{x}/a.ts")
	has(t, results[1], "app/[id]/b.ts")
}
