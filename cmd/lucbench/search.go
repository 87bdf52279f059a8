package main

import (
	"context"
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

// search is one question, as put to luc and to ripgrep.
type search struct {
	label string
	call  scripted.Call
	rg    []string
	// limit is the share of ripgrep's time that it may take with a warm index.
	limit float64
}

func searches() []search {
	const rare, common, noLiteral = 1.0 / 8, 1.0 / 2, 2.5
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
		grep("a rare literal", "ErrShortBuffer", rare),
		grep("a rare literal inside", `func \(\w+ \*?\w+\) ServeHTTP\(`, rare),
		grep("either of two", `ErrShortBuffer|ErrNoProgress`, rare),
		{
			label: "Grep, any case: `errshortbuffer`",
			call:  scripted.Tool("Grep", object{"pattern": "errshortbuffer", "-i": true}),
			rg:    []string{"-l", "-i", "errshortbuffer"},
			limit: rare,
		},
		{
			label: "Grep, with lines: `ErrNoProgress =`",
			call:  scripted.Tool("Grep", object{"pattern": "ErrNoProgress =", "output_mode": "content"}),
			rg:    []string{"-n", "ErrNoProgress ="},
			limit: rare,
		},
		grep("a literal in 3% of the files", `io\.Reader`, common),
		grep("no literal", `[A-Z]{10}[0-9]{4}`, noLiteral),
		{
			label: "Glob: `" + glob + "`",
			call:  scripted.Tool("Glob", object{"pattern": glob}),
			rg:    []string{"--files", "-g", glob},
			limit: rare,
		},
	}
}

// ripgrepOf returns the ripgrep that comes with Codex, and so is pinned with it.
func ripgrepOf(codex agent) string { return filepath.Join(codex.program, "../../codex-path/rg") }

// compareSearches runs every search in a committed tree of so many files: with a warm index, and as a new daemon's first call.
func compareSearches(b *bench, rg string, files int) ([]figure, error) {
	f, err := b.newFixture(lucAgent(b.luc))
	if err != nil {
		return nil, err
	}
	f.World = f.With("LUC_LIMITS_TOOL_OUTPUT_BYTES=4000000") // so that no search is cut short
	err = growTree(f.Repo, files-repositoryFiles)
	if err == nil {
		err = f.commitAll()
	}
	if err == nil {
		err = f.warmIndex()
	}
	if err != nil {
		return nil, err
	}
	var figures []figure
	for _, cold := range []bool{false, true} {
		if cold {
			err = f.emptyHome()
		}
		if err != nil {
			return nil, err
		}
		for _, s := range searches() {
			result, err := s.compare(f, rg, cold)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.label, err)
			}
			figures = append(figures, result)
		}
	}
	memory, err := f.indexMemory(files)
	return append(figures, memory), err
}

// warmIndex searches once, and returns when the daemon has built what that asks for.
func (f *fixture) warmIndex() error {
	_, _, err := f.callOnce(scripted.Tool("Grep", object{"pattern": "a text that no file has"}))
	if err != nil {
		return err
	}
	_, err = f.waitForQuiet(time.Second)
	return err
}

// waitForQuiet returns the daemon's own memory, in MiB, once it and its children have read next to nothing for some time.
func (f *fixture) waitForQuiet(quiet time.Duration) (float64, error) {
	pids, err := f.daemonPIDs()
	if len(pids) == 0 {
		return 0, errors.Join(err, errors.New("the daemon is not running"))
	}
	const fewReads = 50
	for before := -fewReads; f.ctx.Err() == nil; time.Sleep(quiet) {
		reads := 0
		for _, pid := range withDescendants(pids...) {
			field, _ := procField(fmt.Sprintf("/proc/%d/io", pid), "syscr") // a child may have ended
			count, _ := strconv.Atoi(field)
			reads += count
		}
		if max(reads-before, before-reads) < fewReads {
			return procMiB(fmt.Sprintf("/proc/%d/status", pids[0]), "RssAnon")
		}
		before = reads
	}
	return 0, context.Cause(f.ctx)
}

// indexMemory measures what the index and its filters add to a daemon without checkpoints. The daemon
// gives its garbage back to the system when a session leaves its memory, so each reading follows one.
func (f *fixture) indexMemory(files int) (figure, error) {
	f.setCheckpoints(false)
	f.World = f.With("LUC_DAEMON_UNLOAD_AFTER=4s")
	settled := func() (float64, error) {
		_, err := f.timeShortAnswer()
		if err != nil {
			return 0, err
		}
		return f.waitForQuiet(8 * time.Second)
	}
	err := f.emptyHome()
	if err != nil {
		return figure{}, err
	}
	before, err := settled()
	if err == nil {
		err = f.warmIndex()
	}
	if err != nil {
		return figure{}, err
	}
	after, err := settled()
	return figure{
		label: "The index with its filters, for each file",
		value: (after - before) * (1 << 20) / float64(files),
		unit:  "bytes",
		limit: 1024,
		note:  number(after-before) + " MiB in all",
	}, err
}

// compare measures the gap of a round in which luc searches, against a run of ripgrep. With cold, each search
// has a new daemon. It repeats both up to searchRuns times, or until five seconds have passed.
func (s search) compare(f *fixture, rg string, cold bool) (figure, error) {
	if cold {
		s.label += ", before the index is ready"
		s.limit = 0
	}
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
		if cold { // the daemon's background work would slow ripgrep down
			err = f.emptyHome()
		}
		if err != nil {
			return figure{}, err
		}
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
			text, err := os.ReadFile(from)
			if err != nil {
				return err
			}
			return os.WriteFile(to, text, 0o644)
		})
	}
	return err
}
