package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

const (
	// maxBaselines bounds those of edits that were refused, and so never had a result.
	maxBaselines  = 64
	maxIntroduced = 20
)

// target is a file that an edit may mean, with the server that is running for it.
type target struct {
	path      string
	from      viewpoint
	workspace string
	server    definition
}

// baseline is what was wrong before an edit.
type baseline struct {
	target
	callID string
	// checked are the files that were asked about, the edited one first.
	checked []string
	faults  []fault
	// failure is why there is none.
	failure error
}

// targets has more than one only for a relative path in a session that has moved.
func (s *session) targets(e hook.Event) (targets []target) {
	if name := e.Call.Tool; name != "Write" && name != "Edit" && name != "MultiEdit" || !s.pool.anyRunning() {
		return nil
	}
	s.mu.Lock()
	viewpoints := s.viewpoints
	s.mu.Unlock()
	all := definitions(s.settings())
	for _, from := range viewpoints {
		path, err := disk.Locate(from.dir, "", gjson.GetBytes(e.Call.Input, "file_path").Str)
		if err != nil || slices.ContainsFunc(targets, func(t target) bool { return t.path == path }) {
			continue
		}
		if d, err := choose(all, path); err == nil {
			if workspace := s.pool.runningAround(path, d); workspace != "" {
				targets = append(targets, target{path, from, workspace, d})
			}
		}
	}
	return targets
}

func (s *session) beforeEdit(ctx context.Context, e hook.Event) (hook.Outcome, error) {
	for _, t := range s.targets(e) {
		b := &baseline{target: t, callID: e.Call.CallID}
		b.faults, b.failure = s.check(ctx, b)
		s.mu.Lock()
		s.baselines = append(s.baselines[max(0, len(s.baselines)-maxBaselines+1):], b)
		s.mu.Unlock()
	}
	return hook.Outcome{}, nil
}

// check returns the errors that there are now. The first check settles which files are asked about.
func (s *session) check(ctx context.Context, b *baseline) (faults []fault, err error) {
	limit := s.pool.limits.edit
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it gave no answer within %v", limit))
	defer cancel()
	err = s.pool.with(b.workspace, b.server, func(server *server) error {
		return server.use(ctx, nil, func(c *client) error {
			if b.checked == nil {
				b.checked = c.recentAfter(b.path)
			}
			var present []string
			for _, path := range slices.Backward(b.checked) { // which keeps their order among the recent
				if _, err := c.present(ctx, path); err == nil {
					present = slices.Insert(present, 0, path)
				} else if path == b.path && !errors.Is(err, errNoFile) {
					return inputError{err}
				}
			}
			if len(present) == 0 {
				faults = faultsOf(c.board.all(), b.target)
				return nil
			}
			found, err := c.diagnose(ctx, present...)
			faults = faultsOf(found, b.target)
			return err
		})
	})
	return faults, err
}

func (s *session) awaits(e hook.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.baselines, func(b *baseline) bool { return b.callID == e.Call.CallID })
}

func (s *session) afterEdit(ctx context.Context, e hook.Event) (hook.Outcome, error) {
	ours := func(b *baseline) bool { return b.callID == e.Call.CallID }
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.baselines = slices.DeleteFunc(s.baselines, ours)
	}()
	s.mu.Lock()
	i := slices.IndexFunc(s.baselines, func(b *baseline) bool { return ours(b) && strings.Contains(e.Finished.Diff, "\n+++ "+b.path+"\n") })
	if i < 0 || e.Finished.Status != api.ToolOK {
		s.mu.Unlock()
		return hook.Outcome{}, nil
	}
	b := s.baselines[i]
	s.mu.Unlock()

	var now []fault
	err := b.failure
	if err == nil {
		now, err = s.check(ctx, b)
	}
	if err != nil {
		return hook.Outcome{Context: "This edit was not checked for errors: " + err.Error()}, nil
	}
	return hook.Outcome{Context: b.describe(s.claim(b, now))}, nil
}

// claim returns the errors that are new, and keeps the edits that run beside this one from repeating them.
func (s *session) claim(b *baseline, now []fault) []fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := introduced(b.faults, now)
	for _, other := range s.baselines {
		if other != b {
			other.faults = append(other.faults, introduced(other.faults, fresh)...)
		}
	}
	return fresh
}

// describe only counts the errors of other files until it is known which of those are hidden.
func (b *baseline) describe(faults []fault) string {
	var here, elsewhere []entry
	for _, f := range faults {
		if f.path == b.path {
			here = append(here, f.entry)
		} else {
			elsewhere = append(elsewhere, f.entry)
		}
	}
	r := &report{viewpoint: b.from, server: b.server}
	var lines []string
	if b.from.hidden != nil || len(elsewhere) == 0 {
		lines = r.list(append(here, elsewhere...), maxIntroduced, false)
	} else {
		lines = append(r.list(here, maxIntroduced, false), fmt.Sprintf("%d in other files; the LSP tool lists a file's diagnostics", len(elsewhere)))
	}
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("New errors after this edit, from %s:\n%s", b.server.name, strings.Join(lines, "\n"))
}
