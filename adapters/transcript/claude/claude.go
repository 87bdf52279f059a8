// Package claude reads the sessions that Claude Code keeps in projects/FOLDER/ID.jsonl.
//
// Each line of such a file is a row. The rows of the conversation name their parents, and so
// form a tree, in which a rewind starts a new branch. The other rows are settings, titles and
// copies of requests.
package claude

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/transcript"
)

// Program is Claude Code's name in an api.SessionSource.
const Program = "claude-code"

// Find returns the sessions in Claude Code's folder, and what it could not read. It takes
// each session's folder from its rows, because several folders can share one name in projects.
func Find(ctx context.Context, dir string) (sessions []transcript.Session, problems []string) {
	list := func(dir string) []fs.DirEntry {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Sprintf("some of Claude Code's sessions: %v", err))
		}
		return entries
	}
	for _, project := range list(filepath.Join(dir, "projects")) {
		folder := filepath.Join(dir, "projects", project.Name())
		if !disk.IsDir(folder) {
			continue
		}
		for _, entry := range list(folder) {
			id, isSession := strings.CutSuffix(entry.Name(), ".jsonl")
			if !isSession {
				continue
			}
			file := transcript.File{Path: filepath.Join(folder, entry.Name()), Start: `{"parentUuid":`}
			cwd, err := startingFolder(ctx, file)
			if err != nil {
				problems = append(problems, fmt.Sprintf("session %s: %v", file.Path, err))
			}
			if cwd != "" {
				sessions = append(sessions, transcript.Session{Program: Program, ID: id, Path: file.Path, Cwd: cwd, Read: reader{file}.read})
			}
		}
	}
	return sessions, problems
}

// startingFolder returns the folder of the first row that names one.
func startingFolder(ctx context.Context, file transcript.File) (cwd string, err error) {
	_, err = file.Each(ctx, nil, func(line transcript.Line) error {
		cwd = line.Object.Get("cwd").Str
		if cwd != "" {
			return transcript.ErrStop
		}
		return nil
	})
	return cwd, err
}

type reader struct{ file transcript.File }

// read goes through the file twice: to find the branch that was used last, and to pass on its entries.
func (r reader) read(ctx context.Context, visit func(transcript.Entry) error) (transcript.Findings, error) {
	t := newTree()
	damage, err := r.file.Each(ctx, nil, t.add)
	found := transcript.Findings{Name: t.name, Title: t.title, Damage: damage}
	if err != nil {
		return found, err
	}
	branch := t.lastBranch()
	onBranch := func(number int, _ []byte) bool {
		_, wanted := branch[number]
		return wanted
	}
	_, err = r.file.Each(ctx, onBranch, func(line transcript.Line) error {
		row := parseRow(line.Object)
		entries := row.entries()
		if branch[line.Number].outlastsSummary {
			entries = append([]transcript.Entry{{Kind: transcript.KeepFrom}}, entries...)
		}
		at := row["timestamp"].Time()
		for _, entry := range entries {
			entry.Time = at
			if err := visit(entry); err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}
