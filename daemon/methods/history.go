package methods

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/content"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/history"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/store"
)

const defaultEvents = 1000

// History reads, copies and trims what sessions have stored.
type History struct {
	Registry *session.Registry
	Store    *store.Store
	Resolver *resolve.Resolver
	Closer   *Closer
	Trees    *Worktrees
}

// Route implements Group.
func (h *History) Route(r Routes) {
	Handle(r, api.SessionEvents, h.events)
	Handle(r, api.SessionFork, h.fork)
	Handle(r, api.SessionOutput, h.output)
	Handle(r, api.SessionExport, h.export)
	Handle(r, api.SessionImport, h.importFile)
	Handle(r, api.SessionGC, h.collectGarbage)
	Handle(r, api.UsageSum, h.usage)
}

func (h *History) events(_ Call, p api.EventsParams) (api.EventPage, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.EventPage, error) {
		return s.Events(p.AfterSeq, cmp.Or(p.Limit, defaultEvents))
	})
}

func (h *History) usage(call Call, p api.UsageParams) (api.UsageReport, error) {
	if err := call.Yield(); err != nil {
		return api.UsageReport{}, err
	}
	return history.Usage(call.Context, h.Store, p)
}

func (h *History) fork(_ Call, p api.ForkParams) (api.Session, error) {
	if err := checkName(p.Name); err != nil {
		return api.Session{}, err
	}
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Session, error) {
		return h.Registry.Fork(s, p)
	})
}

func (h *History) output(_ Call, p api.OutputParams) (api.Output, error) {
	const pageBytes = 1 << 20
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Output, error) {
		missing := api.Errorf(api.CodeNotFound, "the session has no saved output %.80q", p.Blob)
		if !s.RefersTo(p.Blob) {
			return api.Output{}, missing
		}
		file, err := os.Open(h.Store.Blobs.Path(p.Blob))
		if err != nil {
			return api.Output{}, missing
		}
		defer file.Close()
		page, err := io.ReadAll(io.NewSectionReader(file, p.Offset, pageBytes+utf8.UTFMax))
		output := api.Output{Text: render.Prefix(string(page), pageBytes)}
		if len(output.Text) < len(page) {
			output.NextOffset = p.Offset + int64(len(output.Text))
		}
		return output, err
	})
}

// export writes to a blob that no session refers to, so that gc removes a file
// which its client left behind.
func (h *History) export(_ Call, p api.SessionRef) (api.FileRef, error) {
	blobs := h.Store.Blobs
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.FileRef, error) {
		id, w, err := blobs.Create()
		if err != nil {
			return api.FileRef{}, err
		}
		summary := s.Summary()
		err = history.Export(w, summary, s.History(summary.LastSeq), blobs)
		if err := errors.Join(err, w.Close()); err != nil {
			blobs.Remove(id)
			return api.FileRef{}, err
		}
		return api.FileRef{Path: blobs.Path(id)}, nil
	})
}

func (h *History) importFile(call Call, p api.ImportParams) (api.Session, error) {
	if !filepath.IsAbs(p.Path) {
		return api.Session{}, api.Errorf(api.CodeInvalidParams, "path must be absolute")
	}
	f, _, err := disk.Open(p.Path)
	if err != nil {
		return api.Session{}, api.Errorf(api.CodeInvalidParams, "cannot read %s: %v", p.Path, err)
	}
	defer f.Close()
	in, err := history.OpenExport(f, h.Store.Blobs)
	if err != nil {
		return api.Session{}, err
	}
	settings, _, err := newSession(h.Resolver, call.Client, api.CreateParams{Cwd: p.Cwd, Name: in.Session.Name}, api.OriginImport)
	if err != nil {
		return api.Session{}, err
	}
	if _, err := h.Store.Find(settings.Name); api.CodeOf(err) != api.CodeNotFound {
		settings.Name = "" // the name must go on meaning the session that has it
	}
	imported, err := h.Registry.Import(in.Events, settings)
	if err != nil {
		in.Discard()
	}
	return imported, err
}

func (h *History) collectGarbage(call Call, _ api.Empty) (api.Collected, error) {
	settings, err := h.Resolver.Settings.Load(config.Place{}, call.Client.Getenv)
	if err != nil {
		return api.Collected{}, err
	}
	if err := call.Yield(); err != nil {
		return api.Collected{}, err
	}
	removed := 0
	if settings.RetentionDays > 0 {
		const maxDays = 100_000 // more would overflow
		removed, err = h.Closer.DeleteUnusedSince(time.Now().AddDate(0, 0, -min(settings.RetentionDays, maxDays)))
		if err != nil {
			return api.Collected{}, err
		}
	}
	report, err := h.Store.Collect()
	report.SessionsRemoved = removed
	if err != nil {
		return report, err
	}
	report.WorktreesRemoved, report.WorktreesKept = h.Trees.collect(call)
	copies, err := h.CollectCheckpoints(call.Context, settings.Checkpoints.MaxBytes)
	report.CheckpointsFreed = copies.Freed
	report.CheckpointsKept = copies.Size
	report.CheckpointsDropped = copies.DroppedGroups
	return report, err
}

// CollectCheckpoints removes the copies of files that nothing needs, and then those of the
// sessions that were used longest ago, until the rest fit.
func (h *History) CollectCheckpoints(ctx context.Context, maxBytes int) (content.Report, error) {
	if h.Resolver.Contents.Size() == 0 {
		return content.Report{}, nil
	}
	sessions, err := history.Contents(ctx, h.Store)
	if err != nil {
		return content.Report{}, err
	}
	return h.Resolver.Contents.Collect(append([][]string{h.Resolver.Trackers.Live()}, sessions...), int64(maxBytes))
}
