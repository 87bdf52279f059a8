package tracker

import (
	"context"
	"fmt"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// handle is the workspace.Tracker of one turn.
type handle struct {
	pool     *Pool
	root     string
	settings Settings
}

func (h handle) Warm() {
	f, err := h.pool.acquire(h.root)
	if err != nil {
		return
	}
	f.warmed.Store(true)
	go func() {
		defer h.pool.release(f)
		f.warm(h.settings)
	}()
}

func (h handle) Begin(ctx context.Context, work workspace.Work) (workspace.Recording, error) {
	f, err := h.pool.acquire(h.root)
	if err != nil {
		return nil, err
	}
	r, err := f.begin(ctx, h.settings, work)
	if err != nil {
		h.pool.release(f)
		return nil, fmt.Errorf("could not save a checkpoint of the workspace: %w", err)
	}
	return r, nil
}

func (h handle) States(ctx context.Context, paths []string) (map[string]api.FileState, []api.Uncovered, error) {
	return h.files().states(ctx, paths)
}

func (h handle) FindBelow(folder string, matches func(path string) bool) string {
	f := h.files()
	dir, err := f.parse(folder)
	if err != nil {
		return ""
	}
	return f.findBelow(dir, matches)
}

func (h handle) Restore(ctx context.Context, changes []api.PathChange) []api.Uncovered {
	f, err := h.pool.acquire(h.root)
	if err != nil {
		return failAll(changes, err)
	}
	defer h.pool.release(f)
	return f.restore(ctx, h.files(), changes)
}

func (h handle) Uncommitted(ctx context.Context, below []string) ([]workspace.Uncommitted, error) {
	return h.files().uncommitted(ctx, below)
}

func (h handle) files() files {
	return files{paths: paths{h.root, h.pool.options.Excluded}, Settings: h.settings, contents: h.pool.options.Contents}
}
