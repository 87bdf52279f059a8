package pager

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/luc-harness/luc/clients/tui/internal/screentest"
	"github.com/luc-harness/luc/clients/tui/paint"
)

type screen struct {
	*Pager
	t *testing.T
}

func open(t *testing.T, entries ...Entry) screen {
	s := screen{New(&screentest.Editor{}), t}
	s.Append(entries...)
	s.resize(80, 11)
	return s
}

func (s screen) resize(width, height int) {
	s.Resize(paint.NewStyle(nil, true, colorprofile.TrueColor), width, height)
}

func (s screen) press(keys string) (closed bool) {
	for _, key := range screentest.Keys(keys) {
		closed = s.Update(key)
	}
	return closed
}

func (s screen) lines() []string {
	s.t.Helper()
	lines, _ := s.View()
	return screentest.Text(s.t, lines, s.text.width, s.height)
}

func (s screen) wantTop(want string) {
	s.t.Helper()
	if s.lines()[0] != want {
		s.t.Fatalf("want %q at the top of:\n%s", want, strings.Join(s.lines(), "\n"))
	}
}

func (s screen) shows(parts ...string) {
	s.t.Helper()
	text := strings.Join(s.lines(), "\n")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func fixed(lines ...string) Entry {
	return Entry{Draw: func(*paint.Style, int) []string { return lines }}
}

func numbered(name string, count int) Entry {
	var lines []string
	for i := range count {
		lines = append(lines, fmt.Sprint(name, " ", i+1))
	}
	return fixed(lines...)
}

func prompt(text string) Entry {
	entry := fixed(text)
	entry.Prompt = true
	return entry
}

func TestScrolling(t *testing.T) {
	s := open(t, numbered("line", 100))
	s.wantTop("line 91")
	for _, step := range []struct{ keys, top string }{
		{"j", "line 91"}, {"k", "line 90"}, {"b", "line 80"}, {"u", "line 75"}, {"gk", "line 1"}, {" d\n", "line 17"}, {"G", "line 91"},
	} {
		s.press(step.keys)
		s.wantTop(step.top)
	}
	s.Update(tea.MouseWheelMsg{Button: tea.MouseWheelUp})
	s.wantTop("line 88")
	if s.press("hq") || !s.press("q") {
		t.Error("q should leave the help first, and then close")
	}
}

func TestJumpsBetweenPrompts(t *testing.T) {
	s := open(t, prompt("first"), numbered("a", 30), fixed(), prompt("second"), numbered("b", 30))
	s.press("[")
	s.wantTop("second")
	s.press("[[")
	s.wantTop("first")
	s.shows("prompt 1 of 2", "No earlier prompt")
	s.press("]")
	s.wantTop("second")
}

func TestItFollowsGrowthOnlyAtTheEnd(t *testing.T) {
	s := open(t)
	s.shows("empty")
	s.Append(numbered("a", 20))
	s.SetLive(fixed("under way").Draw)
	s.shows("a 20\nunder way\n")
	s.press("k")
	s.Append(numbered("b", 20))
	s.wantTop("a 11")
	s.press("G")
	s.Replace(1, fixed("other"))
	s.SetNotice("An approval waits")
	s.shows("a 20\nother\nunder way\n", "An approval waits")
}

func TestSearch(t *testing.T) {
	long := strings.Repeat("x", 80*30-3) + "needle"
	s := open(t, fixed("a Needle, a needle"), numbered("a", 50), fixed(long), numbered("b", 50))
	s.press("/needle\n")
	s.shows("a Needle", "needle: 1 of 3")
	lines, _ := s.View()
	if !strings.Contains(lines[0], s.text.style.Reverse("needle")) || !strings.Contains(lines[0], "Needle\x1b[m") {
		t.Errorf("the matches are not marked: %q", lines[0])
	}
	s.press("nn")
	s.shows("xnee\ndle\n", "3 of 3")
	s.press("N")
	s.shows("a Needle", "2 of 3")
	s.press("G?Needle\n")
	s.shows("a Needle", "1 of 1")
	s.press("/nowhere\n")
	s.shows("a Needle", "Not found: nowhere")
	if s.press("\x1b") || !s.press("\x1b") {
		t.Error("esc should clear the search first, and then close")
	}
}

func TestOnlyWhatIsInViewIsDrawn(t *testing.T) {
	drawn := 0
	entries := make([]Entry, 10_000)
	for i := range entries {
		entries[i].Draw = func(style *paint.Style, width int) []string {
			drawn++
			return numbered(fmt.Sprint("entry ", i), 10).Draw(style, width)
		}
	}
	s := open(t, entries...)
	s.wantTop("entry 9999 1")
	s.press("g")
	s.resize(60, 11)
	s.wantTop("entry 0 1")
	if drawn > 10 {
		t.Errorf("%d entries were drawn", drawn)
	}
	s.press("/entry 5000 3\n")
	s.shows("entry 5000 2\nentry 5000 3\n")
}

func TestAResizeKeepsThePlace(t *testing.T) {
	var words []string
	for i := range 2000 {
		words = append(words, fmt.Sprintf("w%04d", i))
	}
	text := strings.Join(words, " ")
	reflowed := Entry{Draw: func(style *paint.Style, width int) []string { return style.Markdown("- "+text, width) }}
	for _, entry := range []Entry{reflowed, fixed("", text)} {
		s := open(t, entry)
		s.press("g     ")
		before := s.lines()[0]
		for _, width := range []int{33, 200, 47} {
			s.resize(width, 11)
			if !strings.Contains(s.lines()[0], strings.Fields(before)[0]) {
				t.Errorf("at %d columns, %q became %q", width, before, s.lines()[0])
			}
		}
		s.resize(80, 11)
		s.wantTop(before)
	}
}

func TestAnyKeysAndSizesLeaveAWholeScreen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	entries := []Entry{fixed(), prompt("你好\tİ\x1b]2;x\a"), numbered("a", 25), fixed("", strings.Repeat("a 你", 60))}
	keys := []rune("jkb gG[]/?nNa你\n\n\x1bh")
	for range 30 {
		s := open(t)
		for range 200 {
			entry := entries[random.IntN(len(entries))]
			switch random.IntN(16) {
			case 0:
				s.Append(entry)
			case 1:
				s.Replace(random.IntN(s.Len()+1), entry)
			case 2:
				s.resize(random.IntN(50), random.IntN(15))
			default:
				s.press(string(keys[random.IntN(len(keys))]))
			}
			s.lines()
		}
	}
}
