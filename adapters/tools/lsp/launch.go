package lsp

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/engine/tool"
)

// launch is all that a server is started from.
type launch struct {
	tool.Command
	workspace string
	// origin is the main work tree, if the workspace is a linked one.
	origin string
	// options go with the first request, and settings answer the server's questions.
	options, settings object
	// pluginRoot is the folder of the plugin that the server comes with, and startup
	// the time that the plugin asks for its start.
	pluginRoot string
	startup    time.Duration
}

// newLaunch finds the server's program. Its error says how to get one.
func newLaunch(d definition, env *tool.Env) (*launch, error) {
	if len(d.Command) == 0 {
		return nil, fmt.Errorf("%s has no command; set lsp.servers.%s.command", d.title(), d.name)
	}
	l := &launch{Command: tool.Command{Dir: env.Workspace, Env: env.Environ, Umask: env.Umask}, workspace: env.Workspace, origin: env.Workspace}
	if repository, found := git.Find(env.Workspace); found {
		l.origin = repository.Identity()
	}
	var err error
	if d.plugin != nil {
		if d.Command, err = d.plugin.apply(l); err != nil {
			return nil, fmt.Errorf("%s cannot be started: %w", d.title(), err)
		}
	}
	if l.Path, err = l.find(d.Command[0]); err == nil && d.tame != nil {
		l.keepOut()
		err = d.tame(l)
	}
	switch {
	case err != nil && d.install != "":
		return nil, fmt.Errorf("%s cannot be started: %w; install it with `%s`", d.title(), err, d.install)
	case err != nil:
		return nil, fmt.Errorf("%s cannot be started: %w; install it, or correct lsp.servers.%s.command", d.title(), err, d.name)
	}
	l.Args = append([]string{l.Path}, d.Command[1:]...)
	l.Env = tool.Setenv(l.Env, "PWD", l.Dir)
	return l, nil
}

func (l *launch) getenv(name string) string { return tool.Getenv(l.Env, name) }

// find returns a program that is not the repository's.
func (l *launch) find(name string) (string, error) {
	if home := l.getenv("HOME"); home != "" && strings.HasPrefix(name, "~/") {
		name = filepath.Join(home, name[2:])
	}
	path, err := proc.LookPath(name, l.outside(l.getenv("PATH")), l.workspace)
	if err != nil {
		path, err = proc.LookPath(name, l.getenv("PATH"), l.workspace)
	}
	switch {
	case err != nil && strings.Contains(name, "/"):
		return "", errors.New(name + " is not a program")
	case err != nil:
		return "", errors.New(name + " is not on the PATH")
	case l.pluginRoot != "" && tool.Within(path, l.pluginRoot): // the user has turned it on or trusted it
	case l.inRepository(path) || l.inRepository(filepath.Dir(path)):
		return "", errors.New(path + " is inside the workspace, from where no server is run")
	}
	return path, nil
}

// keepOut takes the repository out of the places where programs and interpreters look for code.
func (l *launch) keepOut() {
	l.Dir = "/"
	for _, name := range []string{"PATH", "PYTHONPATH", "NODE_PATH"} {
		if list := l.outside(l.getenv(name)); list != "" {
			l.Env = tool.Setenv(l.Env, name, list)
		} else {
			l.Env = slices.DeleteFunc(slices.Clone(l.Env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		}
	}
}

// outside returns a list of directories without those that are, or could be, the repository's.
func (l *launch) outside(list string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool {
		return !filepath.IsAbs(dir) || l.inRepository(dir)
	}), string(filepath.ListSeparator))
}

// inRepository reports whether a path lies there, or leads there.
func (l *launch) inRepository(path string) bool {
	resolved, err := disk.Resolve("/", "", path)
	return err != nil || slices.ContainsFunc([]string{filepath.Clean(path), resolved}, func(p string) bool {
		return tool.Within(p, l.workspace) || tool.Within(p, l.origin)
	})
}
