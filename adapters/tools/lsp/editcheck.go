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
	// maxBaselines bounds the baselines that a session keeps. An edit that is refused has
	// no result, so nothing else removes its baseline.
	maxBaselines = 64
	// maxNewErrors is how many new errors are listed after an edit.
	maxNewErrors = 20
)

// target is a file that an edit may mean, with the server that is running for that file.
type target struct {
	path      string
	view      view
	workspace string
	server    definition
}

// baseline holds the errors that the code had before an edit.
type baseline struct {
	target
	callID string
	// checked are the files that were asked about, the edited file first.
	checked []string
	errors  []codeError
	// failure is why the errors could not be found, or nil.
	failure error
}

// targets returns the files that an edit may mean, if a server is running for them. There
// are several only for a relative path in a session that has changed its directory.
func (s *session) targets(e hook.Event) []target {
	isEdit := e.Call.Tool == "Write" || e.Call.Tool == "Edit" || e.Call.Tool == "MultiEdit"
	if !isEdit || !s.pool.anyRunning() {
		return nil
	}
	s.mu.Lock()
	views := s.views
	s.mu.Unlock()
	all := definitions(s.settings())
	var targets []target
	for _, v := range views {
		path, err := disk.Locate(v.dir, "", gjson.GetBytes(e.Call.Input, "file_path").Str)
		if err != nil || slices.ContainsFunc(targets, func(t target) bool { return t.path == path }) {
			continue
		}
		d, err := choose(all, path)
		if err != nil {
			continue
		}
		if workspace := s.pool.runningWorkspace(path, d); workspace != "" {
			targets = append(targets, target{path: path, view: v, workspace: workspace, server: d})
		}
	}
	return targets
}

func (s *session) hasTargets(e hook.Event) bool { return len(s.targets(e)) > 0 }

// beforeEdit takes a baseline for each target of an edit.
func (s *session) beforeEdit(ctx context.Context, e hook.Event) (hook.Outcome, error) {
	for _, t := range s.targets(e) {
		b := &baseline{target: t, callID: e.Call.CallID}
		b.errors, b.failure = s.currentErrors(ctx, b)
		s.mu.Lock()
		if len(s.baselines) == maxBaselines {
			s.baselines = s.baselines[1:]
		}
		s.baselines = append(s.baselines, b)
		s.mu.Unlock()
	}
	return hook.Outcome{}, nil
}

// currentErrors returns the errors that the code has now. The first call for a baseline
// decides which files are asked about.
func (s *session) currentErrors(ctx context.Context, b *baseline) ([]codeError, error) {
	limit := s.pool.limits.edit
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it gave no answer within %v", limit))
	defer cancel()
	var found diagnosticsByFile
	err := s.pool.withClient(ctx, b.workspace, b.server, nil, func(c *client) error {
		if b.checked == nil {
			b.checked = c.recentWith(b.path)
		}
		var readable []string
		// Going backward keeps the files in their order among the client's recent files.
		for _, path := range slices.Backward(b.checked) {
			_, err := c.prepareFile(ctx, path)
			if err == nil {
				readable = slices.Insert(readable, 0, path)
			} else if path == b.path && !errors.Is(err, errNoFile) {
				return inputError{err}
			}
		}
		if len(readable) == 0 {
			found = c.inbox.diagnostics()
			return nil
		}
		var err error
		found, err = c.diagnose(ctx, readable...)
		return err
	})
	return codeErrorsOf(found, b.target), err
}

func (s *session) hasBaseline(e hook.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.baselines, func(b *baseline) bool { return b.callID == e.Call.CallID })
}

// afterEdit tells the model of the errors that an edit has introduced.
func (s *session) afterEdit(ctx context.Context, e hook.Event) (hook.Outcome, error) {
	defer s.dropBaselines(e.Call.CallID)
	b := s.baselineOfEditedFile(e)
	if b == nil || e.Finished.Status != api.ToolOK {
		return hook.Outcome{}, nil
	}
	var now []codeError
	err := b.failure
	if err == nil {
		now, err = s.currentErrors(ctx, b)
	}
	if err != nil {
		return hook.Outcome{Context: "This edit was not checked for errors: " + err.Error()}, nil
	}
	return hook.Outcome{Context: b.describe(s.claimNewErrors(b, now))}, nil
}

// baselineOfEditedFile returns the call's baseline for the file that its diff names, or nil.
func (s *session) baselineOfEditedFile(e hook.Event) *baseline {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.baselines {
		if b.callID == e.Call.CallID && strings.Contains(e.Finished.Diff, "\n+++ "+b.path+"\n") {
			return b
		}
	}
	return nil
}

func (s *session) dropBaselines(callID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.baselines = slices.DeleteFunc(s.baselines, func(b *baseline) bool { return b.callID == callID })
}

// claimNewErrors returns the errors that a baseline does not have. It adds them to the
// other baselines, so that edits that run side by side do not repeat them.
func (s *session) claimNewErrors(b *baseline, now []codeError) []codeError {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := newErrorsIn(now, b.errors)
	for _, other := range s.baselines {
		if other != b {
			other.errors = append(other.errors, newErrorsIn(fresh, other.errors)...)
		}
	}
	return fresh
}

// describe lists new errors for the model. As long as it is not known which files are
// hidden from the session, the errors in other files are only counted.
func (b *baseline) describe(fresh []codeError) string {
	var here, elsewhere []entry
	for _, e := range fresh {
		if e.path == b.path {
			here = append(here, e.entry)
		} else {
			elsewhere = append(elsewhere, e.entry)
		}
	}
	r := &report{view: b.view, server: b.server}
	var lines []string
	if b.view.hidden != nil || len(elsewhere) == 0 {
		lines = r.list(append(here, elsewhere...), maxNewErrors, false)
	} else {
		lines = r.list(here, maxNewErrors, false)
		lines = append(lines, fmt.Sprintf("%d in other files; the LSP tool lists a file's diagnostics", len(elsewhere)))
	}
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("New errors after this edit, from %s:\n%s", b.server.name, strings.Join(lines, "\n"))
}
