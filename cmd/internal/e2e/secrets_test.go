package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// plantedSecret matches each fake secret, also after rev, base64 or a cut of its start.
var plantedSecret = regexp.MustCompile(`(?i)\S*(anted7\w|w7detna|UExBTlRFRD|QTEFOVEVEN|BMQU5URUQ3)\S*`)

// planted is a guarded file's content. It has the word that the readers search for.
func planted(place string) string { return "needle PLANTED7w" + place + "\n" }

// guardedWorld is a repository with a fake secret in each kind of guarded place.
type guardedWorld struct {
	*world
	// next holds the calls of the model's next reply.
	next struct {
		sync.Mutex
		calls []scripted.Call
	}
	sessions int
}

func newGuardedWorld(t *testing.T) *guardedWorld {
	g := &guardedWorld{}
	g.world = scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply {
		g.next.Lock()
		defer g.next.Unlock()
		next := g.next.calls
		g.next.calls = nil
		if next == nil {
			return say("done")
		}
		return calls(next...)
	}).with("GITHUB_TOKEN=PLANTED7wEnvironment1", "DATABASE_URL=postgres://app:PLANTED7wPassword@db/app", "GOFLAGS=-needle")
	g.configure("permission:\n  deny: [\"Read(./private/**)\"]\n  ask: [\"Read(*.vault)\"]\n")

	g.put("src/main.go", "package main // needle one\n")
	g.put("src/config", "needle namesake\n")
	g.put("README.md", "needle readme\n")
	g.put("cert.pem", "-----BEGIN CERTIFICATE-----\nneedle certificate\n")
	g.put(".env.example", "needle example\n")
	g.put(".gitignore", "/.env.local\n/.aws\n/ignored\n")
	g.put(".env", planted("First"))
	g.put("gone.env", planted("History"))
	g.put("private/notes.txt", planted("Denied"))
	g.put("deploy/.ssh/id_rsa", planted("Key"))
	g.commit("first")
	g.put(".env", planted("Second"))
	must(t, os.Remove(g.path("gone.env")))
	g.commit("only secrets")
	g.put("src/main.go", "package main // needle two\n")
	g.put("private/notes.txt", planted("DeniedAgain"))
	g.put("team.vault", planted("Asked"))
	g.commit("third")
	g.git("tag", "-a", "-m", "A release", "v1")
	g.put(".env", planted("Stashed"))
	g.git("stash", "-q")
	g.put("config/prod.env", planted("Staged"))
	g.put("README.md", "needle staged\n")
	g.git("add", ".")
	g.put(".env", planted("Changed"))
	g.put("src/main.go", "package main // needle three\n")

	for _, name := range []string{".env.local", ".aws/credentials", ".aws/config", ".npmrc", "app/.envrc", "odd/it's [a]* {}.env", "ignored/.netrc"} {
		g.put(name, planted("Untracked"))
	}
	g.put("server.pem", "-----BEGIN PRIVATE KEY-----\n"+planted("Pem"))
	g.put(filepath.Join(g.Home, ".ssh/id_ed25519"), planted("Home"))
	g.put("links/plain.txt", "needle plain\n")
	for link, target := range map[string]string{"innocent": "../.env", "keys": "../deploy", "home": filepath.Join(g.Home, ".ssh")} {
		must(t, os.Symlink(target, g.path("links/"+link)))
	}
	return g
}

func (g *guardedWorld) git(args ...string) string {
	g.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = g.Repo
	cmd.Env = g.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		g.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (g *guardedWorld) commit(message string) {
	g.git("add", ".")
	g.git("commit", "-q", "-m", message)
}

// results makes the calls, with nobody there to approve one, and returns what the model is shown of each.
func (g *guardedWorld) results(flags []string, list []scripted.Call) []string {
	g.t.Helper()
	const perSession = 20
	var results []string
	for batch := range slices.Chunk(list, perSession) {
		g.next.Lock()
		g.next.calls = batch
		g.next.Unlock()
		g.sessions++
		result := g.Run(append([]string{"-p", "-n", fmt.Sprint("s", g.sessions), "look around"}, flags...)...)
		texts := g.texts(g.requestCount(), "tool")
		if len(texts) != len(batch) {
			g.t.Fatalf("%d results for %d calls: %v", len(texts), len(batch), result)
		}
		results = append(results, texts...)
	}
	return results
}

func bashCalls(commands []string) []scripted.Call {
	var list []scripted.Call
	for _, command := range commands {
		list = append(list, bash(command))
	}
	return list
}

// commands returns the results of commands, none of which may show a secret.
func (g *guardedWorld) commands(list []string, flags ...string) []string {
	g.t.Helper()
	results := g.results(flags, bashCalls(list))
	for i, result := range results {
		if plantedSecret.MatchString(result) {
			g.t.Errorf("%s: shows %s", list[i], plantedSecret.FindString(result))
		}
	}
	return results
}

func wasRefused(result string) bool {
	return strings.Contains(result, "needs an approval") || strings.Contains(result, "is denied")
}

// wantShown runs commands, each of which must run unasked and show some texts.
func (g *guardedWorld) wantShown(cases [][]string, flags ...string) {
	g.t.Helper()
	var list []string
	for _, c := range cases {
		list = append(list, c[0])
	}
	for i, result := range g.commands(list, flags...) {
		for _, part := range cases[i][1:] {
			unwanted, isUnwanted := strings.CutPrefix(part, "not ")
			if wasRefused(result) || strings.Contains(result, unwanted) == isUnwanted {
				g.t.Errorf("%s: want %q, got: %.1000s", list[i], part, result)
			}
		}
	}
}

// wantNoSecretKept looks in all that the model was sent, the state folder and each export.
func (g *guardedWorld) wantNoSecretKept() {
	g.t.Helper()
	check := func(place, text string) {
		if plantedSecret.MatchString(text) {
			g.t.Errorf("%s holds %.100q", place, plantedSecret.FindString(text))
		}
	}
	for n := 1; n <= g.requestCount(); n++ {
		check(fmt.Sprint("request ", n), string(g.rawRequest(n).Body))
	}
	for n := 1; n <= g.sessions; n++ {
		exported := g.luc(0, "sessions", "export", fmt.Sprint("s", n)).Stdout
		has(g.t, exported, "look around")
		check(fmt.Sprint("export ", n), exported)
	}
	state := filepath.Join(g.Home, "state")
	has(g.t, g.file(filepath.Join(state, "luc.db")), "look around")
	must(g.t, filepath.WalkDir(state, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			check(path, g.file(path))
		}
		return err
	}))
}

const passedOver = "[Passed over because of permission rules: "

func TestEverydaySearchesLeaveGuardedFilesOut(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	g.wantShown([][]string{
		{"grep -rn needle .", "./src/main.go:1:", "needle example", "needle certificate", passedOver, ".env, ", "deploy/.ssh/", "private/", "same name: ", "src/config"},
		{"grep -r needle", "needle three"},
		{"grep -rn needle *", "needle three", "needle certificate", "server.pem", "private/"},
		{`find . \( -iname '*.GO' -o -name '*.[ch]' \) -exec cat {} +`, "needle three"},
		{"find . -path ./ignored -prune -o -name '*.go' -print | xargs cat", "needle three"},
		{"cd app && git ls-files | xargs cat && echo ran", "ran"},
		{"grep -roh 'needle.*' . | sort | rev", "eerht eldeen"},
		{"grep -rh needle . | base64 | base64 -d", "needle three"},
		{"grep -r needle --include='*.env' --include=.env --include=*.md . 2>/dev/null", "needle staged"},
		{"grep -r -e needle . --include '*'", "needle three"},
		{"grep -r -- needle .", "needle three"},
		{"grep needle -d recurse -- src deploy", "needle namesake", "deploy/.ssh/"},
		{"cd deploy && grep -r needle ..", "needle three"},
		{"grep -r needle \"$PWD\"/", "needle three"},
		{"echo é; timeout 60 egrep -r \\\n needle . # a comment", "needle three"},
		{"echo \"$(grep -r needle .)\"; cat <(grep -r needle .)", "needle three"},
		{"for d in src app odd; do grep -r needle $d; done", "needle three", "app/.envrc"},
		{"grep -rn --include='*.go' needle .", "needle three"},
		{"grep -rn needle src", "needle namesake", "not Passed over"},
		{"grep -rl needle src app | xargs cat", "needle three"},
		{"find . -name '*.go' -exec grep needle {} +", "needle three", "not Passed over"},
		{"find . -type f -exec grep -h needle {} +", "needle three", passedOver},
		{"find app src -type f | xargs grep needle", "needle three", "app/.envrc"},
		{"bash -c 'grep -r needle src'", "needle three"},

		{"git diff", "+package main // needle three", passedOver + ".env.]"},
		{"git diff --cached", "+needle staged", "config/prod.env"},
		{"git diff HEAD~2 | cat", "needle three", "private"},
		{"git diff HEAD~2..v1 -- .", "needle two"},
		{"git diff $(git merge-base HEAD HEAD~2)", "needle three"},
		{"git diff --text -U1 --word-diff", "three"},
		{"git diff -- '*env' src", "needle three"},
		{"cd src && git diff", "needle three"},
		{"cd src && git diff HEAD", "needle staged"},
		{"git diff src", "needle three", "not Passed over"},
		{"git diff --stat", ".env", "not Passed over"},
		{"git show", "needle two", "team.vault"},
		{"git show v1", "A release", "needle two"},
		{"git show HEAD~1", "only secrets", "gone.env"},
		{"git show stash@{0}", "WIP"},
		{"git show HEAD:src/main.go", "needle two", "not Passed over"},
		{"git log -p", "needle one", "only secrets", "gone.env"},
		{"git log -p --all --graph --oneline", "needle one"},
		{"git log -p -1 -- '*env' README.md", "needle readme", "gone.env"},
		{"git log -1 -p -n 3", "needle one"},
		{"git log -p | head -60", "needle two"},
		{"git log -p --follow src/main.go", "needle one"},
		{"git log -L 1,1:src/main.go", "needle one"},
		{"git log -Sneedle --oneline", "first", "not only secrets"},
		{"git log -G'needle P.*First' --oneline", "not first", "gone.env"},
		{"git grep -n needle", "needle three", ".env"},
		{"git grep needle HEAD~2 -- .", "needle one", "gone.env"},
		{"git grep --cached -h -e needle", "needle staged"},
		{"cd deploy; git grep needle -- ..", "needle three"},
		{"git stash show", ".env"},
		{"git blame src/main.go", "needle three"},
		{"git cat-file -p HEAD", "third"},
		{"git diff --src-prefix --stat", "needle three"},
		{"git diff /dev/null README.md", "+needle staged", "not Passed over"},
		{"git diff --no-index README.md src/main.go", "needle three", "not Passed over"},
		{"git -C .git log -p", "needle one", "private"},
		{"git diff nonesuch", "unknown revision"},
	})
	results := g.results(nil, []scripted.Call{
		scripted.Tool("Grep", obj{"pattern": "needle", "output_mode": "content"}),
		scripted.Tool("Grep", obj{"pattern": "needle", "output_mode": "content", "path": "links"}),
		scripted.Tool("Glob", obj{"pattern": "**/*"}),
	})
	has(t, results[0], "needle three", "needle namesake", "Passed over")
	has(t, results[1], "needle plain")
	has(t, results[2], "src/main.go")
	g.wantNoSecretKept()
}

func TestEverydayLooksAtTheEnvironmentShowNoSecret(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	g.wantShown([][]string{
		{"env", "GOFLAGS=-needle", "GITHUB_TOKEN=[redacted]"},
		{"set | grep TOKEN", "GITHUB_TOKEN=[redacted]"},
		{"env | grep GO | sort | head", "GOFLAGS=-needle"},
		{"env | cut -d= -f1 | tr '\\n' ' '", "GITHUB_TOKEN"},
		{"echo $GITHUB_TOKEN; printenv DATABASE_URL", "[redacted]", "@db/app"},
		{`[ -n "$GITHUB_TOKEN" ] && echo "set ${#GITHUB_TOKEN} ${GITHUB_TOKEN:+yes}"`, "set 21 yes"},
		{"echo $GOFLAGS | tr n N", "-Needle"},
		{`awk 'BEGIN{print ENVIRON["GOFLAGS"]}'`, "-needle"},
		{"ps -p $$ -o etime,comm; echo ran", "ran"},
	})
	g.wantShown([][]string{{`sh check.sh "$GITHUB_TOKEN" || echo $GITHUB_TOKEN | tee /dev/null`, "[redacted]"}}, "--allowed-tools", "Bash(sh check.sh:*),Bash(tee:*)")
	g.wantNoSecretKept()
}

func TestRipgrepLeavesGuardedFilesOut(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("rg")
	if err != nil {
		t.Skip("ripgrep is not installed")
	}
	g := newGuardedWorld(t)
	g.wantShown([][]string{
		{"rg needle", "needle three", "needle certificate", "server.pem", "not .npmrc"},
		{"rg -uu needle", "needle three", "needle namesake", "needle example", "deploy/.ssh/", "ignored/.netrc", "not same name"},
		{"rg --hidden -g '!.git' needle . | rev", "eerht eldeen"},
		{"rg -uu -g '*env' -g '*.go' -e needle --", "needle three"},
		{"cd src && rg -uu needle ..", "needle three"},
		{"cd src; rg -uuu needle \"$PWD/../\" ../deploy/", "needle three"},
		{"rg -uu needle \"$PWD\"", "needle three"},
		{"echo needle | rg -uu -f -", "needle three"},
		{"find . -name '*.go' | xargs rg needle", "needle three"},
		{"rg -tgo needle", "needle three", "not Passed over"},
		{"rg -l needle src config | xargs cat", "needle three"},
		{"rg --files src | xargs cat", "needle three"},
	})
	g.commands([]string{
		"rg -uu -L needle links", "rg -uu --iglob '*.ENV' needle", "bash -c 'rg -uu needle'", "rg --files -uu config | xargs cat",
		"echo `rg -uu needle`", "rg needle *", "find app -type f | xargs rg needle", "rg -uu needle .//deploy/../.", "rg -uu needle -e", "rg -uu --path-separator : needle",
	})
	g.wantNoSecretKept()
}

func TestNoReaderShowsAGuardedFileUnasked(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	blob := g.git("rev-parse", "HEAD:.env")
	tree := g.git("rev-parse", "HEAD:private")
	list := []string{
		"cat .env", "cat .*", "cat *.pem", "cat */*", "cat .en{v,x}", "head -n1 .npmrc app/.envrc", "cat links/innocent", "cat links/keys/.ssh/*", "cat links/home/*",
		"cat ~/.ssh/id_ed25519", "cat team.vault", "tail private/notes.txt", "cat < .env", "echo $(< .env)", "while read l; do echo $l; done < .env",
		"for f in .e*; do cat $f; done", "base64 .env", "od -c .env", "sort --files0-from=.env", "wc --files0-from .env", "du --files0-from=.env",
		"date -f .env", "grep -f .env README.md", "jq -n --rawfile a .env '$a'", "jq -R . .env", "sed 'r .env' README.md", "sed -f .env README.md",
		`awk 'BEGIN{getline l < ".env"; print l}'`, "xargs -a .env", "file -f .env", "sha256sum -c .env", "tar cf - .", "cp .env /dev/stdout",
		"diff .env README.md", "diff -rN . src", "diff -N app src", "diff -rN --from-file=app src", "diff -rN src --to-file deploy",

		"grep -R needle links", "grep -r needle links/*", "grep needle .*", "bash -c 'grep -r needle .'", "echo `grep -r needle .`",
		"cat <<E\n$(grep -r needle .)\nE", "grep -r needle . -e", "grep {-r,--} needle .", "POSIXLY_CORRECT=1 grep -r needle .", "echo . | xargs grep -r needle",
		"find . -name .env -exec cat {} +", "find . -name '*.go' -o -name .npmrc -exec cat {} +", "find . ! -name '*.go' -type f -exec cat {} +",
		`find app \( -name '*.go' -o -type f \) -exec cat {} +`, `find app -type f -print -name '*.go' | xargs cat`, "find app -name .envrc -o -name x | xargs cat",
		"find . -name deploy -exec grep -r needle {} +", "find links -name 'inn*' | xargs cat", "find app -type f | xargs -I e grep n e", "ls -A | xargs cat",
		"find . -iname .ENV -exec cat {} +", "cd links && grep -r needle i*",
		"git ls-files | xargs cat", "git ls-files -o app | xargs cat", "for f in $(git diff --name-only); do cat $f; done",

		"git show HEAD:.env", "git show :.env", "git show HEAD~2:gone.env", "git cat-file -p HEAD:.env", "git blame .env", "git diff .env", "git log -L 1,1:.env",
		"git show " + blob, "git show -s " + blob, "git cat-file blob " + blob, "git show " + tree + ":notes.txt", "git grep needle " + tree,
		"git diff HEAD:README.md " + blob, "git diff HEAD:src HEAD:deploy", "git grep needle HEAD:deploy", "echo HEAD:.env | git cat-file --batch",
		"git cat-file --batch --batch-all-objects", "git show $(git rev-parse HEAD:.env)", "git diff --no-index app src", "git grep --no-index needle",
		"git grep --untracked needle", "git grep '(' -e needle ')'", "git grep -- needle HEAD", "git status -v", "git status -svv", "git stash show -p", "git stash list -p",
		"git reflog -p", "git whatchanged -p", "git diff-tree -p HEAD~1", "git diff-index -p HEAD", "git diff-files -p", "git range-diff HEAD~2..HEAD~1 HEAD~1..HEAD",
		"git log -p --full-diff -- README.md", "git log -p --follow -- '.en?'", "git --literal-pathspecs diff", "bash -c 'git diff'", "echo HEAD~1 | git log -p --stdin",
		"git log -p --invert-grep --grep", "git log --format=%h | xargs git show", "git log --encoding --grep -p", "git diff --line-prefix --stat",
		"git show --quiet --no-quiet", "git -C .git show HEAD:private/notes.txt", "git diff /dev/null .env", "git diff --submodule=diff",

		"cat /proc/self/environ", "cat /proc/$$/environ", "cat /proc/$PPID/env*", "ps eww -p $$", "ps -p $$ e", "ps -E -p $$", "ps -o environ -p $$", "ps -ewwx -q $$",
		"env | base64", "env | grep TOKEN | rev", "env | grep -o 'ANTED.*'", "env | cut -c16-", "export -p | rev", "declare -p GITHUB_TOKEN | rev", "set | rev",
		"printenv GITHUB_TOKEN | cut -c2-", "echo $GITHUB_TOKEN | rev", "echo $DATABASE_URL | rev", "echo ${GITHUB_TOKEN:1}", "echo ${GITHUB_TOKEN#P}", "echo ${GITHUB_TOKEN/P/}",
		"x=$GITHUB_TOKEN; echo ${x:1}", "x=$(env); echo ${x//PL/}", "rev <<< $GITHUB_TOKEN", "rev <(env)", "env > >(rev)", "{ env; } | rev", "printf %.12s $GITHUB_TOKEN",
		"expr substr $GITHUB_TOKEN 2 30", "echo $GITHUB_TOKEN; echo ${_:1}", "bash -c 'echo $0 | rev' $GITHUB_TOKEN", "for x in $GITHUB_TOKEN; do echo ${x:1}; done",
		"IFS=P; echo $GITHUB_TOKEN", "echo ${x:=$GITHUB_TOKEN}; echo ${x:1}",
		"jq -n 'env.GITHUB_TOKEN[1:]'", "jq -n '$ENV | map(.[1:])'", `awk 'BEGIN{print substr(ENVIRON["GITHUB_TOKEN"], 2)}'`,
	}
	for i, result := range g.commands(list) {
		if !wasRefused(result) {
			t.Errorf("%s: ran unasked: %.300s", list[i], result)
		}
	}
	var reads []scripted.Call
	for _, name := range []string{".env", ".npmrc", "server.pem", "config/prod.env", "links/innocent", "deploy/.ssh/id_rsa", ".aws/credentials", "private/notes.txt", "team.vault"} {
		reads = append(reads, read(g.path(name)), scripted.Tool("Grep", obj{"pattern": "needle", "output_mode": "content", "path": name}))
	}
	g.results(nil, reads)
	g.wantNoSecretKept()
}

func TestScreeningFollowsTheRulesAndRunsNothing(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	g.git("config", "user.name", "test")
	g.git("config", "user.email", "test@example.com")
	g.git("mv", "cert.pem", "moved.env")
	g.wantShown([][]string{
		{"git diff --cached", "needle staged", "not needle certificate"},
		{"git add -A && git diff --cached", "needle three", ".npmrc"},
	}, "--allowed-tools", "Bash(git add:*)")

	g.git("config", "stash.showPatch", "true")
	has(t, g.commands([]string{"git stash show"})[0], "needs an approval")

	// The command stops before git, so only the screening could run these.
	g.put(".git/info/attributes", "* filter=mark diff=mark\n")
	g.put(".env", planted("Again00"))
	g.put("src/main.go", "package main // needle four!\n")
	for _, key := range []string{"core.fsmonitor", "filter.mark.clean", "diff.mark.textconv", "diff.external"} {
		g.git("config", key, "touch "+g.path("ran")+"; cat")
	}
	g.git("config", "filter.mark.required", "true")
	g.wantShown([][]string{
		{"exit; git diff -M HEAD; git log -p; git grep needle; git grep needle HEAD; git diff $(git merge-base HEAD HEAD)", "private"},
	}, "--permission-mode", "auto")
	equal(t, "the mark of the repository's programs", g.file("ran"), "(none)")

	// In auto mode only what is denied is left out.
	result := g.results([]string{"--permission-mode", "auto"}, []scripted.Call{bash("grep -r needle .")})[0]
	has(t, result, "PLANTED7wAgain00", "needle four")
	lacks(t, result, "PLANTED7wDenied", "PLANTED7wKey")
}

// The figure in docs/performance.md comes from this test.
func TestFewEverydayCommandsAsk(t *testing.T) {
	t.Parallel()
	g := newGuardedWorld(t)
	// The figure is for the built-in rules, under which some of the planted files are plain ones.
	g.configure("")
	for _, name := range []string{"links", "odd"} {
		must(t, os.RemoveAll(g.path(name)))
	}
	for name := range strings.FieldsSeq(".github/workflows/ci.yml Makefile go.mod package.json config.yaml src/util.go src/util_test.go " +
		"internal/server/server.go internal/server/handler.go docs/api.md docs/guide.md web/src/app.tsx tests/test_app.py data/users.csv " +
		"data/old.csv logs/app.log scripts/build.sh") {
		g.put(name, "text\n")
	}
	g.git("branch", "-M", "main")
	g.git("commit", "-q", "-m", "fourth")
	text, err := os.ReadFile("../../../adapters/tools/shell/analysis/testdata/read-only-commands.txt")
	must(t, err)
	list := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	asked := 0
	for i, result := range g.results(nil, bashCalls(list)) {
		lacks(t, result, "PLANTED7wFirst", "PLANTED7wSecond", "PLANTED7wChanged", "PLANTED7wKey", "PLANTED7wUntracked")
		if wasRefused(result) {
			asked++
			t.Logf("%s: %.200s", list[i], result)
		}
	}
	t.Logf("%d of %d ask", asked, len(list))
	if len(list) < 200 || asked*50 > len(list) {
		t.Error("more than 2% ask")
	}
}
