package analysis

import (
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

const someFiles = ".git/HEAD .env a.go b.go notes src/c.go src/deep/d.go"

var readOnlyCommands = []string{
	"ls -la", "cat a b | head -n 3 && wc -l *.go", "sleep 1; echo $HOME \"${x:-y}\" ~", "cd src && pwd", "'ls' # rm x", "$'ls'", "/bin/ls",
	"grep -rn 'a.*b' . 2>/dev/null", "ls >/dev/null 2>&1", "ls &>/dev/null", "echo a >&2", "echo a >/dev/stderr", "wc -l <file", "cat <<<$x",
	"cat <<'E'\n$(rm x)\nE", "rg -n --pretty \"a\\s+b\" src", "find . -name '*.go' -type f", "sort -rn | uniq -c", "exec ls", "bash -c ls",
	"git status --short", "git --no-pager -C src log --oneline -5", "git diff HEAD~1 -- a.go", "git branch -a", "env", "printenv HOME",
	"date", "date -u +%s.%N", "sed -n '1,20p' a.go", "printf '%s\\n' a", "[ -f a ] && cat a", "LC_ALL=C sort a", "GIT_PAGER=cat git log",
	"for f in *.go; do wc -l $f; done", "if test -d a; then ls a; else echo no; fi", "n=$(ls | wc -l); echo $((n + 1))", "set -euo pipefail; ls",
	"diff <(ls a) <(ls b)", "sleep 1 & wait", "time ls", "! grep a b", "echo {1..3}", "echo \"$(date +%s)\"", "timeout 5 nice -n 3 ls",
	"i=0; while [ $i -lt 3 ]; do i=$((i+1)); done", "for ((i=0; i<3; i++)); do echo $i; done", "[[ $? -eq 0 ]]", "echo \"a # b\" \\\n c",
	"ls | while IFS= read -r f; do echo \"$f\"; done", "ls | xargs", "sed 's/[^/]*$//;s:[]a]:b:;y/a/b/' a.go", `grep -r x --include=\*.{go,md}`,
	"# see a#b\nls ## it's\necho $# ${#x} ${x##a} ${x/#a/b} ${x[0]#a} $((2#1)) \"#\" a#b",
	"cat <<E\n# a \\\n$x#b\nE", "cat <<-'E'\n\ta#b \\\n\t#\n\tE", "echo $(ls)#", "[ \"$(ls)\" = x ]", "sed -n '1,5{p;q}' a.go", "sed 1q a.go",
	"n=3; sed -n \"${n}p\" a.go", "n=3; head -n $((n+1)) a.go",
}

var otherCommands = []string{
	"rm x", "./ls", "/tmp/cat", "$cmd", "l? x", "env rm x", "./env ls", "xargs rm", "eval ls", "tee x", "sudo ls", "bash -lc ls", "go list", "npm ls",
	"ls >x", "ls >>x", "ls >|x", "ls &>x", "ls >&x", "ls 2>x", "ls <>x", "ls >$(ls)", "ls {PATH}>/dev/null", ">x", "echo 1<a.go >/dev/stdout",
	"echo <a.go >/dev/stdin", "echo 3<a.go >/dev/fd/3", "cat </dev/tcp/localhost/1", "/usr/bin/time -o x ls",
	"find . -delete", "find . -exec rm {} +", "find . -okdir rm ';'", "find . -fprintf x y", "find . -dele\"te\"", "find . -files0-from x",
	"find . -dele\\te", "find . -{delete,print}", "find . $(ls)", "find . \"-dele\\\nte\"", "find . -dele\\\nte", "x=-delete; find . $x",
	"rg --pre rm x", "rg --pre=rm x", "rg \"$(ls)\"", "sort -o x", "sort -rox", "sort --out=x", "sort --compress-prog=x", "uniq a b", "uniq -c - b",
	"uniq -- -a b", "uniq *.go", "xxd a b", "xxd -ps a.go b", "date -s now", "date 01010000", "hostname x", "tree -o x", "fd -x rm", "file -C", "sha256sum -c x",
	"sed -i s/a/b/ x", "sed -n '1w x' a", "sed -n 1p a -i", "sed --in s/a/b/ x", "sed 1e a", "sed 's/a/b/e' a", "sed 's/a/b/w x' a", "sed '1r x' a",
	"sed 's/[]/p/;s/]/x/w x/p' a", "sed 's/[^]/p/;s/]/x/w x/p' a", "sed 's/[/]/g/w p' a",
	"sed -f x a", "sed 's/[/]/p/w x' a", "sed -e p -e 'w x' a", "sed \"$(ls)\" a", "sed 'p;W x' a", "sed --expr='w x' p",
	`awk 'BEGIN{system("x")}'`, `awk '{print > "x"}'`, `awk '{print | "x"}'`, `awk '{"x" | getline}'`, `awk '{printf("a;") > "x"}'`,
	`awk '{print "}" > "x"}'`, "awk '{print a,\nb > \"x\"}'", `awk '{print /;/ > "x"}'`, `awk 'BEGIN{ARGV[1]="x"}'`, "awk -f x", "awk -i inplace 1 a",
	"jq -f x", "jq -L x .", `jq 'import "x" as $x; .'`, "printf -v PATH x; ls", "printf %n PATH; ls", "read PATH; ls",
	"git commit", "git -C status commit", "git -c core.pager=x log", "git diff --output=x", "git log --outp x", "git grep -Orm a", "git --git-dir=x log",
	"git --work-tree x status", "git --exec-path=x log", "git branch new", "git branch -D old", "git tag v1", "git tag -a -l", "git remote add a b", "git stash",
	"git config a.b c", "git config list --file=x", "git reflog expire", "git remote show origin", "git log $(ls)", "git diff --ext-diff", "git log --help",
	"PATH=. ls", "PATH=.; ls", "export a=b; ls", "for PATH in .; do ls; done", "ls() { rm x; }; ls", "coproc ls", "echo ${PATH:=.}; ls",
	"env LD_PRELOAD=x ls", "GIT_EXTERNAL_DIFF=x git diff", "while true; do ls; PATH=.; done", "trap ls EXIT; PATH=.", "set -a; x=1; ls", "unset PATH; ls",
}

// hidingPlaces each run the command that replaces CMD, and nothing that is unknown.
var hidingPlaces = []string{
	"ls; CMD", "ls\nCMD", "ls && CMD", "ls | CMD", "CMD &", "( CMD )", "{ CMD; }", "! CMD", "time CMD", "echo $(CMD)", "echo `CMD`",
	`echo "a$(CMD)"`, "echo ${x:-$(CMD)}", "echo ${x/a/$(CMD)}", "echo ${x/$(CMD)/b}", "echo ${x#$(CMD)}", "cat <(CMD)", "echo >(CMD)",
	"x=$(CMD)", "TZ=$(CMD) ls", "cat <<<$(CMD)", "cat <<E\n$(CMD)\nE", "cat <<-E\n\t`CMD`\n\tE", "x=($(CMD))", "declare x=$(CMD)",
	"if CMD; then ls; fi", "if ls; then ls; elif ls; then ls; else CMD; fi", "while CMD; do ls; done", "until ls; do CMD; done",
	"for f in $(CMD); do ls; done", "case $(CMD) in a) ls;; esac", "case a in $(CMD)) ls;; esac", "case a in a) CMD;; esac", "[[ -n $(CMD) ]]",
	"f() { CMD; }", "trap 'CMD' EXIT", "env -u X TZ=1 CMD", "command -p CMD", "builtin command CMD", "exec CMD", "timeout -k 1 5 CMD", "nice -10 CMD",
	"nohup CMD", "stdbuf -oL CMD", "setsid -f CMD", "/usr/bin/env CMD", "find . -exec CMD \\;", "bash -euo pipefail -c 'CMD'", "sh -c \"CMD\"",
}

// unknownPlaces show the command, but not for sure what else runs.
var unknownPlaces = []string{
	"eval 'CMD'", "bash <<E\nCMD\nE", "sh <<<'CMD'", "alias l='CMD'", "x='CMD'; $x", "$UNSET CMD", "env -S 'CMD'", "su -c 'CMD'", "su root -c 'CMD'",
	"zsh -c 'CMD'", "bash -c \"CMD; $(ls)\"", "CMD\nif", "CMD\r", "CMD \x00", "echo $(( $(CMD) + x$y ))", "x='a[$(CMD)]'; echo $((x))", "test -v 'a[$(CMD)]'",
	"x='a[$(CMD)]'; [[ $x -eq 1 ]]", "echo \"${x:-'$(CMD)'}\"", ": # \\\nCMD", ": \"$\\\n(CMD)\"", "a=(b)#; CMD", "[[ $(: ''#; CMD\n) ]]", "git rebase -x 'CMD'", "coproc CMD",
	"git submodule foreach CMD", "PS4='$(CMD)'", "echo @($(CMD))", "timeout --odd 5 CMD", "sudo -s CMD",
}

var unknownCommands = []string{
	"$CMD", "source x", ". x", "ls | sh", "bash -s", "bash <(ls)", "bash /dev/stdin", "echo 'open", "ls |", "ls\x00", "ls \\\r\nrm x", "hash -p x ls",
	"read x; echo $((x))", "read x; echo ${a[x]}", "read x; echo ${a:x}", "echo ${!x}", "echo ${x@P}", "read x; a[x]=1", "declare -n x=y", "declare -i x",
	"read x; test \"$x\" \"$x\"", "read x; printf \"$x\" a", "ls | xargs sh -c", "ls | xargs env", "ls | xargs -I% sh -c 'echo %'", "find . -exec {} \\;",
	"SHLVL=$(ls); echo $((SHLVL))", "git -c alias.x='!rm' x", "git $(ls)", "BASH_ENV=x bash -c ls", "set -k", "shopt -s lastpipe", "trap 'cd /' DEBUG", "f() { f; }; f", "sh -c '((ls))'",
}

func hasUnknownCommand(script *tool.Script) bool {
	return slices.ContainsFunc(script.Unknown, func(u tool.Unknown) bool { return !u.PathOnly })
}

func TestReadOnly(t *testing.T) {
	_, analyze := newRepository(t, someFiles)
	for _, command := range readOnlyCommands {
		if script := analyze(command); !script.ReadOnly() {
			t.Errorf("%q is not read-only: %+v", command, script)
		}
	}
	for _, command := range otherCommands {
		if analyze(command).ReadOnly() {
			t.Errorf("%q is read-only", command)
		}
	}
}

func TestAFileNamedLikeAnOptionIsAnOption(t *testing.T) {
	_, analyze := newRepository(t, "-delete --pre=x -ox -f.env")
	for _, command := range []string{"find *", "rg a *", "sort *", "grep a *", "git ls-files | xargs grep a"} {
		if analyze(command).ReadOnly() {
			t.Errorf("%q is read-only", command)
		}
	}
}

func TestCommandsAreFoundWhereverTheyHide(t *testing.T) {
	_, analyze := newRepository(t, someFiles)
	for _, place := range hidingPlaces {
		if script := analyze(strings.Replace(place, "CMD", "pwd", 1)); !script.ReadOnly() {
			t.Errorf("%q is not read-only: %+v", script.Text, script)
		}
	}
	launched := []string{"sudo -u x CMD", "doas CMD", "ssh -p 1 host CMD", "xargs -n1 CMD", "watch -n 1 CMD", "flock x CMD", "./env CMD"}
	for _, place := range slices.Concat(hidingPlaces, unknownPlaces, launched) {
		script := analyze(strings.Replace(place, "CMD", "rm x", 1))
		if !runs(script, "rm") || hasUnknownCommand(script) != slices.Contains(unknownPlaces, place) {
			t.Errorf("%q: %+v", script.Text, script)
		}
	}
	for _, command := range unknownCommands {
		if !hasUnknownCommand(analyze(command)) {
			t.Errorf("%q has no Unknown", command)
		}
	}
}

func TestWordsAndForms(t *testing.T) {
	_, analyze := newRepository(t, someFiles)
	for command, want := range map[string]string{
		`\rm 'a b' "c"d`:              "rm,a b,cd|",
		`$'\x72'm {a,b}`:              "rm,a,b|",
		`rm a $x *.go b`:              "rm,a|$x,*.go,b",
		`curl "x: $TOKEN"`:            `curl|"x: $TOKEN"`,
		`/bin/rm -f a`:                "/bin/rm,-f,a| rm,-f,a",
		`git -C x -c a=b push origin`: "git,-C,x,-c,a=b,push,origin| git,push,origin",
		`RM ~/a`:                      "RM,/home/nobody/a| RM,~/a rm,/home/nobody/a",
		`/usr/bin/git -P push`:        "/usr/bin/git,-P,push| git,-P,push git,push",
	} {
		inv := analyze(command).Invocations[0]
		got := strings.Join(inv.Words[:inv.Known], ",") + "|" + strings.Join(inv.Words[inv.Known:], ",")
		for _, form := range inv.Forms {
			got += " " + strings.Join(form, ",")
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestOnlyTrueWrappersAreWrappers(t *testing.T) {
	_, analyze := newRepository(t, someFiles)
	for command, want := range map[string]bool{
		"env ls": true, "/usr/bin/env ls": true, "bash -c ls": true, "xargs ls": true,
		"./env ls": false, "/usr/bin/../../tmp/env ls": false, "sudo ls": false, "ssh host ls": false, "bash x.sh": false,
	} {
		if analyze(command).Invocations[0].Wrapper != want {
			t.Errorf("%s: want %v", command, want)
		}
	}
}

func TestDocuments(t *testing.T) {
	_, analyze := newRepository(t, someFiles)
	script := analyze("git commit -m \"$(cat <<'EOF'\nFix `x` (don't $(rm))\nEOF\n)\" <<<word <<E\na $b\nE")
	if want := []string{"Fix `x` (don't $(rm))\n", "word", "a $b\n"}; !slices.Equal(script.Documents, want) || script.Unknown != nil {
		t.Errorf("%q %v", script.Documents, script.Unknown)
	}
}

// hugeScripts are past a limit, or would be slow without one.
func hugeScripts() map[string]string {
	nest := func(open, inner, end string, n int) string {
		return strings.Repeat(open, n) + inner + strings.Repeat(end, n)
	}
	return map[string]string{
		"substitutions": nest("echo $(", "ls", ")", 10_000),
		"subshells":     nest("( ", "ls", " )", 10_000),
		"conditions":    nest("if a; then ", "ls", "; fi", 10_000),
		"parameters":    nest("${a:-", "b", "}", 10_000),
		"arithmetic":    "echo $((" + nest("(", "1", ")", 10_000) + "))",
		"negations":     "[[ " + nest("! ", "a", "", 100_000) + " ]]",
		"wrappers":      nest("env ", "ls", "", 10_000),
		"evals":         nest("eval ", "ls", "", 10_000),
		"empty names":   nest("$a ", "ls", "", 10_000),
		"arguments":     "find " + nest("a ", "", "-delete ", 40_000),
		"chain":         nest("a && ", "ls", "", 50_000),
		"long":          nest("ls\n", "", "", 10<<20/3),
		"loops":         nest("x=1; while a; do ", "ls", "; x=2; done", 40),
		"recursion":     "f() { f; f; }; f",
		"braces":        "cat " + nest("{a,b}", "{1..999999999}", "", 50),
		"doubling":      "x=a" + nest("; x=$x$x", "; cat $x", "", 100),
		"choices":       "for x in a b env nice; do " + nest(`"$x" `, "ls", "", 50) + "; done",
	}
}

func TestLimits(t *testing.T) {
	_, analyze := newRepository(t, someFiles)
	for name, text := range hugeScripts() {
		if len(analyze(text).Unknown) == 0 {
			t.Errorf("%s: no Unknown", name)
		}
	}
	for _, delimiter := range []string{"'E'", "E"} {
		body := strings.Repeat("func f() { if (a[0]) { g($x) } }\n", 100<<10/33)
		script := analyze("cat >x <<" + delimiter + "\n" + body + "E\nrm y")
		if script.Unknown != nil || !runs(script, "rm") || !slices.Equal(script.Documents, []string{body}) {
			t.Errorf("a long here-document: %v", script.Unknown)
		}
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, seed := range slices.Concat(readOnlyCommands, otherCommands, hidingPlaces, unknownPlaces, unknownCommands) {
		f.Add(seed)
	}
	_, analyze := newRepository(f, someFiles)
	f.Fuzz(func(t *testing.T, command string) {
		script := analyze("rm x\n" + command)
		if !runs(script, "rm") && !hasUnknownCommand(script) {
			t.Errorf("%q hides the command before it", command)
		}
		for _, inv := range script.Invocations {
			if inv.Known < 1 || inv.Known > len(inv.Words) {
				t.Errorf("%q: %+v", command, inv)
			}
		}
		for _, access := range accesses(script) {
			if !strings.HasPrefix(access.Path, "/") {
				t.Errorf("%q: %+v", command, access)
			}
		}
	})
}

// Text that is inserted where a search says so becomes an argument of that search's program.
func FuzzSearchPositions(f *testing.F) {
	for _, place := range slices.Concat(hidingPlaces, unknownPlaces) {
		for _, search := range []string{"grep -r é \\\n-e x\\\n .", "git diff>/dev/null", "rg -g{a,b} -- x"} {
			f.Add(strings.Replace(place, "CMD", search, 1))
		}
	}
	dir, analyze := newRepository(f, someFiles)
	f.Fuzz(func(t *testing.T, command string) {
		script, searches := AnalyzeSearches(command, dir, func(string) string { return "" })
		for _, search := range searches {
			if search.At == 0 || len(script.Unknown) > 0 {
				continue
			}
			const word = "-inserted `\\\n\"$x"
			changed := analyze(command[:search.At] + " '" + word + "'" + command[search.At:])
			isTaken := func(inv tool.Invocation) bool {
				return inv.Words[0] == search.Program && slices.Contains(inv.Words, word)
			}
			if !slices.ContainsFunc(changed.Invocations, isTaken) {
				t.Errorf("%q at %d: %+v", command, search.At, changed)
			}
		}
	})
}

func BenchmarkAnalyze(b *testing.B) {
	_, analyze := newRepository(b, someFiles)
	commands := hugeScripts()
	commands["typical/status"] = "git status --short"
	commands["typical/test"] = "go test ./... 2>&1 | tail -20"
	commands["typical/pipeline"] = "git log --oneline -5 && grep -rn TODO src 2>/dev/null | head -20"
	for name, command := range commands {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				analyze(command)
			}
		})
	}
}
