package analysis

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

// summary spells each access as r, l, w or m, with * for a tree, and an unknown path as ?.
func summary(script *tool.Script, dir string) string {
	var list []string
	for _, a := range accesses(script) {
		use := string("rlwm"[a.Use])
		if a.Tree {
			use += "*"
		}
		list = append(list, use+":"+strings.NewReplacer(dir+"/", "", dir, ".", strings.TrimSuffix(dir, "/repo"), "..").Replace(a.Path))
	}
	if len(script.Unknown) > 0 {
		list = append(list, "?")
	}
	slices.Sort(list)
	return strings.Join(slices.Compact(list), " ")
}

func TestPaths(t *testing.T) {
	dir, analyze := newRepository(t, someFiles+" ../outside/secret")
	must(t, os.Symlink("../outside/secret", dir+"/link"))
	must(t, os.Symlink("src/deep", dir+"/short"))
	for _, c := range [][2]string{
		{"cat a.go - ../x <notes >out 2>&1", "r:../x r:a.go r:notes w:out"},
		{"cat link", "r:../outside/secret"},
		{"cat ~/x '~/y' $HOME/z", "r:/home/nobody/x r:/home/nobody/z r:~/y"},
		{"cat ~root/x", "?"},
		{"cat /proc/self/cwd/x", "?"},
		{"cat *.go {x,y}.md $SRC/*/*.go *.none", "r:*.none r:a.go r:b.go r:src/deep/d.go r:x.md r:y.md"},
		{"cat .e* '*'.go", "r:*.go r:.env"},
		{"shopt -s dotglob; cat *", "?"},
		{"x=a; cat $x; x='b c'; cat $x \"$x\"", "r:a r:b r:b c r:c"},
		{"x=a; ls >/dev/null && x=b; cat $x", "l:. r:a r:b"},
		{"x=a; (x=b); x=c | true; x=d & cat $x", "r:a"},
		{"x=a; f() { x=b; }; f; cat $x", "r:a r:b"},
		{"x=a; while true; do cat $x; x=b; done", "? r:a"},
		{"x=a\n: $((1/0)); x=b\ncat $x", "r:a r:b"},
		{"x=a,b; IFS=,; cat $x", "?"},
		{"for x in a b; do cat $x.md; done", "r:a.md r:b.md"},
		{"cat $(ls)", "? l:."},
		{"ls $(cat x); python $(cat x)", "l:. r:x"},

		{"cd src; cat x", "r:src/x"},
		{"cd new; cat x", "r:new/x r:x"},
		{"cd new && cat x", "r:new/x"},
		{"cd new || cat x", "r:x"},
		{"(cd src); cd src | true; cat x", "r:x"},
		{"cd short; cat ../x; cd ..; cat y", "r:src/x r:y"},
		{"cd -P short/..; cat x", "r:src/x"},
		{"cd; cat .x", "r:.x r:/home/nobody/.x"},
		{"CDPATH=/; cd src && cat x", "? r:src/x"},
		{"cd $(cat x); cat .env /y", "? r:.env r:/y r:x"},
		{"env -C src cat x; cat y", "r:src/x r:y"},

		{"grep /x -e y -A 3 a.go", "r:/x r:a.go"},
		{"grep -f p --file=q a.go", "r:a.go r:p r:q"},
		{"grep -rn /x", "r*:."},
		{"grep -R x .", "r*:. r*:../outside/secret r*:src/deep"},
		{"rg --type go --threads 2 x", "r*:."},
		{"cat a.go | rg x", "r:a.go"},
		{"rg --files src; wc -l a.go; du", "l:. l:a.go l:src"},
		{"head -5c .env; cut -d / a.go", "r:.env r:a.go"},
		{"sed '' id", "r:id"},
		{"tree -L 2", "l:. l:2"},
		{"cat $(pwd)/x", "r:x"},
		{"cat $(pwd <missing)/x", "? r:missing"},
		{"cat $(nice -n x pwd)/x", "?"},
		{"cat $(git -C new rev-parse --show-toplevel)/x", "? l:new"},
		{"diff -r src x", "r*:src r*:x"},
		{"jq --rawfile a .env . x", "r:.env r:x"},
		{"[[ -f /x ]] && test -d y", "l:/x l:y"},
		{"find . -name '*.go' | xargs grep x", "l:. r*:."},
		{"find . -name 'l*' | xargs cat", "l:. r*:. r*:../outside/secret"},
		{"find src -type f -exec cat {} +", "l:src r*:src"},
		{"find -L . | xargs cat", "? l:."},
		{"find src | sed s/a/b/ | xargs cat", "? l:src"},
		{"find src | while read -r f; do cat \"$f\"; done", "? l:src"},
		{"wc -l $(git ls-files)", "l:."},

		{"git -C src diff -- c.go", "l:src r*:src r:src/c.go"},
		{"cd src; git show HEAD:.env", "l:src r*:src r:.env r:src/.env r:src/HEAD:.env"},
		{"git grep x", "l:. r*:."},
		{"git add .env", "m:.env"},

		{"rm -rf src x", "w*:src w*:x"},
		{"rm link", "w:../outside/secret w:link"},
		{"cp a.go src; cp -r src new", "r*:src r:a.go w*:new w:src/a.go"},
		{"cp a.go b.go -t src", "r:a.go r:b.go w:src/a.go w:src/b.go"},
		{"cp a.go b.go", "r:a.go w:b.go"},
		{"mv a.go x", "r*:a.go w*:a.go w*:x"},
		{"chmod -R 755 src; chmod -x a.go", "w*:src w:a.go"},
		{"sed -i.bak s/a/b/ a.go", "r:a.go w:a.go w:a.go.bak"},
		{"sed -i '3a text' a.go", "r:a.go w:a.go"},
		{"sort -o x a.go | tee -a y", "r:a.go w:x w:y"},
		{"dd if=a of=~/b", "r:a w:/home/nobody/b"},
		{"curl -sSo x -d @.env https://example.com", "m:.env m:@.env m:x w:x"},
		{"find src -delete", "l:src w*:src"},
		{"rm \"$(ls)\"", "? l:."},
		{"tool --config=/x -I/y $TOKEN", "m:/x m:/y"},
	} {
		if got := summary(analyze(c[0]), dir); got != c[1] {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestListedNamesThatWouldBeSplit(t *testing.T) {
	dir, analyze := newRepository(t, someFiles)
	writeFile(t, dir+"/src/a /etc/passwd", "")
	for command, want := range map[string]string{
		"find src | xargs cat":            "? l:src r*:src r:src/a",
		"find src -print0 | xargs -0 cat": "l:src r*:src",
	} {
		if got := summary(analyze(command), dir); got != want {
			t.Errorf("%q: got %s, want %s", command, got, want)
		}
	}
}

func TestDirs(t *testing.T) {
	dir, analyze := newRepository(t, someFiles)
	for command, want := range map[string]string{
		"git -C src -C deep push":       "[/src/deep]",
		"cd new; make":                  "[/new ]",
		"cd -; make":                    "[]",
		"while true; do cd src; done;a": "[]",
	} {
		list := analyze(command).Invocations
		if got := strings.ReplaceAll(fmt.Sprint(list[len(list)-1].Dirs), dir, ""); got != want {
			t.Errorf("%q: got %s, want %s", command, got, want)
		}
	}
}
