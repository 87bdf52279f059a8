package workspace

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/asset"
)

// maxSnapshots bounds the snapshots that are kept.
const maxSnapshots = 64

// Place is all that a snapshot depends on besides the files.
type Place struct {
	Root, Cwd string
	// Claude is Claude Code's folder, and Managed are the administrator's.
	Claude       string
	Managed      []string
	Restrictions config.AssetRestrictions
	api.Extras
}

// Snapshot is one reading of every layer's assets. It does not change.
type Snapshot struct {
	// TrustItems are what the project's assets need to be trusted for.
	TrustItems  []string
	Diagnostics []api.Diagnostic
	// Unused names the keys in the files that have no effect in luc.
	Unused []api.Diagnostic
	// Readable are the folders of the user's skills and plugins, with links resolved.
	Readable []string

	trusted, untrusted *Assets
	fingerprint        [sha256.Size]byte
}

// Assets is a lookup, with what every turn needs of it worked out.
type Assets struct {
	*asset.Registry
	Providers []provider.Definition
	Servers   []mcp.Definition
	// Skills are the skills and the Markdown commands. Catalog lists them for the model.
	Skills  []asset.Asset
	Catalog string
	// Screens says that a prompt may be added to or changed.
	Screens    bool
	HookLimits hooks.Limits
}

// Assets returns the lookup for a workspace that is trusted or not.
func (s *Snapshot) Assets(trusted bool) *Assets {
	if trusted {
		return s.trusted
	}
	return s.untrusted
}

func newAssets(found []asset.Asset, trusted bool) *Assets {
	r := asset.Resolve(found, trusted)
	a := &Assets{
		Registry:  r,
		Providers: asset.Definitions[provider.Definition](r.Assets...),
		Servers:   asset.Definitions[mcp.Definition](r.Assets...),
	}
	for _, one := range r.Assets {
		if one.Skill != nil {
			a.Skills = append(a.Skills, one)
			a.Screens = a.Screens || one.Skill.Always || one.Skill.Triggers != nil
		}
		a.Screens = a.Screens || one.Kind == api.KindHook || one.Kind == api.KindHost
	}
	a.Catalog = skill.Catalog(a.Skills)
	return a
}

// Snapshots keeps the newest snapshot of each place. It is safe for concurrent use.
type Snapshots struct {
	homes   Homes
	builtIn []asset.Asset
	reading singleflight.Group

	mu      sync.Mutex
	entries map[string]*entry
}

type entry struct {
	snapshot *Snapshot
	files    *disk.Tracker
	// reported is what the last reload found, or the first reading.
	reported *Snapshot
}

// NewSnapshots takes the assets that the daemon itself supplies.
func NewSnapshots(homes Homes, builtIn []asset.Asset) *Snapshots {
	return &Snapshots{homes: homes, builtIn: builtIn, entries: map[string]*entry{}}
}

// Get returns a place's snapshot. With check it first makes sure that no file has
// changed. For as long as no asset has, it is the same value.
func (ss *Snapshots) Get(p Place, check bool) *Snapshot {
	key := fmt.Sprintf("%#v", p)
	if e := ss.find(key); e != nil && (!check || !e.files.Stale()) {
		return e.snapshot
	}
	// A reading under way may have passed the file that changed, so its result is checked too.
	shared, _, joined := ss.reading.Do(key, func() (any, error) { return ss.read(key, p), nil })
	if e, _ := shared.(*entry); !check || !joined || !e.files.Stale() {
		return e.snapshot
	}
	return ss.read(key, p).snapshot
}

// Reload reads a place anew, and returns what the reload before it found too.
func (ss *Snapshots) Reload(p Place) (before, after *Snapshot) {
	key := fmt.Sprintf("%#v", p)
	before = &Snapshot{trusted: newAssets(ss.builtIn, true), untrusted: newAssets(ss.builtIn, false)}
	known := ss.find(key) != nil
	e := ss.read(key, p)
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if known {
		before = e.reported
	}
	e.reported = e.snapshot
	return before, e.snapshot
}

func (ss *Snapshots) find(key string) *entry {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return ss.entries[key]
}

func (ss *Snapshots) read(key string, p Place) *entry {
	e := &entry{files: &disk.Tracker{}}
	s := &scan{Homes: ss.homes, Place: p, files: e.files}
	s.run()
	e.snapshot = newSnapshot(s, slices.Concat(ss.builtIn, s.found.Assets))
	e.reported = e.snapshot
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if old := ss.entries[key]; old != nil {
		e.reported = old.reported
		if old.snapshot.fingerprint == e.snapshot.fingerprint {
			e.snapshot = old.snapshot
		}
	} else if len(ss.entries) >= maxSnapshots {
		clear(ss.entries)
	}
	ss.entries[key] = e
	return e
}

func newSnapshot(s *scan, found []asset.Asset) *Snapshot {
	snap := &Snapshot{TrustItems: trustItems(s.files, s.Root, found), trusted: newAssets(found, true)}
	snap.untrusted = snap.trusted
	if len(snap.TrustItems) > 0 {
		snap.untrusted = newAssets(found, false)
	}
	snap.Diagnostics = slices.Concat(s.found.Diagnostics, luc.CrossCheck(snap.trusted.Assets))
	snap.trusted.HookLimits = s.hookLimits
	snap.untrusted.HookLimits = s.hookLimits
	snap.Unused = s.found.Unused
	for _, dir := range s.readable {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			snap.Readable = append(snap.Readable, resolved)
		}
	}
	sum := sha256.New()
	for _, a := range found {
		fmt.Fprintln(sum, a.Asset, a.Digest)
	}
	fmt.Fprintln(sum, snap.TrustItems, snap.Diagnostics, snap.Unused, snap.Readable, s.noShell, s.noHooks)
	fmt.Fprintf(sum, "%#v", s.hookLimits)
	snap.fingerprint = [sha256.Size]byte(sum.Sum(nil))
	return snap
}
