package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const treeFiles, searchRuns = 50_000, 5

// search is one question, as put to luc and to ripgrep. The answer is short
// enough to fit in a tool's result, also in a tree ten times the size.
type search struct {
	label string
	call  scripted.Call
	rg    []string
	limit float64
}

func searches() []search {
	grep := func(kind, pattern string, limit float64) search {
		return search{"Grep, " + kind + ": `" + pattern + "`", scripted.Tool("Grep", object{"pattern": pattern}), []string{"-l", pattern}, limit}
	}
	const name = "**/*_plan9_arm.go"
	return []search{
		grep("a literal", "ErrShortBuffer", 1.5),
		grep("a literal inside", `func \(\w+ \*?\w+\) ServeHTTP\(`, 1.5),
		grep("either of two", `ErrShortBuffer|ErrNoProgress`, 1.5),
		{"Grep, any case: `errshortbuffer`", scripted.Tool("Grep", object{"pattern": "errshortbuffer", "-i": true}), []string{"-l", "-i", "errshortbuffer"}, 1.5},
		{"Grep, with lines: `ErrNoProgress =`", scripted.Tool("Grep", object{"pattern": "ErrNoProgress =", "output_mode": "content"}), []string{"-n", "ErrNoProgress ="}, 1.5},
		grep("no literal", `[A-Z]{10}[0-9]{4}`, 0),
		{"Glob: `" + name + "`", scripted.Tool("Glob", object{"pattern": name}), []string{"--files", "-g", name}, 1.5},
	}
}

// ripgrepOf returns the ripgrep that comes with Codex, and so is pinned with it.
func ripgrepOf(codex agent) string { return filepath.Join(codex.program, "../../codex-path/rg") }

// searchBeside compares the gap of a round that searches with a run of ripgrep.
func searchBeside(b *bench, rg string, size int) (figures []figure, err error) {
	c, err := b.newContender(lucAgent(b.luc))
	if err != nil {
		return nil, err
	}
	if err := growTree(c.Repo, size-files); err != nil {
		return nil, err
	}
	for _, s := range searches() {
		var ours, theirs times
		var matches int
		for spent := time.Now(); len(ours) < searchRuns && (ours == nil || time.Since(spent) < 5*time.Second); {
			cmd := exec.CommandContext(b.ctx, rg, append([]string{"--hidden", "-g", "!.git"}, s.rg...)...)
			cmd.Dir, cmd.Env = c.Repo, c.Env
			began := time.Now()
			want, err := cmd.Output()
			if theirs = append(theirs, time.Since(began)); err != nil {
				return nil, fmt.Errorf("%s: ripgrep: %w", s.label, err)
			}
			gap, got, err := c.callOnce(s.call)
			if err == nil {
				matches, err = sameLines(got, string(want))
			}
			if ours = append(ours, gap); err != nil {
				return nil, fmt.Errorf("%s: %w", s.label, err)
			}
		}
		f := ratio(strings.ReplaceAll(s.label, "|", `\|`), ours, theirs, s.limit)
		f.note += fmt.Sprintf(" for ripgrep; the same %d matches", matches)
		figures = append(figures, f)
	}
	return figures, nil
}

// callOnce returns the gap and the result of a call of luc's.
func (c *contender) callOnce(call scripted.Call) (time.Duration, string, error) {
	gaps, last, err := c.gaps(&rounds{count: 1, call: func(int) (scripted.Call, string) { return call, "" }})
	if err != nil {
		return 0, "", err
	}
	sent, err := last.Parse()
	if err != nil {
		return 0, "", err
	}
	return gaps[0], sent.Messages[len(sent.Messages)-1].Text, nil
}

// sameLines counts the lines of two texts that differ only in their order.
func sameLines(got, want string) (int, error) {
	lines := func(text string) []string { return slices.Sorted(strings.SplitSeq(strings.TrimSpace(text), "\n")) }
	got, _, _ = strings.Cut(got, "\n[Passed over") // ripgrep skips the same in silence
	ours, theirs := lines(got), lines(want)
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			return 0, fmt.Errorf("luc has %.200q where ripgrep has %.200q", ours[i], theirs[i])
		}
	}
	return len(ours), equal("matches", len(ours), len(theirs))
}

// growTree puts copies of Go's own source in a directory until it has so many files.
func growTree(dir string, missing int) error {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("find Go's source: %w", err)
	}
	source := filepath.Join(strings.TrimSpace(string(goroot)), "src")
	for copies := 0; missing > 0 && err == nil; copies++ {
		err = fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
			from, to := filepath.Join(source, path), filepath.Join(dir, strconv.Itoa(copies), path)
			switch {
			case err != nil:
				return err
			case missing == 0:
				return fs.SkipAll
			case entry.IsDir():
				return os.Mkdir(to, 0o755)
			}
			if missing--; os.Link(from, to) == nil {
				return nil
			}
			text, err := os.ReadFile(from)
			return errors.Join(err, os.WriteFile(to, text, 0o644))
		})
	}
	return err
}
