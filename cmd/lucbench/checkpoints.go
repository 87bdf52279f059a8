package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	// shadowTargetFiles is the size at which a round must beat a shadow repository.
	shadowTargetFiles = 50_000
	filesPerFolder    = 20
	coldStarts        = 7
	shadowSnapshots   = 5
)

// checkpointCosts measures checkpoints in a small and a large repository. With a scale it measures only the large one.
func checkpointCosts(b *bench) ([]figure, error) {
	sizes := []int{2000, shadowTargetFiles}
	if b.scale > 1 {
		sizes = []int{shadowTargetFiles * b.scale}
	}
	var all []figure
	for _, files := range sizes {
		figures, err := checkpointCostsAt(b, files)
		if err != nil {
			return nil, fmt.Errorf("%d files: %w", files, err)
		}
		for _, f := range figures {
			f.label = withCommas(files) + " files: " + f.label
			all = append(all, f)
		}
	}
	return all, nil
}

func checkpointCostsAt(b *bench, files int) ([]figure, error) {
	f, err := b.newLucFixture(scripted.Chat, "--permission-mode", "auto")
	if err != nil {
		return nil, err
	}
	if err := f.commitTree(files); err != nil {
		return nil, err
	}
	firstRequest, err := f.firstRequestFigure()
	if err != nil {
		return nil, err
	}
	scan, err := f.firstScanFigures()
	if err != nil {
		return nil, err
	}
	rounds, err := f.roundFigures(files)
	return slices.Concat(rounds, []figure{firstRequest}, scan), err
}

// git runs git in the repository, with more variables.
func (f *fixture) git(env []string, args ...string) (string, error) {
	options := []string{"-c", "user.name=lucbench", "-c", "user.email=lucbench@example.com", "-c", "maintenance.auto=false"}
	cmd := exec.CommandContext(f.ctx, "git", append(options, args...)...)
	cmd.Dir = f.Repo
	cmd.Env = slices.Concat(f.Env, env)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, out)
	}
	return string(out), nil
}

// commitTree makes a clean repository of so many files. Each folder has the same ones, which spares git most of the writing.
func (f *fixture) commitTree(files int) error {
	for i := range files - repositoryFiles {
		folder := i / filesPerFolder
		dir := filepath.Join(f.Repo, fmt.Sprint("part", folder/50), fmt.Sprint("folder", folder))
		if i%filesPerFolder == 0 {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
		}
		text := strings.Repeat(fileLine(i%filesPerFolder)+"\n", 2*linesPerFile)
		if err := os.WriteFile(filepath.Join(dir, fileName(i%filesPerFolder)), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return f.commitAll()
}

func (f *fixture) commitAll() error {
	time.Sleep(time.Second) // Git's index does not vouch for the files of the second in which it is written.
	if _, err := f.git(nil, "add", "-A"); err != nil {
		return err
	}
	_, err := f.git(nil, "commit", "-qm", "all")
	return err
}

func (f *fixture) setCheckpoints(enabled bool) {
	f.World = f.With(fmt.Sprint("LUC_CHECKPOINTS_ENABLED=", enabled))
}

// firstRequestFigure takes turns with checkpoints on and off, each time with an empty home and no daemon.
func (f *fixture) firstRequestFigure() (figure, error) {
	took := map[bool]durations{}
	for i := range 2 * coldStarts {
		enabled := i%2 == 0
		f.setCheckpoints(enabled)
		if err := f.emptyHome(); err != nil {
			return figure{}, err
		}
		began := time.Now()
		_, request, err := f.runRounds(&roundsModel{})
		if err != nil {
			return figure{}, err
		}
		took[enabled] = append(took[enabled], request.Received.Sub(began))
	}
	return figure{
		label: "start to the first request, with no daemon and no index",
		value: took[true].median(),
		unit:  "ms",
		note:  number(took[false].median()) + " with checkpoints off",
	}, nil
}

// firstScanFigures has a model that answers at once wait for the first scan, and measures what that has stored.
func (f *fixture) firstScanFigures() ([]figure, error) {
	f.setCheckpoints(true)
	if err := f.emptyHome(); err != nil {
		return nil, err
	}
	gap, _, err := f.callOnce(f.shell("touch first"))
	if err != nil {
		return nil, err
	}
	var size int64
	err = filepath.Walk(filepath.Join(f.Home, "state", "checkpoints"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return err
	})
	return []figure{
		{label: "the first command's wait for the scan", value: milliseconds(gap), unit: "ms"},
		{label: "disk for the clean repository", value: float64(size) / (1 << 20), unit: "MiB"},
	}, err
}

// roundFigures takes turns with checkpoints on and off. Each round appends to a committed file that no round has changed yet.
func (f *fixture) roundFigures(files int) ([]figure, error) {
	const sessions, rounds = 6, 30
	gaps := map[bool]durations{}
	for session := range sessions {
		enabled := session%2 == 0
		f.setCheckpoints(enabled)
		took, _, err := f.runRounds(&roundsModel{count: rounds, call: func(round int) (scripted.Call, string) {
			return f.shell(fmt.Sprintf("echo %d >>%s", session*rounds+round, fileName(session*rounds+round))), ""
		}})
		if err == nil {
			err = f.checkCallsSucceeded(rounds)
		}
		if err == nil && enabled {
			err = f.checkFilesRecorded(rounds)
		} else if err == nil {
			err = f.checkFilesRecorded(0)
		}
		if err != nil {
			return nil, err
		}
		gaps[enabled] = append(gaps[enabled], took...)
	}
	shadow, err := f.shadowSnapshots()
	if err != nil {
		return nil, err
	}
	on := gaps[true].median()
	off := gaps[false].median()
	round := figure{
		label: "that whole round",
		value: on,
		unit:  "ms",
		note:  fmt.Sprintf("a shadow-git snapshot takes %s, or %s times that", number(shadow.median()), number(shadow.median()/on)),
	}
	if files == shadowTargetFiles {
		round.limit = shadow.median() / 20
	}
	added := figure{
		label: "added to a command that changes one file",
		value: on - off,
		unit:  "ms",
		limit: 2,
		note:  number(off) + " without",
	}
	return []figure{added, round}, nil
}

// checkFilesRecorded requires the diff of luc's newest session to have so many files.
func (f *fixture) checkFilesRecorded(want int) error {
	client, err := sdk.Dial(f.ctx, f.Options())
	if err != nil {
		return err
	}
	defer client.Close()
	page, err := sdk.Call(f.ctx, client, api.SessionList, api.ListParams{Limit: 1})
	if err != nil {
		return err
	}
	if len(page.Sessions) == 0 {
		return errors.New("no session is listed")
	}
	diff, err := sdk.Call(f.ctx, client, api.SessionDiff, api.DiffParams{SessionRef: api.SessionRef{SessionID: page.Sessions[0].ID}})
	if err != nil {
		return err
	}
	return equal("files in the diff", len(diff.Files), want)
}

// shadowSnapshots times snapshots in a git directory of their own, each after a change to one file.
// The first fills that directory, and is left out.
func (f *fixture) shadowSnapshots() (durations, error) {
	env := []string{"GIT_DIR=" + filepath.Join(f.Dir, "shadow"), "GIT_WORK_TREE=" + f.Repo}
	if _, err := f.git(env, "init", "-q"); err != nil {
		return nil, err
	}
	lastTree := ""
	took, err := sample(1+shadowSnapshots, func() (time.Duration, error) {
		if err := os.WriteFile(filepath.Join(f.Repo, fileName(0)), []byte(lastTree), 0o644); err != nil {
			return 0, err
		}
		began := time.Now()
		if _, err := f.git(env, "add", "-A"); err != nil {
			return 0, err
		}
		tree, err := f.git(env, "write-tree")
		if err == nil && tree == lastTree {
			err = errors.New("the snapshot missed the change")
		}
		lastTree = tree
		return time.Since(began), err
	})
	if err != nil {
		return nil, err
	}
	return took[1:], nil
}
