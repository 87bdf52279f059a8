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
	// mainTree is the repository's main work tree. It differs from workspace in a linked work tree.
	mainTree string
	// options are sent with the initialize request.
	options object
	// settings answer the server's workspace/configuration requests.
	settings object
	// pluginRoot is the folder of the plugin that the server comes with.
	pluginRoot string
	// startupLimit is the time that the plugin asks for the server's start.
	startupLimit time.Duration
}

// newLaunch finds the server's program. Its error says how to get the program.
func newLaunch(d definition, env *tool.Env) (*launch, error) {
	if len(d.Command) == 0 {
		return nil, fmt.Errorf("%s has no command; set lsp.servers.%s.command", d.title(), d.name)
	}
	l := &launch{
		Command:   tool.Command{Dir: env.Workspace, Env: env.Environ, Umask: env.Umask},
		workspace: env.Workspace,
		mainTree:  env.Workspace,
	}
	if repository, found := git.Find(env.Workspace); found {
		l.mainTree = repository.Identity()
	}
	var err error
	if d.plugin != nil {
		d.Command, err = d.plugin.apply(l)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be started: %w", d.title(), err)
		}
	}
	l.Path, err = l.findProgram(d.Command[0])
	if err == nil && d.harden != nil {
		l.excludeRepository()
		err = d.harden(l)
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

// findProgram looks a program up, and refuses a program from the repository.
func (l *launch) findProgram(name string) (string, error) {
	if home := l.getenv("HOME"); home != "" && strings.HasPrefix(name, "~/") {
		name = filepath.Join(home, name[2:])
	}
	path, err := proc.LookPath(name, l.withoutRepository(l.getenv("PATH")), l.workspace)
	if err != nil {
		// The whole PATH is tried only so that the error can say where the program is.
		path, err = proc.LookPath(name, l.getenv("PATH"), l.workspace)
	}
	switch {
	case err != nil && strings.Contains(name, "/"):
		return "", errors.New(name + " is not a program")
	case err != nil:
		return "", errors.New(name + " is not on the PATH")
	case l.pluginRoot != "" && tool.Within(path, l.pluginRoot): // The user has turned the plugin on, or trusted it.
	case l.inRepository(path) || l.inRepository(filepath.Dir(path)):
		return "", errors.New(path + " is inside the workspace, from where no server is run")
	}
	return path, nil
}

// excludeRepository takes the repository out of the places where programs and interpreters look for code.
func (l *launch) excludeRepository() {
	l.Dir = "/"
	for _, name := range []string{"PATH", "PYTHONPATH", "NODE_PATH"} {
		if list := l.withoutRepository(l.getenv(name)); list != "" {
			l.Env = tool.Setenv(l.Env, name, list)
		} else {
			l.Env = slices.DeleteFunc(slices.Clone(l.Env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		}
	}
}

// withoutRepository returns a list like PATH without the directories that are, or could be, in the repository.
func (l *launch) withoutRepository(list string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool {
		return !filepath.IsAbs(dir) || l.inRepository(dir)
	}), string(filepath.ListSeparator))
}

// inRepository reports whether a path is in the repository, or leads there through a link.
func (l *launch) inRepository(path string) bool {
	resolved, err := disk.Resolve("/", "", path)
	return err != nil || slices.ContainsFunc([]string{filepath.Clean(path), resolved}, func(p string) bool {
		return tool.Within(p, l.workspace) || tool.Within(p, l.mainTree)
	})
}
