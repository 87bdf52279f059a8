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

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/asset"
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
	notes    []string
	trusted  bool
	snapshot *workspace.Snapshot
	assets   *workspace.Assets
	// reloads is how many there had been when the assets were read.
	reloads int64
	// subagent and agent are set for a subagent's session.
	subagent *api.Subagent
	agent    asset.Agent
	// env is the client's environment, with the variables of the settings on top.
	env environment
	// modelName is that of sessions which name none.
	modelName string
	// unusedModel is the one in Claude Code's settings, if it does not count.
	unusedModel string
	setup       provider.Setup
	secrets     tool.Secrets
}

// termsAt returns the terms of a directory, by default the client's.
func (c *caller) termsAt(dir string) (terms, error) {
	cwd, root, err := c.locate(dir)
	if err != nil {
		return terms{}, err
	}
	return c.terms(api.Session{Cwd: cwd, Workspace: root}, api.TurnOptions{}, true)
}

// userDirs are the user's own folders, of which later ones win.
func (s *services) userDirs() []string {
	return []string{filepath.Join(s.own.User, ".claude"), s.own.Config, s.own.Home}
}

// claudeDir is Claude Code's folder, as this client has it.
func (c *caller) claudeDir() string { return config.ClaudeDir(c.userDirs()[0], c.env.get) }

// load reads a session's settings, and returns the place of its extensions. Neither
// is ever in a worktree, which lacks what is not committed, and which the model may write.
func (c *caller) load(s api.Session, extras api.Extras) (*config.Settings, workspace.Place, error) {
	place := workspace.Place{Root: s.Home(), Cwd: s.Cwd, Claude: c.claudeDir(), Managed: config.ManagedDirs(c.env.get), Extras: extras}
	if s.Worktree != nil {
		place.Cwd = s.Worktree.FromCwd
	}
	settings, err := c.config.Load(config.Place{Root: place.Root, Cwd: place.Cwd, File: extras.Settings}, c.env.get)
	if err == nil {
		place.Restrictions = settings.Restrictions.Assets
	}
	return settings, place, err
}

// terms reads the settings. Without check, the assets may be as the last turn found them.
func (c *caller) terms(s api.Session, options api.TurnOptions, check bool) (terms, error) {
	asOfNow := *c // a reading that is given up may outlast a later initialize
	return withDeadline(s.Home(), func() (terms, error) { return asOfNow.readTerms(s, options, check) })
}

func (c *caller) readTerms(s api.Session, options api.TurnOptions, check bool) (t terms, err error) {
	if err := checkExtras(options.Extras); err != nil {
		return t, err
	}
	var place workspace.Place
	if t.Settings, place, err = c.load(s, options.Extras); err != nil {
		return t, err
	}
	if source := t.Restrictions.NoSideloading; source != "" && len(options.PluginDirs)+len(options.MCPConfigs) > 0 {
		return t, forbidden("--plugin-dir and --mcp-config are", source)
	}
	cwd, root := place.Cwd, place.Root
	record, err := c.records.Get(root)
	if err != nil {
		return t, err
	}
	t.reloads, t.snapshot = c.reloads.Load(), c.snapshots.Get(place, check)
	for _, d := range t.snapshot.Diagnostics {
		if slices.Contains(options.MCPConfigs, d.Source) {
			return t, api.Errorf(api.CodeBadConfig, "--mcp-config: %s", d)
		}
	}
	held := slices.Concat(t.Held, t.snapshot.Items)
	pending := record.Pending(held)
	if t.trusted = len(pending) == 0 || options.Trust; t.trusted {
		t.Settings = cmp.Or(t.Trusted, t.Settings)
	} else {
		t.notes = []string{untrustedNote(held, pending)}
	}
	t.assets = t.snapshot.Assets(t.trusted)
	t.env = c.env.with(t.Variables)
	if err := c.equip(&t); err != nil {
		return t, err
	}
	t.secrets = t.secrets.Plus(t.env.secrets(s.Cwd, cwd, c.own.State)).Plus(gitSecrets(root))
	if t.agent, err = t.agentOf(s); err != nil {
		return t, err
	}
	t.subagent, t.notes = s.Subagent, append(t.notes, brieflyOf(t.diagnostics())...)
	t.notes, t.rules = append(t.notes, t.Ignored...), slices.Clip(t.Rules)
	var inherited []string
	if s.Subagent != nil {
		inherited = s.Subagent.Denied
	}
	for _, list := range []struct {
		action api.Action
		texts  []string
		source string
	}{
		{api.ActionAllow, record.Allow, record.Path}, {api.ActionDeny, record.Deny, record.Path},
		{api.ActionAllow, splitRules(options.AllowedTools), "--allowed-tools"}, {api.ActionDeny, splitRules(options.DisallowedTools), "--disallowed-tools"},
		{api.ActionDeny, t.agent.DisallowedTools, "the subagent's type"}, {api.ActionDeny, splitRules(inherited), "the session above"},
	} {
		rules, err := permission.ParseAll(list.action, list.texts, list.source)
		if err != nil {
			return t, api.Errorf(api.CodeInvalidParams, "%s: %v", list.source, err)
		}
		t.rules = append(t.rules, rules...)
	}
	var names []string
	for _, a := range t.assets.Of(api.KindTool) {
		names = append(names, a.Name)
	}
	for _, r := range t.rules {
		if meant := r.Misspelt(names); meant != "" {
			return t, api.Errorf(api.CodeBadConfig, "%s: there is no tool %s; did you mean %s?", r.Source, r.Text, meant)
		}
	}
	t.places, err = c.places(s.Cwd, s.Workspace, t.Directories, options.Permissions)
	if s.Worktree != nil {
		t.places.Origin = &struct{ Cwd, Workspace string }{cwd, root}
	}
	if t.places.Readable = t.snapshot.Readable; t.Memory.Enabled && !options.Bare {
		t.places.Memory = c.memoryDir(record.Repository)
	}
	return t, err
}

// forbidden is the error for what a restriction rules out. what ends with its verb.
func forbidden(what, source string) error {
	return api.Errorf(api.CodeBadConfig, "%s forbidden here (%s); do without, or have that setting changed", what, source)
}

// policy returns what calls are judged by.
func (t terms) policy() *permission.Policy {
	limits := t.Restrictions.Limits
	limits.Outside = t.expand(limits.Outside)
	return permission.NewPolicy(t.places, limits, t.rules)
}

func checkExtras(e api.Extras) error {
	for flag, paths := range map[string][]string{"--plugin-dir": e.PluginDirs, "--mcp-config": e.MCPConfigs, "--settings": {cmp.Or(e.Settings, "/")}} {
		for _, path := range paths {
			if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
				return api.Errorf(api.CodeInvalidParams, "%s: %.200s is not the absolute path of something that exists; save the content and give its path", flag, path)
			}
		}
	}
	return nil
}

// brieflyOf returns the first few diagnostics as notes.
func brieflyOf(diagnostics []api.Diagnostic) (notes []string) {
	const most = 3
	for _, d := range diagnostics[:min(len(diagnostics), most)] {
		notes = append(notes, d.String())
	}
	if len(diagnostics) > most {
		notes = append(notes, fmt.Sprintf("`luc inspect` shows %d more faults of extensions.", len(diagnostics)-most))
	}
	return notes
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
	return fmt.Sprintf("%s, so what it would run or grant was left out (%.200s%s). `luc trust` shows them all.", state, pending[0], more)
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
		Policy:    sync.OnceValue(t.policy),
		Limits:    t.Restrictions.Limits,
		NoSandbox: func() string { return s.noSandbox(t.Settings) },
		Confine: func(c permission.Confinement) tool.Processes {
			for _, dir := range c.Writable {
				shared, controls := git.Footprint(dir)
				c.Writable, c.ReadOnly = append(c.Writable, shared...), append(c.ReadOnly, controls...)
			}
			c.Hidden = append(c.Hidden, t.expand(t.Restrictions.SandboxHidden)...)
			c.ReadOnly = append(c.ReadOnly, t.expand(t.Restrictions.SandboxReadOnly)...)
			return s.sandbox.For(owner, sandbox.Policy{
				Writable: c.Writable, ReadOnly: c.ReadOnly, Readable: c.Readable, Hidden: append(c.Hidden, filepath.Dir(s.own.Socket())), AllowLandlock: t.Sandbox.AllowLandlock,
				Caches: filepath.Join(s.own.State, "caches", fmt.Sprintf("%.16x", sha256.Sum256([]byte(t.places.Workspace)))),
			})
		},
	}
}

// expand returns the paths that some of Claude Code's sandbox settings name now.
func (t terms) expand(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		if rest, inHome := strings.CutPrefix(pattern, "~"); inHome {
			pattern = filepath.Join(t.places.Homes[0], rest)
		} else if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(t.places.Workspace, pattern)
		}
		matches := []string{strings.TrimSuffix(filepath.Clean(pattern), "/**")}
		if strings.ContainsAny(matches[0], "*?[") {
			matches, _ = doublestar.FilepathGlob(matches[0], doublestar.WithNoFollow()) // a bad pattern names nothing
		}
		for _, path := range matches {
			paths = append(paths, t.places.Resolve(path))
		}
	}
	return paths
}
