package methods

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/history"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/worktree"
	"github.com/luc-harness/luc/store"
)

// Starter starts background sessions, and compares those of a group.
type Starter struct {
	Store  *store.Store
	Turns  *Turns
	Closer *Closer

	// naming has the names that were chosen for sessions which are not stored yet.
	naming sync.Map
}

// Route implements Group.
func (h *Starter) Route(r Routes) {
	Handle(r, api.SessionStart, h.start)
	Handle(r, api.GroupCompare, func(_ Call, p api.GroupRef) (api.SessionPage, error) { return history.Compare(h.Store, p.Group) })
}

// launch is what the tries of one session/start have in common.
type launch struct {
	api.StartSessionParams
	call     Call
	resolved *resolve.Resolved
	created  api.SessionCreated
	// changes are the checkout's uncommitted ones, if they are to be taken along.
	changes []api.PathChange
	// base is the commit that Ref names, or "".
	base string
}

func (h *Starter) start(call Call, p api.StartSessionParams) (api.SessionPage, error) {
	l, err := h.check(call, p)
	if err != nil {
		return api.SessionPage{}, err
	}
	release, err := h.chooseName(l)
	defer release()
	if err != nil {
		return api.SessionPage{}, err
	}
	if p.WithChanges {
		l.changes, err = worktree.Uncommitted(call.Context, l.resolved.WorktreeGit(), l.resolved.Checkpoints())
		if err = cmp.Or(err, h.Turns.Resolver.Contents.Sync()); err != nil {
			return api.SessionPage{}, err
		}
	}
	if p.Ref != "" {
		l.base, err = l.resolved.FindCommit(call.Context, p.Ref)
		if err != nil {
			return api.SessionPage{}, err
		}
	}
	var page api.SessionPage
	for try := range l.Tries {
		started, err := h.startTry(l, try)
		if err != nil && try > 0 {
			return page, fmt.Errorf("only the first %d of the group %s were started: %w", try, l.Group, err)
		}
		if err != nil {
			return page, err
		}
		page.Sessions = append(page.Sessions, started)
	}
	return page, nil
}

// check refuses, before any session is made, all that would keep a try from starting.
func (h *Starter) check(call Call, p api.StartSessionParams) (*launch, error) {
	p.Tries = cmp.Or(p.Tries, len(p.Models), 1)
	switch {
	case strings.TrimSpace(p.Prompt+p.Data) == "":
		return nil, api.Errorf(api.CodeInvalidParams, "prompt must hold some text")
	case p.Tries > api.MaxTries:
		return nil, api.Errorf(api.CodeOverLimit, "there can be at most %d tries", api.MaxTries)
	case p.Tries < len(p.Models):
		return nil, api.Errorf(api.CodeInvalidParams, "there are %d models and only %d tries; leave the number of tries out", len(p.Models), p.Tries)
	case p.Model != "" && len(p.Models) > 0:
		return nil, api.Errorf(api.CodeInvalidParams, "give either model or models")
	case p.Ref != "" && p.WithChanges:
		return nil, api.Errorf(api.CodeInvalidParams, "the uncommitted changes belong to HEAD; give either ref or with_changes")
	}
	if err := checkName(p.Group); err != nil {
		return nil, err
	}
	create := api.CreateParams{Cwd: p.Cwd, Name: p.Name, PermissionMode: p.PermissionMode, Trust: p.Trust, Extras: p.Extras}
	created, resolved, err := newSession(h.Turns.Resolver, call.Client, create, api.OriginBackground)
	if err != nil {
		return nil, err
	}
	if len(p.Models) == 0 {
		p.Models = []string{p.Model}
	}
	likely := api.Session{Cwd: created.Cwd, Workspace: created.Workspace, PermissionMode: created.PermissionMode, Approvals: created.Approvals}
	for i, model := range p.Models {
		options := h.Turns.request(call, api.Delivery{}, p.TurnOptions).Options
		options.Model = model
		plan, err := h.Turns.Agents.Caller(call.Client).Plan(likely, options)
		if err != nil {
			return nil, err
		}
		p.Models[i] = plan.Route.Model // so that a prompt from another shell goes to the same
	}
	// The mode and the model are the session's own, so that they can be changed later.
	options := p.TurnOptions
	options.PermissionMode = ""
	options.Model = ""
	created.Options = &options
	p.Name = created.Name
	p.Group = resolved.Secrets.Redact(p.Group)
	return &launch{StartSessionParams: p, call: call, resolved: resolved, created: created}, nil
}

// key returns the idempotency key of one try.
func (l *launch) key(try int) string {
	if l.IdempotencyKey == "" {
		return ""
	}
	return fmt.Sprint(l.IdempotencyKey, " try ", try)
}

func (l *launch) nameOf(try int) string {
	if l.Tries == 1 {
		return l.Name
	}
	return fmt.Sprint(l.Name, "-", try+1)
}

// chooseName settles the name and the group. No other start gets that name until release is called.
func (h *Starter) chooseName(l *launch) (release func(), err error) {
	release = func() {}
	earlier, err := h.Turns.Registry.CreatedWith(l.key(0))
	switch {
	case err != nil:
		return release, err
	case earlier.ID != "" && l.Tries > 1:
		l.Name = strings.TrimSuffix(earlier.Name, "-1")
	case earlier.ID != "":
		l.Name = earlier.Name
	case l.Name != "":
		err = h.checkUnused(l)
	default:
		wish := nameFor(l.resolved.Secrets.Redact(cmp.Or(l.Prompt, l.Data)))
		l.Name = wish
		for n := 2; h.isTaken(l); n++ {
			l.Name = fmt.Sprint(wish, ".", n)
		}
		name := l.Name
		release = func() { h.naming.Delete(name) }
	}
	if l.Tries > 1 {
		l.Group = cmp.Or(l.Group, l.Name)
	}
	return release, err
}

// isTaken reports whether the name is in use. If it is not, it is now noted in naming.
func (h *Starter) isTaken(l *launch) bool {
	if h.named(l.Name).ID != "" || h.named(l.Name+"-1").ID != "" {
		return true
	}
	_, beingNamed := h.naming.LoadOrStore(l.Name, true)
	return beingNamed
}

func (h *Starter) named(name string) api.Session {
	found, _ := h.Store.Find(name) // one that cannot be read has no name
	if found.Name != name {
		return api.Session{}
	}
	return found
}

// checkUnused refuses a name that would then be that of two tasks, of which luc apply could take the wrong one.
func (h *Starter) checkUnused(l *launch) error {
	for try := range l.Tries {
		if other := h.named(l.nameOf(try)); other.Origin == api.OriginBackground && !other.Worktree.Discarded() {
			return api.Errorf(api.CodeInvalidParams, "there is a task named %s already; choose another name, or discard that one", render.Name(other))
		}
	}
	return nil
}

// nameFor makes a name of a prompt's first words.
func nameFor(prompt string) string {
	const mostWords, mostBytes = 4, 32
	fillers := []string{"a", "an", "the", "please", "of", "to", "in", "for", "and", "that", "this", "s"}
	words := strings.FieldsFunc(strings.ToLower(render.Prefix(prompt, 400)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(fillers, word) })
	name := render.Prefix(strings.Join(words[:min(len(words), mostWords)], "-"), mostBytes)
	return cmp.Or(strings.Trim(name, "-"), "task")
}

// startTry makes one session, unless an earlier request with the same key has, and sends it the prompt.
func (h *Starter) startTry(l *launch, try int) (api.Session, error) {
	registry := h.Turns.Registry
	summary, err := registry.CreatedWith(l.key(try))
	if err == nil && summary.ID == "" {
		summary, err = h.create(l, try)
	}
	if err != nil {
		return api.Session{}, err
	}
	return summaryAfter(registry, summary.ID, func(s *session.Session) error {
		if summary.TurnID != "" {
			return nil
		}
		var err error
		if len(l.changes) > 0 {
			err = s.Record(api.WorktreeUpdated{Stage: api.StageReserved, Start: l.changes})
		}
		if err == nil {
			prompt := api.StartParams{Prompt: l.Prompt, Data: l.Data, Attachments: l.Attachments}
			prompt.IdempotencyKey = l.key(try)
			prompt.CancelOnDisconnect = l.CancelOnDisconnect
			_, err = h.Turns.send(l.call, s, prompt)
		}
		if err != nil { // the first error says more than these could
			_ = h.Closer.Delete(s)
			_ = l.resolved.WorktreeGit().Remove(context.WithoutCancel(l.call.Context), *summary.Worktree)
		}
		return err
	})
}

func (h *Starter) create(l *launch, try int) (api.Session, error) {
	place, err := l.resolved.ReserveWorktree(l.call.Context, l.nameOf(try), func(path string) bool {
		others, _ := h.Store.InWorktree(path) // a session whose worktree is gone may want it back
		return len(others) > 0
	})
	if err != nil {
		return api.Session{}, err
	}
	place.Worktree.Base = cmp.Or(l.base, place.Worktree.Base)
	created := l.created
	created.Name = l.nameOf(try)
	created.Group = l.Group
	created.Model = l.Models[try%len(l.Models)]
	created.Cwd = place.Cwd
	created.Workspace = place.Workspace
	created.Worktree = place.Worktree
	created.IdempotencyKey = l.key(try)
	return h.Turns.Registry.Create(created)
}
