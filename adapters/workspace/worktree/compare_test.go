package worktree

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
)

// rot13 is a filter that, like Git LFS, changes the size. Its program is in the work tree.
const rot13 = `echo 'tr a-z n-za-m' >rot; echo '*.rot filter=rot' >>.gitattributes; git config filter.rot.required true
	git config filter.rot.clean 'echo pointer; sh ./rot'; git config filter.rot.smudge 'sed 1d | tr a-z n-za-m'
	`

// putInline makes a content its own id.
func putInline(data []byte) (string, error) { return string(data), nil }

func describeStates(states map[string]api.FileState) (lines []string) {
	for path, state := range states {
		if state.Exists() {
			lines = append(lines, fmt.Sprintf("%s=%s:%o:%q", path, state.Kind, state.Mode, state.Content))
		} else {
			lines = append(lines, path+"=absent")
		}
	}
	slices.Sort(lines)
	return lines
}

func (s *site) wantDifference(dir, commit, want string) {
	s.t.Helper()
	before := s.snapshot()
	d, err := s.Compare(s.t.Context(), dir, commit, putInline, 100)
	check(s.t, err)
	lines := describeStates(d.Before)
	for _, path := range d.IgnoredFiles {
		lines = append(lines, "!"+path)
	}
	for _, path := range d.IgnoredFolders {
		lines = append(lines, "!"+path+"/")
	}
	for _, u := range d.Uncovered {
		lines = append(lines, "?"+u.Path)
	}
	got := strings.Join(lines, " ")
	if got != want {
		s.t.Errorf("\n got %s\nwant %s\n%v", got, want, d.Uncovered)
	}
	for line := range strings.Lines(s.snapshot()) {
		// Git renews the time of a shared index or a sparse index's trees whenever it reads them, to keep them from gc.
		path, _, _ := strings.Cut(line, " 20")
		keptAlive := strings.Contains(path, "/.git/sharedindex.") || strings.Contains(path, "/.git/objects/")
		if keptAlive && strings.Contains(before, path) {
			continue
		}
		if !strings.Contains(before, line) {
			s.t.Errorf("written: %s", line)
		}
	}
	s.want(dir, `git rev-parse -q --verify HEAD || true`, d.Head)
}

func TestCompare(t *testing.T) {
	const a = `a=file:644:"1\n"`
	const folder = `mkdir d; echo x >d/x`
	for name, c := range map[string]struct{ base, script, want string }{
		"touched":        {``, `touch -t 200001010000 a; mkdir empty`, ``},
		"unstaged":       {``, `echo 2 >a`, a},
		"committed":      {``, `echo 2 >a; touch b; git add .; git commit -qm x`, a + ` b=absent`},
		"taken back":     {``, `echo 2 >a; touch b; git add .; git commit -qm x; echo 1 >a; rm b`, ``},
		"out of index":   {``, `git rm -q --cached a`, ``},
		"renamed":        {``, `git mv a b`, a + ` b=absent`},
		"intent to add":  {``, `touch b; git add -N b`, `b=absent`},
		"mode":           {`chmod +x a`, `chmod -x a`, `a=file:755:"1\n"`},
		"link":           {`ln -s a l`, `ln -sf b l`, `l=link:0:"a"`},
		"file to folder": {``, `rm a; mkdir a; touch a/x`, `a/x=absent ` + a},
		"folder to link": {folder, `mv d e; ln -s e d`, `d/x=file:644:"x\n" d=absent e/x=absent`},
		"odd names": {
			`echo x >'"q'; echo x >':*'`, `rm '"q' ':*'; touch -- "$(printf -- '-n\nl')"`,
			`"\"q"=file:644:"x\n" -n` + "\n" + `l=absent :*=file:644:"x\n"`,
		},
		"assumed":         {``, `git update-index --assume-unchanged a; echo 22 >a`, a},
		"skipped":         {``, `git update-index --skip-worktree a; rm a`, a},
		"ignoreStat":      {`git config core.ignoreStat true; echo 1 >b`, `echo 22 >b`, `b=file:644:"1\n"`},
		"split index":     {`git config core.splitIndex true; touch b`, `echo 2 >a; git add a`, a},
		"sparse":          {folder, `git sparse-checkout set --sparse-index other; echo 2 >a`, a},
		"sparse, changed": {folder, `echo y >d/x; git commit -qam y; git sparse-checkout set other`, `?d/x`},
		"ignored":         {`echo out/ >>.gitignore`, `mkdir out logs; touch out/x logs/a.log`, `!logs/a.log !out/`},
		"added by force": {
			`echo out/ >>.gitignore`, `mkdir out; touch out/x a.log; git add -f out a.log`, `a.log=absent out/x=absent !out/`,
		},
		"nested":         {``, `git init -q inner; touch inner/x`, `?inner`},
		"file to nested": {``, `rm a; git init -q a; git -C a commit -q --allow-empty -m x`, `?a`},
		"large":          {`seq 100 >big`, `rm big`, `?big`},
		"large on disk":  {`git config core.autocrlf true; yes | head -n 40 >big`, `rm big`, `?big`},
		"autocrlf":       {`git config core.autocrlf true`, `echo 2 >a`, `a=file:644:"1\r\n"`},
		"attributes":     {`echo 'a eol=crlf' >.gitattributes`, `echo 2 >a`, `a=file:644:"1\r\n"`},
		"new attributes": {``, `echo 'a eol=crlf' >.gitattributes; echo 2 >a`, `.gitattributes=absent ` + a},
		"filter": {
			rot13 + `echo one >x.rot; echo one >y.rot`, `echo two >x.rot; touch -t 200001010000 y.rot`, `x.rot=file:644:"one\n"`,
		},
		"conflict": {
			``, `git switch -qc t; echo 2 >a; git commit -qam t; git switch -q main; echo 3 >a; git commit -qam m; git merge t || true`, a,
		},
		"submodules": {
			withSubmodules, `echo 2 >lib/deep/file; touch lib/new lib/a.log`, `lib/deep/file=file:644:"deep\n" lib/new=absent !lib/a.log`,
		},
		"submodule moved":   {withSubmodules, `echo 2 >lib/file; git -C lib commit -qam x`, `lib/file=file:644:"lib\n" ?lib`},
		"submodule removed": {withSubmodules, `git rm -q --cached lib; touch unused/x`, `?lib ?unused`},
		"submodule added":   {``, `git clone -q . lib; git add lib`, `?lib`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.sh(s.repo, c.base)
			base := s.sh(s.repo, `{ git add .; git commit -q --allow-empty -m base; } >/dev/null 2>&1; git rev-parse HEAD`)
			s.sh(s.repo, c.script)
			s.wantDifference(s.repo, base, c.want)
		})
	}
}

func TestCompareWithHead(t *testing.T) {
	s := newSite(t)
	s.Umask = 0o077
	s.sh(s.repo, `echo 2 >a; git init -q ../empty; touch ../empty/new`)
	s.wantDifference(s.repo, "HEAD", `a=file:600:"1\n"`)
	s.wantDifference(s.dir+"/empty", "HEAD", `new=absent`)
	_, err := s.Compare(t.Context(), s.repo, strings.Repeat("1", 40), putInline, 100)
	refused(t, err, "does not have the commit")
	_, err = s.Compare(t.Context(), s.repo+"/gone", "HEAD", putInline, 100)
	refused(t, err, "not the root")
}

func TestStatesAt(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, withSubmodules+rot13+`echo one >'"x.rot'; git add .; git commit -qm x; rm a '"x.rot' lib/deep/file`)
	states, err := s.StatesAt(t.Context(), s.repo, "HEAD", []string{"a", "a", `"\"x.rot"`, "lib", "lib/deep/file", "none"}, putInline)
	check(t, err)
	got := strings.Join(describeStates(states), " ")
	if got != `"\"x.rot"=file:644:"one\n" a=file:644:"1\n" lib/deep/file=file:644:"deep\n" lib=absent none=absent` {
		t.Error(got)
	}
	for _, path := range []string{"../a", "/a", "", `"a`, "b/../a", ".git/config"} {
		_, err = s.StatesAt(t.Context(), s.repo, "HEAD", []string{path}, putInline)
		refused(t, err, "not the path of a file")
	}
	_, err = s.StatesAt(t.Context(), s.repo, "HEAD", []string{"unused/file"}, putInline)
	refused(t, err, "is empty")
}

func TestMergeBase(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, `git tag first; git commit -q --allow-empty -m base; git tag base`)
	w := s.checkOut("x")
	for _, step := range [][2]string{
		{`touch b; git add b; git commit -qm work; git -C "$REPO" commit -q --allow-empty -m later; git tag later main`, "base"},
		{`git rebase -q main; git -C "$REPO" commit -q --allow-empty -m latest`, "later"},
		{`git merge -q --no-edit main`, "main"},
		{`git -C "$REPO" switch -q --detach first`, "base"},
		{`git -C "$REPO" switch -q --orphan unborn`, "base"},
	} {
		s.sh(w.Path, step[0])
		got, err := s.MergeBase(t.Context(), w)
		check(t, err)
		s.want(w.Path, `git rev-parse `+step[1], got)
	}
}
