package tracker

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/workspace/content"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/adapters/workspace/pathname"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

// site is a workspace, with the state folder of a daemon beside it.
type site struct {
	t         testing.TB
	dir, root string
	options   Options
	settings  Settings
	environ   []string
	pool      *Pool
}

const commitAll = "git init -q -b main; git add -A; git commit -qm first"

func newSite(t testing.TB, noEvents bool, script string) *site {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	processes := proc.NewPool(t.TempDir())
	t.Cleanup(processes.Close)
	s := &site{t: t, dir: dir, root: dir + "/my work"}
	s.environ = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir + "/home", "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	git := &gitcmd.Git{Processes: processes.For(proc.Owner{Standby: true}), Umask: 0o022, Environ: s.environ}
	s.settings = Settings{Git: git, Home: dir + "/home", MaxFileBytes: 1 << 20, MaxBytes: 64 << 20}
	excluded := []string{dir + "/state"}
	indexes := indexpool.New(indexpool.Options{NoEvents: noEvents, Excluded: excluded})
	s.options = Options{Dir: dir + "/state/tracker", Indexes: indexes, Excluded: excluded}
	check(t, os.Mkdir(s.root, 0o755))
	s.sh(script)
	s.restart()
	t.Cleanup(func() {
		s.pool.Close()
		_ = exec.Command("chmod", "-R", "u+rwx", dir).Run() // so that the folder can be removed
	})
	return s
}

// bothWays runs a test with file events and without.
func bothWays(t *testing.T, script string, test func(t *testing.T, s *site)) {
	t.Parallel()
	for _, noEvents := range []bool{false, true} {
		t.Run(fmt.Sprintf("NoEvents=%v", noEvents), func(t *testing.T) { test(t, newSite(t, noEvents, script)) })
	}
}

// restart stands for a new daemon. Closing a pool writes nothing, so it leaves what a kill does.
func (s *site) restart() {
	if s.pool != nil {
		s.pool.Close()
	}
	s.options.Contents = content.Open(s.dir + "/state/content")
	s.pool = NewPool(s.options)
}

func (s *site) interrupted() []workspace.Interrupted {
	s.restart()
	return s.pool.Interrupted(s.t.Context(), func(string) Settings { return s.settings })
}

func (s *site) tracker() workspace.Tracker { return s.pool.For(s.root, s.settings) }

func (s *site) sh(script string) string {
	s.t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022; "+script)
	cmd.Dir = s.root
	cmd.Env = s.environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *site) begin(family string, onlyPaths bool, paths ...string) workspace.Recording {
	s.t.Helper()
	work := workspace.Work{SessionID: family, Family: family, OnlyPaths: onlyPaths}
	for _, path := range paths {
		work.Paths = append(work.Paths, filepath.Join(s.root, path))
	}
	recording, err := s.tracker().Begin(s.t.Context(), work)
	check(s.t, err)
	return recording
}

func end(recording workspace.Recording) api.Changes {
	changes := recording.End()
	recording.Forget()
	return changes
}

// run records a command that names some paths.
func (s *site) run(script string, paths ...string) api.Changes {
	s.t.Helper()
	recording := s.begin("one", false, paths...)
	s.sh(script)
	return end(recording)
}

// show writes a state as 644:text, ->target, 755/ or -.
func (s *site) show(state api.FileState) string {
	if !state.Exists() {
		return "-"
	}
	if state.Kind == api.KindDirectory {
		return fmt.Sprintf("%o/", state.Mode)
	}
	data, err := s.options.Contents.Read(state.Content)
	check(s.t, err)
	if state.Kind == api.KindLink {
		return "->" + string(data)
	}
	return fmt.Sprintf("%o:%s", state.Mode, strings.TrimSuffix(string(data), "\n"))
}

// expect compares changes with lines such as "path before after", and "path ! part of why" for what is uncovered.
func (s *site) expect(changes api.Changes, want ...string) {
	s.t.Helper()
	var got []string
	for _, c := range changes.Changes {
		line := fmt.Sprintf("%s %s %s", c.Path, s.show(c.Before), s.show(c.After))
		if c.Shared {
			line += " shared"
		}
		got = append(got, strings.ReplaceAll(line, s.dir, ".."))
	}
	for _, u := range changes.Uncovered {
		got = append(got, strings.ReplaceAll(u.Path, s.dir, "..")+" ! "+u.Why)
	}
	same := slices.EqualFunc(got, want, func(got, want string) bool {
		path, why, isUncovered := strings.Cut(want, " ! ")
		return got == want || (isUncovered && strings.HasPrefix(got, path+" ! ") && strings.Contains(got, why))
	})
	if !same {
		s.t.Fatalf("got\n\t%q\nwant\n\t%q", got, want)
	}
}

func reversed(changes []api.PathChange) []api.PathChange {
	var back []api.PathChange
	for _, c := range slices.Backward(changes) {
		back = append(back, api.PathChange{Path: c.Path, Before: c.After, After: c.Before})
	}
	return back
}

func (s *site) restore(changes []api.PathChange) api.Changes {
	return api.Changes{Uncovered: s.tracker().Restore(s.t.Context(), changes)}
}

// walk returns all that is in the workspace, outside any .git, without the index's help.
func (s *site) walk() map[string]api.FileState {
	s.t.Helper()
	tree := map[string]api.FileState{}
	check(s.t, filepath.WalkDir(s.root, func(path string, d fs.DirEntry, err error) error {
		check(s.t, err)
		if d.Name() == ".git" && d.IsDir() {
			return fs.SkipDir
		}
		info, err := d.Info()
		check(s.t, err)
		mode := uint32(info.Sys().(*syscall.Stat_t).Mode) //nolint:unconvert // Mode is narrower on macOS.
		state := api.FileState{Kind: api.KindDirectory, Mode: mode & 0o7777}
		if d.Type().IsRegular() {
			data, err := os.ReadFile(path)
			check(s.t, err)
			state.Kind = api.KindFile
			state.Content = s.options.Contents.ID(data)
		} else if !d.IsDir() {
			target, err := os.Readlink(path)
			check(s.t, err)
			state = api.FileState{Kind: api.KindLink, Content: s.options.Contents.ID([]byte(target))}
		}
		name, err := filepath.Rel(s.root, path)
		tree[pathname.Quote(name)] = state
		return err
	}))
	return tree
}

func (s *site) expectTree(want map[string]api.FileState) {
	s.t.Helper()
	got := s.walk()
	if !maps.Equal(got, want) {
		s.t.Fatalf("the tree differs: %+v", differences(want, got))
	}
}

func differences(before, after map[string]api.FileState) []api.PathChange {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	var changes []api.PathChange
	for _, path := range slices.Compact(paths) {
		if before[path] != after[path] {
			changes = append(changes, api.PathChange{Path: path, Before: before[path], After: after[path]})
		}
	}
	return changes
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
