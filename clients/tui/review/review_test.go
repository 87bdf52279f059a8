package review

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/aymanbagabas/go-udiff"
	"github.com/charmbracelet/colorprofile"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/screentest"
	"github.com/luc-harness/luc/clients/tui/paint"
)

type screen struct {
	*Review
	t *testing.T
}

func open(t *testing.T, diff api.Diff) screen {
	s := screen{New(&screentest.Editor{}, Turn), t}
	s.resize(80, 24)
	s.load(diff)
	return s
}

func (s screen) resize(width, height int) {
	s.Resize(paint.NewStyle(nil, true, colorprofile.TrueColor), width, height)
}

func (s screen) load(diff api.Diff) {
	s.Refresh()
	for wish := s.Loaded(diff, nil); wish != nil; {
		wish = s.Loaded(diff, nil)
	}
}

func (s screen) press(keys string) (wish Wish) {
	for _, key := range screentest.Keys(keys) {
		wish = s.Update(key)
	}
	return wish
}

func (s screen) lines() []string {
	s.t.Helper()
	lines, _ := s.View()
	return screentest.Text(s.t, lines, s.width, s.height)
}

// shows looks for texts in the screen, where any run of spaces counts as one.
func (s screen) shows(parts ...string) {
	s.t.Helper()
	text := strings.Join(s.lines(), "\n")
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			s.t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (s screen) cursorRowOnScreen() int {
	return slices.IndexFunc(s.lines(), func(line string) bool { return strings.Contains(line, "▌") })
}

func (s screen) wants(got, want Wish) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Fatalf("got the wish %#v, want %#v", got, want)
	}
}

func modified(path, before, after string) api.FileDiff {
	patch := udiff.Unified("a/"+path, "b/"+path, before, after)
	return api.FileDiff{
		Path: path, Status: api.FileModified, Authors: []api.Author{{What: "Edit " + path}},
		Added: strings.Count(patch, "\n+") - 1, Removed: strings.Count(patch, "\n-"),
		Patch: "diff --git a/" + path + " b/" + path + "\n" + patch,
	}
}

func files(list ...api.FileDiff) api.Diff { return api.Diff{Files: list} }

// functions returns a text in which every third line is the same.
func functions(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "func f%d() {\n\treturn %[1]d\n}\n", i)
	}
	return text.String()
}

func sample() api.Diff {
	sed := api.Author{What: "Bash sed -i s/a/b/", SubagentID: "child"}
	return api.Diff{
		Files: []api.FileDiff{
			{Path: ".env", Status: api.FileDeleted, Withheld: "it is guarded", Authors: []api.Author{sed, sed}},
			modified("a.go", "one\ntwo\n", "one\n2 \x1b[2J\n"),
			{Path: "new\x1b.txt", OldPath: "old.txt", Status: api.FileRenamed},
		},
		Uncovered: []api.Uncovered{{Path: "big.iso", Why: "it is too large"}},
	}
}

func TestItShowsFilesCallsAndWhatIsMissing(t *testing.T) {
	s := open(t, sample())
	for _, size := range [][2]int{{80, 24}, {200, 50}} {
		s.resize(size[0], size[1])
		s.shows("1 not covered · file 1 of 3 +1 -1", "› D .env withheld", "M a.go +1 -1", `R new\x1b.txt`,
			"deleted · by Bash sed -i s/a/b/ (subagent) ×2", "Not shown: it is guarded", "2 - two", `2 + 2 \x1b[2J`,
			"renamed from old.txt", "big.iso: it is too large")
	}
	open(t, sample()).shows("by Edit 1 one")
	open(t, api.Diff{}).shows("No changes in the last turn")
}

func TestMoving(t *testing.T) {
	s := open(t, files(modified("a.go", functions(0, 20), functions(1, 21)), modified("b.go", "", functions(0, 40))))
	for _, step := range []struct{ keys, want string }{
		{"j", "▌ 1 - func f0"}, {"]", "func f20() {"}, {"n", "▌ b.go"}, {"jj", "▌ 2 + return 0"}, {"G", "▌ 120 + }"},
		{"b", "▌ 100 + func f33"}, {"[", "▌ 1 + func f0"}, {"p", "› M a.go"},
	} {
		s.press(step.keys)
		s.shows(step.want)
	}
	s.Update(tea.MouseClickMsg{Button: tea.MouseLeft, X: 5, Y: 2})
	s.shows("› M b.go")
	s.Update(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
	s.Update(tea.MouseClickMsg{Button: tea.MouseLeft, X: 5, Y: 6})
	s.shows("▌ 5 + return 1")
}

func TestLoading(t *testing.T) {
	s := screen{New(&screentest.Editor{}, Turn), t}
	s.resize(80, 24)
	s.wants(s.Refresh(), Load{api.DiffParams{TurnID: api.LastTurn}})
	s.wants(s.Refresh(), nil)
	first := files(modified("a", "", "x\n"))
	first.NextCursor = "more"
	s.wants(s.Loaded(first, nil), Load{api.DiffParams{TurnID: api.LastTurn, Cursor: "more"}})
	s.wants(s.Loaded(files(modified("b", "", "y\n")), nil), Load{api.DiffParams{TurnID: api.LastTurn}})
	s.shows("1 + x", "1 + y")

	s.wants(s.press("\t"), nil)
	s.wants(s.Loaded(files(modified("late", "", "z\n")), nil), Load{})
	s.shows("loading…", "file 1 of 2")
	s.wants(s.Loaded(api.Diff{}, errors.New("the daemon is gone")), nil)
	s.shows("the daemon is gone")
	s.load(api.Diff{})
	s.shows("No changes in this session")
}

func TestARefreshKeepsThePlaceAndTheComments(t *testing.T) {
	s := open(t, files(modified("b.go", "", functions(10, 40))))
	s.press(strings.Repeat("j", 30) + "cwhy?\n")
	s.shows("return 19 ▌ 30 + } ▌ ┃ why?")
	row := s.cursorRowOnScreen()
	s.load(files(modified("b.go", "", functions(0, 40))))
	s.shows("return 19 ▌ 60 + } ▌ ┃ why?")
	if s.cursorRowOnScreen() != row {
		t.Errorf("the cursor went from row %d to %d", row, s.cursorRowOnScreen())
	}
	s.load(files(modified("a.go", "", "x\n"), modified("b.go", "", functions(0, 40))))
	s.resize(130, 10)
	s.shows("▌ 60 + }")

	s.load(files(modified("b.go", "", functions(0, 2))))
	s.shows("On line 60, which is not here now: why?")
	s.load(api.Diff{})
	if prompt := s.press("q").(Close).Prompt; !strings.HasSuffix(prompt, "b.go:60\n> }\nwhy?") {
		t.Errorf("the comment was lost: %q", prompt)
	}
}

func TestCommentsBecomeOnePrompt(t *testing.T) {
	s := open(t, files(modified("a.go", "one\r\ntwo\r\n", "one\r\n2\r\n")))
	s.wants(s.press("q"), Close{})
	s.press("jjjcuse a word\n" + "kckeep\n" + "c this\n" + "kcnever mind\x1b" + "cto be removed\nc")
	s.editor.Set("")
	s.press("\ngcsplit it\n")
	s.shows("3 comments")
	s.wants(s.press("q"), Close{Prompt: "I reviewed your changes. Please address these comments.\n\n" +
		"a.go\nsplit it\n\na.go:2\n> 2\nuse a word\n\na.go, removed line 2\n> two\nkeep this"})
}

func TestRevert(t *testing.T) {
	s := open(t, sample())
	s.press("nnr")
	s.shows(`Move new\x1b.txt back to old.txt`)
	s.wants(s.press("\n"), nil)
	params := api.RevertParams{Paths: []string{"new\x1b.txt", "old.txt"}, TurnID: api.LastTurn}
	s.wants(s.press("ry"), Revert{params})

	conflict := api.Restore{Conflicts: []api.RestoredFile{{Path: "old.txt", Why: "it exists again"}}}
	s.Reverted(conflict, nil)
	s.load(sample())
	s.shows("nothing was reverted. old.txt: it exists again", "o overwrite")
	s.wants(s.press("y"), nil)
	s.press("ry")
	s.Reverted(conflict, nil)
	s.load(sample())
	params.OnConflict = api.ConflictForce
	s.wants(s.press("o"), Revert{params})
	s.wants(s.Reverted(api.Restore{Done: true, Files: conflict.Conflicts}, nil), Load{api.DiffParams{TurnID: api.LastTurn}})
	s.shows("Reverted new")

	s.press("ry")
	s.Reverted(api.Restore{}, errors.New("the disk is full"))
	s.shows("Could not revert", "the disk is full")

	s.press("ry")
	s.Reverted(api.Restore{Done: true, Files: conflict.Conflicts, Failed: []api.Uncovered{{Path: "old.txt", Why: "no permission"}}}, nil)
	s.shows("Could not revert old.txt: no permission")
}

func TestAYesIsOnlyForTheChangesThatWereShown(t *testing.T) {
	s := open(t, files(modified("a", "1\n", "2\n")))
	s.press("r")
	s.load(files(modified("a", "1\n", "3\n")))
	s.shows("a has changed again")
	s.wants(s.press("y"), nil)
}

func TestAnyKeysAndSizesLeaveAWholeScreen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	long := modified("你好/"+strings.Repeat("dir/", 30)+"a", "x", strings.Repeat("你 好\t", 200))
	diffs := []api.Diff{{}, sample(), files(long, modified("a.go", functions(0, 9), functions(4, 20))), {Uncovered: sample().Uncovered}}
	keys := []rune("jjkb dgG[]np\tc\n\n\x1bryoh")
	for range 20 {
		s := open(t, sample())
		for range 200 {
			switch random.IntN(16) {
			case 0:
				s.load(diffs[random.IntN(len(diffs))])
			case 1:
				s.resize(random.IntN(160), random.IntN(30))
			case 2:
				s.Update(tea.MouseClickMsg{Button: tea.MouseLeft, X: random.IntN(s.width), Y: random.IntN(s.height)})
			case 3:
				s.Update(tea.MouseWheelMsg{Button: []tea.MouseButton{tea.MouseWheelUp, tea.MouseWheelDown}[random.IntN(2)]})
			case 4:
				s.Reverted(api.Restore{Conflicts: []api.RestoredFile{{Path: "a"}}}, nil)
			default:
				s.press(string(keys[random.IntN(len(keys))]))
			}
			s.lines()
		}
	}
}
