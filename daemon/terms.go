package daemon

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/adapters/disk"
	"github.com/luc-harness/luc/adapters/git"
	"github.com/luc-harness/luc/adapters/proc"
	"github.com/luc-harness/luc/adapters/sandbox"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

// terms are the settings and rules that hold for one client in one workspace,
// now. Of the project's own, they include only what is trusted.
type terms struct {
	*config.Settings
	rules  []permission.Rule
	places permission.Places
	// notes tell the user what was left out.
	notes []string
}

func (c *caller) terms(cwd, root string, options api.Permissions) (t terms, err error) {
	if t.Settings, err = c.config.Load(root, c.env.get); err != nil {
		return t, err
	}
	record, err := c.records.Get(root)
	if err != nil {
		return t, err
	}
	if pending := record.Pending(t.Held); len(pending) == 0 || options.Trust {
		t.Settings = cmp.Or(t.Trusted, t.Settings)
	} else {
		t.notes = []string{untrustedNote(t.Held, pending)}
	}
	t.notes, t.rules = append(t.notes, t.Ignored...), slices.Clip(t.Rules)
	for _, list := range []struct {
		action api.Action
		texts  []string
		source string
	}{
		{api.ActionAllow, record.Allow, record.Path}, {api.ActionDeny, record.Deny, record.Path},
		{api.ActionAllow, splitRules(options.AllowedTools), "--allowed-tools"}, {api.ActionDeny, splitRules(options.DisallowedTools), "--disallowed-tools"},
	} {
		rules, err := permission.ParseAll(list.action, list.texts, list.source)
		if err != nil {
			return t, api.Errorf(api.CodeInvalidParams, "%s: %v", list.source, err)
		}
		t.rules = append(t.rules, rules...)
	}
	for _, r := range t.rules {
		if meant := r.Misspelt(c.tools.Names()); meant != "" {
			return t, api.Errorf(api.CodeBadConfig, "%s: there is no tool %s; did you mean %s?", r.Source, r.Text, meant)
		}
	}
	t.places, err = c.places(cwd, root, t.Directories, options)
	return t, err
}

func splitRules(lists []string) (rules []string) {
	for _, list := range lists {
		rules = append(rules, permission.SplitList(list)...)
	}
	return rules
}

func untrustedNote(held, pending []string) string {
	state := "This workspace is not trusted"
	if len(pending) < len(held) {
		state = "This workspace has changed since you trusted it"
	}
	more := ""
	if len(held) > 1 {
		more = fmt.Sprintf(", and %d more", len(held)-1)
	}
	return fmt.Sprintf("%s, so its settings that grant something were left out (%.200s%s). `luc trust` shows them all.", state, pending[0], more)
}

func (c *caller) places(cwd, root string, configured []config.Directory, options api.Permissions) (permission.Places, error) {
	home, records := cmp.Or(c.env["HOME"], c.own.User), c.records
	p := permission.Places{
		Cwd: cwd, Workspace: root, Homes: slices.Compact([]string{home, c.own.User}), State: c.own.State,
		Settings: []string{c.own.Home, c.own.Config, filepath.Join(c.own.User, ".claude")},
		Resolve: func(path string) string {
			resolved, _ := disk.Resolve("/", "", path)
			return cmp.Or(resolved, path)
		},
		Find:   disk.Find,
		Exists: func(path string) bool { _, err := os.Lstat(path); return err == nil },
		GitHazard: func(dir string) string {
			items := workspace.GitItems(dir)
			if len(items) == 0 || options.Trust && workspaceOf(dir) == root {
				return ""
			}
			record, _ := records.Get(dir) // one that cannot be read accepts nothing
			return strings.TrimPrefix(cmp.Or(record.Pending(items)...), "git config: ")
		},
	}
	for _, dir := range options.AddDirs {
		resolved, isDir := directory(cwd, home, dir)
		if !isDir {
			return p, api.Errorf(api.CodeInvalidParams, "--add-dir: %s is not a directory", dir)
		}
		p.Added = append(p.Added, resolved)
	}
	for _, dir := range configured { // a shared file may name what only some machines have
		resolved, isDir := directory(root, home, dir.Path)
		// What the user trusted is the text, not where a link in the repository leads today.
		relinked := dir.FromProject && filepath.IsLocal(dir.Path) && dir.Path[0] != '~' && resolved != filepath.Join(root, dir.Path)
		if isDir && !relinked {
			p.Added = append(p.Added, resolved)
		}
	}
	if tool.Within(p.Resolve(home), root) {
		for _, name := range []string{".gitconfig", ".config/git", ".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv"} {
			if path := filepath.Join(home, name); p.Exists(path) {
				p.Settings = append(p.Settings, path)
			}
		}
	}
	return p, nil
}

func directory(base, home, path string) (resolved string, isDir bool) {
	resolved, err := disk.Resolve(base, home, path)
	info, statErr := os.Stat(resolved)
	return resolved, err == nil && statErr == nil && info.IsDir()
}

// noSandbox says why commands cannot be confined here, if they cannot.
func (s *services) noSandbox(settings *config.Settings) string {
	if status := s.sandbox.Status(settings.Sandbox.AllowLandlock); status.Level == "" {
		return status.Why
	}
	return ""
}

func (s *services) authority(t terms, owner proc.Owner) loop.Authority {
	return loop.Authority{
		Policy:    sync.OnceValue(func() *permission.Policy { return permission.NewPolicy(t.places, t.rules) }),
		NoSandbox: func() string { return s.noSandbox(t.Settings) },
		Confine: func(c permission.Confinement) tool.Processes {
			for _, dir := range c.Writable {
				shared, controls := git.Footprint(dir)
				c.Writable, c.ReadOnly = append(c.Writable, shared...), append(c.ReadOnly, controls...)
			}
			return s.sandbox.For(owner, sandbox.Policy{
				Writable: c.Writable, ReadOnly: c.ReadOnly, Readable: c.Readable, Hidden: append(c.Hidden, filepath.Dir(s.own.Socket())), AllowLandlock: t.Sandbox.AllowLandlock,
				Caches: filepath.Join(s.own.State, "caches", fmt.Sprintf("%.16x", sha256.Sum256([]byte(t.places.Workspace)))),
			})
		},
	}
}
