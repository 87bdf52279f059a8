package methods

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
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
	Rewinder history.Rewinder
	Closer   *Closer
}

// Route implements Group.
func (h *History) Route(r Routes) {
	Handle(r, api.SessionEvents, h.events)
	Handle(r, api.SessionFork, h.fork)
	Handle(r, api.SessionRewind, h.rewind)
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
		return h.Registry.Fork(s, p.AtSeq, p.Name)
	})
}

func (h *History) rewind(_ Call, p api.RewindParams) (api.Session, error) {
	return summaryAfter(h.Registry, p.SessionID, func(s *session.Session) error { return h.Rewinder.Rewind(s, p.ToSeq, p.Files) })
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
	return report, err
}
