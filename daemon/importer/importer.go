// Package importer stores the past sessions of other programs as sessions of luc.
package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/luc-harness/luc/adapters/transcript"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/store"
)

// atOnce is how many sessions are read at a time. Their commits share a sync.
const atOnce = 4

// Importer imports sessions, and knows those that it has imported before.
type Importer struct {
	Registry *session.Registry
	Store    *store.Store
	Delete   func(*session.Session) error

	// mu keeps two imports from both taking a session for new.
	mu sync.Mutex
}

// Request is one import.
type Request struct {
	// Found is the sessions of all projects.
	Found []transcript.Session
	// Workspace is the project whose sessions are wanted.
	Workspace string
	// Locate returns the Cwd and Workspace of a folder that exists.
	Locate func(dir string) (api.Session, error)
	// Prepare returns what a session begins with in a folder, and the secrets to keep out of it.
	Prepare func(cwd string) (api.SessionCreated, tool.Secrets, error)
	// CheckName refuses a name that no session may have.
	CheckName func(name string) error
	// DryRun has nothing stored or deleted.
	DryRun bool
}

// Report is what an import did, or would do.
type Report struct {
	// Sessions are the new and the changed ones, the most recently used first.
	Sessions  []api.PastSession
	Unchanged int
	// Failures names each session that could not be imported, with the reason.
	Failures []string
}

// candidate is a session of the workspace.
type candidate struct {
	transcript.Session
	folder  *folder
	outline transcript.Outline
	result  api.PastSession
	name    string
	err     error
}

// Run imports the workspace's sessions. One that fails does not hold up the others.
func (im *Importer) Run(ctx context.Context, req Request) (Report, error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	report := Report{Sessions: []api.PastSession{}}
	all, err := inWorkspace(req)
	if err != nil || len(all) == 0 {
		return report, err
	}
	each(all, func(c *candidate) { c.outline, c.err = c.Outline(ctx, c.folder.secrets) })
	slices.SortStableFunc(all, func(a, b *candidate) int { return b.outline.Source.UpdatedAt.Compare(a.outline.Source.UpdatedAt) })

	earlier, err := im.earlierImports()
	if err != nil {
		return report, err
	}
	var wanted []*candidate
	seen := map[sourceKey]bool{} // a project that was moved may have a session in two files
	for _, c := range all {
		key := sourceKey{c.Program, c.ID}
		isCurrent := func(s api.Session) bool { return s.Source.Revision == c.outline.Source.Revision }
		switch {
		case c.err != nil:
			report.Failures = append(report.Failures, c.failure())
		case c.outline.Empty || seen[key]:
			report.Failures = append(report.Failures, c.outline.Damage...)
		case slices.ContainsFunc(earlier[key], isCurrent):
			seen[key] = true
			report.Unchanged++
		default:
			seen[key] = true
			im.describe(c, earlier[key])
			wanted = append(wanted, c)
		}
	}

	if !req.DryRun {
		im.chooseNames(wanted, req.CheckName)
		each(wanted, func(c *candidate) { c.err = im.store(ctx, c) })
	}
	for _, c := range wanted {
		if c.err != nil {
			report.Failures = append(report.Failures, c.failure())
		} else {
			report.Sessions = append(report.Sessions, c.result)
		}
	}
	return report, ctx.Err()
}

func (c *candidate) failure() string { return fmt.Sprintf("session %s: %v", c.Path, c.err) }

func each(all []*candidate, work func(*candidate)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, c := range all {
		group.Go(func() error {
			defer func() {
				if cause := recover(); cause != nil { // a goroutine's panic would end the daemon
					c.err = fmt.Errorf("luc failed while it read this session: %v", cause)
				}
			}()
			work(c)
			return nil
		})
	}
	_ = group.Wait() // each candidate has its own error
}

type sourceKey struct{ program, id string }

// earlierImports looks in every workspace, since a session can be moved. The most recently used come first.
func (im *Importer) earlierImports() (map[sourceKey][]api.Session, error) {
	imports := map[sourceKey][]api.Session{}
	for cursor := ""; ; {
		page, err := im.Store.List(api.ListParams{Cursor: cursor, Limit: 1000})
		if err != nil {
			return nil, err
		}
		for _, s := range page.Sessions {
			if s.Source != nil {
				key := sourceKey{s.Source.Program, s.Source.ID}
				imports[key] = append(imports[key], s)
			}
		}
		cursor = page.NextCursor
		if cursor == "" {
			return imports, nil
		}
	}
}

func (im *Importer) describe(c *candidate, earlier []api.Session) {
	c.result = api.PastSession{SessionSource: c.outline.Source, Path: c.Path, Cwd: c.folder.settings.Cwd, Damage: c.outline.Damage}
	for _, s := range earlier {
		// A file that has lost its end must not take the place of a copy that has it.
		hasGrown := c.outline.Source.UpdatedAt.After(s.Source.UpdatedAt)
		if hasGrown && im.isUnused(s) {
			c.result.Replaces = cmp.Or(c.result.Replaces, s.ID)
		} else {
			c.result.Beside = cmp.Or(c.result.Beside, s.ID)
		}
	}
}

// isUnused reports whether an imported session has had no turn, rewind or change of its settings, and is not open.
func (im *Importer) isUnused(s api.Session) bool {
	return s.UpdatedAt.Equal(s.Source.UpdatedAt) && s.Status == api.StatusIdle && !im.Registry.Watched(s.ID)
}

// chooseNames gives each name to the most recently used session that has it, unless it
// means one of luc's already.
func (im *Importer) chooseNames(wanted []*candidate, check func(string) error) {
	given := map[string]bool{}
	for _, c := range wanted {
		name := c.outline.Name
		if name == "" || given[name] || check(name) != nil {
			continue
		}
		holder, err := im.Store.Find(name)
		if api.CodeOf(err) == api.CodeNotFound || err == nil && holder.ID == c.result.Replaces {
			c.name = name
			given[name] = true
		}
	}
}

// store stores a session whole or not at all, and only then deletes the copy that it replaces.
func (im *Importer) store(ctx context.Context, c *candidate) error {
	var blobs []string
	target := transcript.Target{Created: c.folder.settings, Start: c.outline.Source.CreatedAt, Secrets: c.folder.secrets}
	target.PutBlob = func(data []byte) (string, error) {
		id, err := im.Store.Blobs.Put(data)
		blobs = append(blobs, id)
		return id, err
	}
	settings := c.folder.settings
	settings.Name = c.name
	settings.Source = &c.outline.Source
	imported, err := im.Registry.Import(c.Events(ctx, target), settings)
	if err != nil {
		for _, id := range blobs {
			im.Store.Blobs.Remove(id)
		}
		return err
	}
	c.result.SessionID = imported.ID
	if c.result.Replaces == "" {
		return nil
	}
	err = im.Registry.With(c.result.Replaces, func(s *session.Session) error {
		if !im.isUnused(s.Summary()) {
			return api.Errorf(api.CodeBusy, "it has been used meanwhile")
		}
		return im.Delete(s)
	})
	if err != nil && api.CodeOf(err) != api.CodeNotFound {
		c.result.Beside = c.result.Replaces
		c.result.Replaces = ""
	}
	return nil
}
