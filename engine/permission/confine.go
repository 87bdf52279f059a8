package permission

import (
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Confinement is what a sandbox must enforce for this policy.
type Confinement struct {
	Writable, ReadOnly, Hidden []string
	// Readable are exceptions to Hidden.
	Readable []string
}

// Confinement covers the built-in rules, and those of the user's that name one
// file or directory. The others are enforced only as far as commands can be read.
func (p *Policy) Confinement(r Request) Confinement {
	c := Confinement{Writable: append([]string{p.places.Workspace}, p.places.Added...)}
	for _, a := range r.Effects.Accesses() {
		if r.isSavedOutput(a.Path) {
			c.Readable = append(c.Readable, a.Path)
		}
	}
	for _, dir := range c.Writable {
		for _, name := range controlNames() {
			if name != ".git" { // git must write there; which parts it need not is the caller's to add
				c.ReadOnly = append(c.ReadOnly, filepath.Join(dir, name))
			}
		}
	}
	for _, dir := range p.places.Settings {
		if !tool.Within(p.places.Workspace, dir) {
			c.ReadOnly = append(c.ReadOnly, dir)
		}
	}
	for i, g := range p.guards {
		for _, path := range g.known {
			if g.action == api.ActionDeny && (path == p.places.State || !p.lifted(&p.guards[i], tool.Access{Path: path})) {
				c.Hidden = append(c.Hidden, path)
			}
		}
	}
	for _, r := range p.rules {
		switch {
		case r.Action != api.ActionDeny || r.path == nil || r.path.rest != "":
		case r.tool == read:
			c.Hidden = append(c.Hidden, r.path.bases...)
		default:
			c.ReadOnly = append(c.ReadOnly, r.path.bases...)
		}
	}
	c.ReadOnly = slices.Compact(slices.Sorted(slices.Values(c.ReadOnly)))
	c.Hidden = slices.Compact(slices.Sorted(slices.Values(c.Hidden)))
	return c
}
