package resolve

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

// Policy returns what calls are judged by.
func (res *Resolved) Policy() *permission.Policy {
	limits := res.Settings.Restrictions.Limits
	limits.Outside = expandPatterns(res.Places, limits.Outside)
	return permission.NewPolicy(res.Places, limits, res.Rules)
}

// rulesOf joins the rules of the settings, the project's record, the flags and the sessions above.
func rulesOf(res *Resolved) ([]permission.Rule, error) {
	record := res.record
	var inherited []string
	if sub := res.Session.Subagent; sub != nil {
		inherited = sub.Denied
	}
	lists := []struct {
		action api.Action
		texts  []string
		source string
	}{
		{api.ActionAllow, record.Allow, record.Path},
		{api.ActionDeny, record.Deny, record.Path},
		{api.ActionAllow, splitRules(res.Options.AllowedTools), "--allowed-tools"},
		{api.ActionDeny, splitRules(res.Options.DisallowedTools), "--disallowed-tools"},
		{api.ActionDeny, res.agent.DisallowedTools, "the subagent's type"},
		{api.ActionDeny, splitRules(inherited), "the session above"},
	}
	rules := slices.Clip(res.Settings.Rules)
	for _, list := range lists {
		parsed, err := permission.ParseAll(list.action, list.texts, list.source)
		if err != nil {
			return nil, api.Errorf(api.CodeInvalidParams, "%s: %v", list.source, err)
		}
		rules = append(rules, parsed...)
	}
	var toolNames []string
	for _, a := range res.Assets.Of(api.KindTool) {
		toolNames = append(toolNames, a.Name)
	}
	for _, rule := range rules {
		if meant := rule.Misspelt(toolNames); meant != "" {
			return nil, api.Errorf(api.CodeBadConfig, "%s: there is no tool %s; did you mean %s?", rule.Source, rule.Text, meant)
		}
	}
	return rules, nil
}

func splitRules(lists []string) []string {
	var rules []string
	for _, list := range lists {
		rules = append(rules, permission.SplitList(list)...)
	}
	return rules
}

// placesOf returns the folders that rules are read against, and the way to look at files.
// origin is where the session's settings come from.
func placesOf(res *Resolved) (permission.Places, error) {
	origin := res.place
	r := res.resolver
	s := res.Session
	home := cmp.Or(res.Client.Getenv("HOME"), r.Places.User)
	claudeDir := r.claudeDir(res.Client)
	p := permission.Places{
		Cwd:        s.Cwd,
		Workspace:  s.Workspace,
		Homes:      slices.Compact([]string{home, r.Places.User}),
		State:      r.Places.State,
		Settings:   []string{r.Places.Home, r.Places.Config, filepath.Join(r.Places.User, ".claude"), claudeDir},
		ClaudeDir:  claudeDir,
		Readable:   res.Snapshot.Readable,
		Resolve:    resolvePath,
		Locate:     locatePath,
		PlainName:  disk.PlainName,
		Find:       disk.Find,
		IsDir:      disk.IsDir,
		MayHoldKey: disk.MayHoldKey,
		Exists:     exists,
		GitHazard:  res.gitHazard,
	}
	if s.Worktree != nil {
		p.Origin = &struct{ Cwd, Workspace string }{origin.Cwd, origin.Root}
	}
	if res.Settings.Memory.Enabled && !res.Options.Bare {
		p.Memory = r.MemoryDir(res.record.Repository)
	}
	for _, dir := range res.Options.AddDirs {
		resolved, isDir := resolveDir(s.Cwd, home, dir)
		if !isDir {
			return p, api.Errorf(api.CodeInvalidParams, "--add-dir: %s is not a directory", dir)
		}
		p.Added = append(p.Added, resolved)
	}
	for _, dir := range res.Settings.Directories { // a shared file may name what only some machines have
		resolved, isDir := resolveDir(s.Workspace, home, dir.Path)
		// What the user trusted is the text, not where a link in the repository leads today.
		relinked := dir.FromProject && filepath.IsLocal(dir.Path) && dir.Path[0] != '~' && resolved != filepath.Join(s.Workspace, dir.Path)
		if isDir && !relinked {
			p.Added = append(p.Added, resolved)
		}
	}
	if tool.Within(resolvePath(home), s.Workspace) {
		for _, name := range []string{".gitconfig", ".config/git", ".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv"} {
			if path := filepath.Join(home, name); exists(path) {
				p.Settings = append(p.Settings, path)
			}
		}
	}
	return p, nil
}

// gitHazard names a program in the git configuration of a directory that the user has not accepted.
func (res *Resolved) gitHazard(dir string) string {
	items := workspace.GitItems(dir)
	if len(items) == 0 || res.Options.Trust && slices.Contains([]string{res.Session.Workspace, res.Session.Home()}, workspaceOf(dir)) {
		return ""
	}
	record, _ := res.resolver.Records.Get(dir) // a record that cannot be read accepts nothing
	return strings.TrimPrefix(cmp.Or(record.Pending(items)...), "git config: ")
}

func resolvePath(path string) string {
	resolved, _ := disk.Resolve("/", "", path)
	return cmp.Or(resolved, path)
}

func locatePath(path string) string {
	located, _ := disk.Locate("/", "", path)
	return cmp.Or(located, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func resolveDir(base, home, path string) (resolved string, isDir bool) {
	resolved, err := disk.Resolve(base, home, path)
	return resolved, err == nil && disk.IsDir(resolved)
}

// expandPatterns returns the paths that some of Claude Code's sandbox settings name now.
func expandPatterns(places permission.Places, patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		if rest, inHome := strings.CutPrefix(pattern, "~"); inHome {
			pattern = filepath.Join(places.Homes[0], rest)
		} else if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(places.Workspace, pattern)
		}
		matches := []string{strings.TrimSuffix(filepath.Clean(pattern), "/**")}
		if strings.ContainsAny(matches[0], "*?[") {
			matches, _ = doublestar.FilepathGlob(matches[0], doublestar.WithNoFollow()) // a bad pattern names nothing
		}
		for _, path := range matches {
			paths = append(paths, resolvePath(path))
		}
	}
	return paths
}
