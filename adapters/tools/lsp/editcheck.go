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
	// maxCheckedFiles is how many files of one patch get a baseline, since each takes two rounds with a server.
	maxCheckedFiles = 10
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
	// othersLeftOut says that the call has further files, which got no baseline.
	othersLeftOut bool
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

// beforeEdit takes a baseline for each target of an edit. It is called for each file of a patch.
func (s *session) beforeEdit(ctx context.Context, e hook.Event) (hook.Outcome, error) {
	for _, t := range s.targets(e) {
		earlier := s.baselinesOf(e.Call.CallID)
		isCovered := func(b *baseline) bool { return b.path == t.path || (b.sameServer(t) && b.isServerFailure()) }
		if slices.ContainsFunc(earlier, isCovered) {
			continue
		}
		if len(earlier) == maxCheckedFiles {
			earlier[0].othersLeftOut = true
			continue
		}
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

func (t target) sameServer(other target) bool {
	return t.workspace == other.workspace && t.server.name == other.server.name
}

// isServerFailure reports whether the baseline failed for a cause that other files would meet too.
func (b *baseline) isServerFailure() bool {
	_, ofFile := errors.AsType[inputError](b.failure)
	return b.failure != nil && !ofFile
}

func (s *session) baselinesOf(callID string) []*baseline {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.baselines), func(b *baseline) bool { return b.callID != callID })
}

func (s *session) hasBaseline(e hook.Event) bool { return len(s.baselinesOf(e.Call.CallID)) > 0 }

// afterEdit tells the model of the errors that an edit or a patch has introduced.
func (s *session) afterEdit(ctx context.Context, e hook.Event) (hook.Outcome, error) {
	defer s.dropBaselines(e.Call.CallID)
	if e.Finished.Status != api.ToolOK {
		return hook.Outcome{}, nil
	}
	baselines := s.baselinesOf(e.Call.CallID)
	s.shareOldErrors(baselines)
	var reports []string
	var checked []*baseline
	for _, b := range baselines {
		hasFailed := func(other *baseline) bool { return other.sameServer(b.target) && other.isServerFailure() }
		if !namesFile(e.Finished.Diff, b.path) || slices.ContainsFunc(checked, hasFailed) {
			continue
		}
		checked = append(checked, b)
		var now []codeError
		if b.failure == nil {
			now, b.failure = s.currentErrors(ctx, b)
		}
		if b.failure != nil {
			reports = append(reports, "This edit was not checked for errors: "+b.failure.Error())
		} else if report := b.describe(s.claimNewErrors(b, now)); report != "" {
			reports = append(reports, report)
		}
	}
	if len(baselines) > 0 && baselines[0].othersLeftOut {
		reports = append(reports, fmt.Sprintf("Language servers were asked about only the first %d files of this patch.", maxCheckedFiles))
	}
	return hook.Outcome{Context: strings.Join(reports, "\n")}, nil
}

// namesFile reports whether a diff changes, makes or removes a file.
func namesFile(diff, path string) bool {
	return strings.Contains(diff, "\n+++ "+path+"\n") || strings.Contains(diff, "--- "+path+"\n+++ ")
}

// shareOldErrors gives each baseline of a patch the errors of the others, which were
// there before the patch too, but in files that it did not ask about.
func (s *session) shareOldErrors(baselines []*baseline) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range baselines {
		for _, other := range baselines {
			if other != b {
				b.errors = append(b.errors, newErrorsIn(other.errors, b.errors)...)
			}
		}
	}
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
