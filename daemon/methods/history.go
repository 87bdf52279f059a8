package daemon

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/export"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

const defaultEvents = 1000

// historyMethods read, copy and trim what sessions have stored.
type historyMethods struct{ *caller }

func (m historyMethods) events(_ *server.Call, p api.EventsParams) (page api.EventPage, err error) {
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		page, err = s.Events(p.AfterSeq, cmp.Or(p.Limit, defaultEvents))
		return err
	})
	return page, err
}

func (m historyMethods) fork(_ *server.Call, p api.ForkParams) (fork api.Session, err error) {
	if err := checkName(p.Name); err != nil {
		return fork, err
	}
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		fork, err = m.sessions.Fork(s, p.AtSeq, p.Name)
		return err
	})
	return fork, err
}

func (m historyMethods) rewind(_ *server.Call, p api.RewindParams) (api.Session, error) {
	return m.summaryAfter(p.SessionID, func(s *session.Session) error { return s.Rewind(p.ToSeq, p.Files) })
}

// export writes to a blob that no session refers to, so that gc removes a file
// which its client left behind.
func (m historyMethods) export(_ *server.Call, p api.SessionRef) (file api.FileRef, err error) {
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		blobs, summary := m.store.Blobs, s.Summary()
		id, w, err := blobs.Create()
		if err != nil {
			return err
		}
		file.Path = blobs.Path(id)
		if err = errors.Join(export.Write(w, summary, s.History(summary.LastSeq), blobs), w.Close()); err != nil {
			blobs.Remove(id)
		}
		return err
	})
	return file, err
}

func (m historyMethods) importFile(_ *server.Call, p api.ImportParams) (none api.Session, err error) {
	if !filepath.IsAbs(p.Path) {
		return none, api.Errorf(api.CodeInvalidParams, "path must be absolute")
	}
	f, _, err := disk.Open(p.Path)
	if err != nil {
		return none, api.Errorf(api.CodeInvalidParams, "cannot read %s: %v", p.Path, err)
	}
	defer f.Close()
	in, err := export.Open(f, m.store.Blobs)
	if err != nil {
		return none, err
	}
	settings, err := m.newSession(api.CreateParams{Cwd: p.Cwd, Name: in.Session.Name}, api.OriginImport)
	if err != nil {
		return none, err
	}
	if _, err := m.store.Find(settings.Name); settings.Name != "" && api.CodeOf(err) != api.CodeNotFound {
		settings.Name = "" // the name must go on meaning the session that has it
	}
	imported, err := m.sessions.Import(in.Events, settings)
	if err != nil {
		in.Discard()
	}
	return imported, err
}
