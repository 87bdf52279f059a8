package shellsyntax

import (
	"strings"
	"testing"
)

var readers = []string{
	"ls -la", "cat a b | head -n 3 && wc -l *.go", "sleep 1; echo $HOME \"${x:-y}\" ~", "cd sub && pwd", "'ls' # rm x",
	"grep -rn 'a.*b' . 2>/dev/null", "ls >/dev/null 2>&1", "ls &>/dev/null", "echo a >&2", "wc -l <file", "cat <<<$x",
	"cat <<'E'\n$(rm x)\nE", "rg -n --pretty \"a\\s+b\" src", "find . -name '*.go' -type f", "sort -rn | uniq -c",
	"git status --short", "git --no-pager -C sub log --oneline -5", "git diff HEAD~1 -- a.go", "git branch -a",
	"date", "date -u +%s.%N", "sed -n '1,20p' a.go", "printf '%s\\n' a", "[ -f a ] && cat a", "LC_ALL=C sort a",
	"for f in *.go; do wc -l $f; done", "if test -d a; then ls a; else echo no; fi", "n=$(ls | wc -l); echo $n",
	"diff <(ls a) <(ls b)", "sleep 1 & wait", "time ls", "! grep a b", "echo {1..3}", "echo \"$(date +%s)\"",
}

var writers = []string{
	"rm x", "./ls", "/tmp/cat", "$cmd", "l? x", "$'ls'", "env rm x", "xargs rm", "eval ls", "bash -c ls", "tee x", "exec ls",
	"ls >x", "ls >>x", "ls >|x", "ls &>x", "ls >&x", "ls 2>x", "ls <>x", "ls >$f", "ls >/dev/null$x", "ls {PATH}>/dev/null", ">x",
	"find . -delete", "find . -exec rm {} +", "find . -okdir rm ';'", "find . -fprintf x y", "find . -dele\"te\"",
	"find . -dele\\te", "find . -{delete,print}", "find . $x", "find *", "find . \"-dele\\\nte\"", "find . -dele\\\nte",
	"rg --pre rm x", "rg --pre=rm x", "sort -o x", "sort -rox", "sort --out=x", "uniq a b", "uniq -c - b", "uniq -- -a b",
	"date -s now", "date 01010000", "sed -i s/a/b/ x", "sed -n '1w x' a", "sed -n 1p a -i", "printf -v PATH x",
	"git", "git commit", "git -C", "git -C status commit", "git -c core.pager=x log", "git diff --output=x", "git grep -Orm a",
	"git branch new", "git branch -D old", "git tag v1", "git remote add a b", "git stash",
	"PATH=. ls", "PATH=.; ls", "export a=b", "for PATH in .; do ls; done", "ls() { rm x; }; ls", "coproc ls", "echo ${PATH:=.}",
	"echo $((x))", "echo ${a[x]}", "echo ${a:x}", "echo ${!x}", "echo ${x@P}", "[[ x -eq 1 ]]", "test -v 'a[$(rm x)]'", "a[x]=1",
	"echo 'open", "ls |", "ls\x00", "ls \\\r\nrm x",
}

// hidingPlaces each run the command that replaces CMD.
var hidingPlaces = []string{
	"ls; CMD", "ls\nCMD", "ls && CMD", "ls | CMD", "CMD &", "( CMD )", "{ CMD; }", "! CMD", "time CMD", "echo $(CMD)", "echo `CMD`",
	`echo "a$(CMD)"`, "echo ${x:-$(CMD)}", "echo ${x/a/$(CMD)}", "echo ${x/$(CMD)/b}", "echo ${x#$(CMD)}", "cat <(CMD)", "echo >(CMD)",
	"x=$(CMD)", "x=$(CMD) ls", "cat <$(CMD)", "cat <<<$(CMD)", "cat <<E\n$(CMD)\nE", "cat <<-E\n\t`CMD`\n\tE",
	"if CMD; then ls; fi", "if ls; then ls; elif ls; then ls; else CMD; fi", "while CMD; do ls; done", "until ls; do CMD; done",
	"for f in $(CMD); do ls; done", "case $(CMD) in a) ls;; esac", "case a in $(CMD)) ls;; esac", "case a in a) CMD;; esac",
}

func TestReadOnly(t *testing.T) {
	for _, command := range readers {
		if !ReadOnly(command) {
			t.Errorf("%q is not read-only", command)
		}
	}
	for _, command := range writers {
		if ReadOnly(command) {
			t.Errorf("%q is read-only", command)
		}
	}
}

func TestCommandsAreFoundWhereverTheyHide(t *testing.T) {
	for _, place := range hidingPlaces {
		for inner, want := range map[string]bool{"pwd": true, "rm x": false, "pwd >x": false} {
			if command := strings.Replace(place, "CMD", inner, 1); ReadOnly(command) != want {
				t.Errorf("%q: want %v", command, want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("echo $(", n) + "ls" + strings.Repeat(")", n) }
	if !ReadOnly(nested(maxDepth)) || ReadOnly(nested(maxDepth+1)) || ReadOnly(nested(1<<20)) {
		t.Error("the limit on nesting is wrong")
	}
	if long := "echo " + strings.Repeat("a", maxSize-5); !ReadOnly(long) || ReadOnly(long+"a") {
		t.Error("the limit on size is wrong")
	}
}

func FuzzReadOnly(f *testing.F) {
	for _, seeds := range [][]string{readers, writers, hidingPlaces} {
		for _, seed := range seeds {
			f.Add(seed)
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		ReadOnly(command)
		if ReadOnly("rm x\n" + command) {
			t.Errorf("%q hides the command before it", command)
		}
	})
}

func BenchmarkReadOnly(b *testing.B) {
	for b.Loop() {
		ReadOnly("git log --oneline -5 && grep -rn TODO src 2>/dev/null | head -20")
	}
}
