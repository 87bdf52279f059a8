package main

import (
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
	const target = 1.5
	grep := func(kind, pattern string, limit float64) search {
		return search{
			label: "Grep, " + kind + ": `" + pattern + "`",
			call:  scripted.Tool("Grep", object{"pattern": pattern}),
			rg:    []string{"-l", pattern},
			limit: limit,
		}
	}
	const glob = "**/*_plan9_arm.go"
	return []search{
		grep("a literal", "ErrShortBuffer", target),
		grep("a literal inside", `func \(\w+ \*?\w+\) ServeHTTP\(`, target),
		grep("either of two", `ErrShortBuffer|ErrNoProgress`, target),
		{
			label: "Grep, any case: `errshortbuffer`",
			call:  scripted.Tool("Grep", object{"pattern": "errshortbuffer", "-i": true}),
			rg:    []string{"-l", "-i", "errshortbuffer"},
			limit: target,
		},
		{
			label: "Grep, with lines: `ErrNoProgress =`",
			call:  scripted.Tool("Grep", object{"pattern": "ErrNoProgress =", "output_mode": "content"}),
			rg:    []string{"-n", "ErrNoProgress ="},
			limit: target,
		},
		grep("no literal", `[A-Z]{10}[0-9]{4}`, 0),
		{
			label: "Glob: `" + glob + "`",
			call:  scripted.Tool("Glob", object{"pattern": glob}),
			rg:    []string{"--files", "-g", glob},
			limit: target,
		},
	}
}

// ripgrepOf returns the ripgrep that comes with Codex, and so is pinned with it.
func ripgrepOf(codex agent) string { return filepath.Join(codex.program, "../../codex-path/rg") }

// compareSearches runs every search in a tree of so many files.
func compareSearches(b *bench, rg string, files int) ([]figure, error) {
	f, err := b.newFixture(lucAgent(b.luc))
	if err != nil {
		return nil, err
	}
	if err := growTree(f.Repo, files-repositoryFiles); err != nil {
		return nil, err
	}
	var figures []figure
	for _, s := range searches() {
		result, err := s.compare(f, rg)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.label, err)
		}
		figures = append(figures, result)
	}
	return figures, nil
}

// compare measures the gap of a round in which luc searches, against a run of ripgrep.
// It repeats both up to searchRuns times, or until five seconds have passed.
func (s search) compare(f *fixture, rg string) (figure, error) {
	var ours, theirs durations
	var matches int
	deadline := time.Now().Add(5 * time.Second)
	for range searchRuns {
		cmd := exec.CommandContext(f.ctx, rg, append([]string{"--hidden", "-g", "!.git"}, s.rg...)...)
		cmd.Dir = f.Repo
		cmd.Env = f.Env
		began := time.Now()
		want, err := cmd.Output()
		if err != nil {
			return figure{}, fmt.Errorf("ripgrep: %w", err)
		}
		theirs = append(theirs, time.Since(began))

		gap, got, err := f.callOnce(s.call)
		if err != nil {
			return figure{}, err
		}
		ours = append(ours, gap)
		matches, err = sameLines(got, string(want))
		if err != nil {
			return figure{}, err
		}
		if time.Now().After(deadline) {
			break
		}
	}
	return figure{
		label: strings.ReplaceAll(s.label, "|", `\|`),
		value: ours.median() / theirs.median(),
		unit:  "times",
		limit: s.limit,
		note:  fmt.Sprintf("%s ms against %s for ripgrep; the same %d matches", number(ours.median()), number(theirs.median()), matches),
	}, nil
}

// callOnce returns the gap and the result of one tool call.
func (f *fixture) callOnce(call scripted.Call) (time.Duration, string, error) {
	gaps, last, err := f.runRounds(&roundsModel{count: 1, call: func(int) (scripted.Call, string) { return call, "" }})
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
	got, _, _ = strings.Cut(got, "\n[Passed over") // ripgrep skips the same files in silence.
	ours := lines(got)
	theirs := lines(want)
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			return 0, fmt.Errorf("luc has %.200q where ripgrep has %.200q", ours[i], theirs[i])
		}
	}
	return len(ours), equal("matches", len(ours), len(theirs))
}

// growTree puts copies of Go's own source in a directory, until it has added the missing number of files.
func growTree(dir string, missing int) error {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("find Go's source: %w", err)
	}
	source := filepath.Join(strings.TrimSpace(string(goroot)), "src")
	for copies := 0; missing > 0 && err == nil; copies++ {
		err = fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
			from := filepath.Join(source, path)
			to := filepath.Join(dir, strconv.Itoa(copies), path)
			switch {
			case err != nil:
				return err
			case missing == 0:
				return fs.SkipAll
			case entry.IsDir():
				return os.Mkdir(to, 0o755)
			}
			missing--
			if os.Link(from, to) == nil {
				return nil
			}
			text, err := os.ReadFile(from)
			if err != nil {
				return err
			}
			return os.WriteFile(to, text, 0o644)
		})
	}
	return err
}
