// Package codex reads the sessions that Codex keeps in sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl.
//
// Such a file is a rollout. A fork or a rewind starts a new rollout, whose first line says
// how much of an earlier one comes before it. Old rollouts are compressed.
package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/transcript"
)

// Program is Codex's name in an api.SessionSource.
const Program = "codex"

const lineStart = `{"timestamp":`

// rollout is a file, and what its first line says.
type rollout struct {
	path string
	// id is the rollout's own. Ids sort by time.
	id       string
	threadID string
	cwd      string
	// baseID names the rollout whose first baseBytes come before this one.
	baseID    string
	baseBytes int64
	// hidden marks a subagent's rollout, and an archived one.
	hidden bool
}

// archive is all the rollouts, by id.
type archive map[string]rollout

// Find returns the sessions in Codex's folder, and what it could not read.
func Find(ctx context.Context, dir string) (sessions []transcript.Session, problems []string) {
	all := archive{}
	problems = append(problems, all.addFolder(ctx, filepath.Join(dir, "archived_sessions"), true)...)
	problems = append(problems, all.addFolder(ctx, filepath.Join(dir, "sessions"), false)...)
	names, err := readNames(ctx, filepath.Join(dir, "session_index.jsonl"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, fmt.Sprintf("the names of Codex's sessions: %v", err))
	}

	latest := map[string]rollout{}
	for _, id := range slices.Sorted(maps.Keys(all)) {
		latest[all[id].threadID] = all[id]
	}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		r := latest[id]
		if !r.hidden && r.cwd != "" {
			source := thread{archive: all, last: r, name: names[id]}
			sessions = append(sessions, transcript.Session{Program: Program, ID: id, Path: r.path, Cwd: r.cwd, Read: source.read})
		}
	}
	return sessions, problems
}

func (all archive) addFolder(ctx context.Context, dir string, hidden bool) (problems []string) {
	// The slash has a link to the folder followed. The walk itself cannot fail.
	_ = filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, err error) error {
		name, isLog := strings.CutSuffix(strings.TrimSuffix(filepath.Base(path), ".zst"), ".jsonl")
		if err == nil && isLog && strings.HasPrefix(name, "rollout-") {
			err = all.add(ctx, path, name, hidden)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Sprintf("Codex's %s: %v", path, err))
		}
		return nil
	})
	return problems
}

// add reads the start of a rollout. Its name ends in the thread's id, or in THREAD_ROLLOUT after a rewind.
func (all archive) add(ctx context.Context, path, name string, hidden bool) error {
	thread, _, _ := strings.Cut(name, "_")
	r := rollout{path: path, id: lastID(name), threadID: lastID(thread), hidden: hidden}
	_, err := transcript.File{Path: path, Start: lineStart}.Each(ctx, nil, func(line transcript.Line) error {
		payload := line.Object.Get("payload")
		switch line.Object.Get("type").Str {
		case "session_meta":
			r.baseID = payload.Get("history_base.thread_id").Str
			r.baseBytes = payload.Get("history_base.end_byte_offset").Int()
			r.hidden = hidden || isInternal(payload.Get("source"))
		case "turn_context": // it has the folder too, should the first line be damaged
		default:
			return nil
		}
		r.cwd = payload.Get("cwd").Str
		return transcript.ErrStop
	})
	if err == nil {
		all[r.id] = r
	}
	return err
}

func lastID(name string) string {
	const uuidLength = 36
	return name[max(0, len(name)-uuidLength):]
}

func isInternal(source gjson.Result) bool {
	return source.Get("subagent").Exists() || source.Get("internal").Exists()
}

// readNames returns what the user has named the threads, by id.
func readNames(ctx context.Context, path string) (map[string]string, error) {
	names := map[string]string{}
	_, err := transcript.File{Path: path}.Each(ctx, nil, func(line transcript.Line) error {
		names[line.Object.Get("id").Str] = line.Object.Get("thread_name").Str
		return nil
	})
	return names, err
}

// thread is one session: its last rollout, and the starts of those that that builds on.
type thread struct {
	archive archive
	last    rollout
	name    string
}

// files returns the thread's files in order, and a sentence if its start is missing.
func (t thread) files() (files []transcript.File, damage []string) {
	files = []transcript.File{{Path: t.last.path, Start: lineStart}}
	seen := map[string]bool{t.last.id: true}
	for r := t.last; r.baseID != ""; {
		base, exists := t.archive[r.baseID]
		if !exists || seen[base.id] {
			damage = []string{fmt.Sprintf("the start of %s: the session that it branched from is gone", r.path)}
			break
		}
		seen[base.id] = true
		files = append(files, transcript.File{Path: base.path, Limit: max(r.baseBytes, 1), Start: lineStart})
		r = base
	}
	slices.Reverse(files)
	return files, damage
}

func (t thread) read(ctx context.Context, visit func(transcript.Entry) error) (transcript.Findings, error) {
	files, damage := t.files()
	found := transcript.Findings{Name: t.name, Damage: damage}
	undone, err := findRollbacks(ctx, files)
	if err != nil {
		return found, err
	}
	var d decoder
	for i, file := range files {
		damage, err := file.Each(ctx, nil, func(line transcript.Line) error {
			entry, isEntry := d.decode(line.Object)
			if !isEntry || undone.covers(position{i, line.Number}) {
				return nil
			}
			return visit(entry)
		})
		if err != nil {
			return found, err
		}
		found.Damage = append(found.Damage, damage...)
	}
	return found, nil
}

// position is a line of one of a thread's files.
type position struct{ file, line int }

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.file, q.file), cmp.Compare(p.line, q.line))
}
