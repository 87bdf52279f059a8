package download

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	protocols  = "https:http:ssh:git:file"
	maxListing = 16 << 20
	// verbatim overrides a repository's attributes, which could run the user's
	// filters, and hide or rewrite files.
	verbatim = "* -filter -export-ignore -export-subst -ident -text -working-tree-encoding\n"
)

// Git writes the files of one commit into dir, under the rules of Unpack, and
// returns the commit's id. ref is a branch, a tag or 7 to 40 digits of an id, or
// empty for the default branch. Nothing is checked out, so there is no .git, and
// neither hooks, filters nor submodules come into play. It never prompts.
func (f Fetcher) Git(ctx context.Context, url, ref, dir string, o Options) (revision string, err error) {
	if strings.ContainsAny(ref, `:*?[\^~`) || strings.IndexAny(ref, "-+") == 0 || strings.ContainsFunc(ref, isBlank) {
		return "", refuse("%q is no branch, tag or commit", ref)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	r, err := f.remote(url)
	if err != nil {
		return "", err
	}
	if r.dir, err = os.MkdirTemp(filepath.Dir(dir), ".git-"); err != nil {
		return "", err
	}
	defer os.RemoveAll(r.dir)
	if _, err := r.git(ctx, "init", "--bare", "--template="); err != nil {
		return "", err
	}
	info := filepath.Join(r.dir, "info")
	if err := errors.Join(os.Mkdir(info, 0o700), os.WriteFile(filepath.Join(info, "attributes"), []byte(verbatim), 0o600)); err != nil {
		return "", err
	}
	if revision, err = r.commit(ctx, ref); err != nil {
		return "", err
	}
	return revision, r.export(ctx, revision, dir, o)
}

// Tags returns the names of a repository's tags.
func (f Fetcher) Tags(ctx context.Context, url string) (tags []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r, err := f.remote(url)
	if err != nil {
		return nil, err
	}
	listing, err := r.git(ctx, "ls-remote", "--tags", "--refs", "--", url)
	for line := range strings.Lines(listing) {
		if _, tag, ok := strings.Cut(strings.TrimSpace(line), "\trefs/tags/"); ok {
			tags = append(tags, tag)
		}
	}
	return tags, err
}

// isCommit reports whether a ref is spelled like a commit's id.
func isCommit(ref string) bool {
	return len(ref) >= 7 && len(ref) <= 40 && strings.Trim(ref, "0123456789abcdefABCDEF") == ""
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// remote is someone's repository, and in dir the bare one that it is fetched into.
type remote struct {
	Fetcher
	program, url, dir string
}

func (f Fetcher) remote(url string) (*remote, error) {
	scheme, _, isURL := strings.Cut(url, "://")
	host, path, isSCP := strings.Cut(url, ":")
	switch {
	case strings.HasPrefix(url, "-") || strings.ContainsFunc(url, unicode.IsControl):
	case isURL && slices.Contains(strings.Split(protocols, ":"), scheme), filepath.IsAbs(url),
		!isURL && isSCP && !strings.Contains(host, "/") && !strings.HasPrefix(path, ":"):
		program, err := proc.LookPath("git", tool.Getenv(f.Environ, "PATH"), "/")
		if err != nil {
			return nil, refuse("git is needed to fetch %s, and is not on PATH; install it", tool.PublicURL(url))
		}
		return &remote{f, program, url, "/"}, nil
	}
	return nil, refuse("%q is no git URL; use https, http, ssh, git or file", tool.PublicURL(url))
}

// commit fetches what ref names, and returns its id.
func (r *remote) commit(ctx context.Context, ref string) (string, error) {
	if isCommit(ref) && len(ref) == 40 && r.fetchTip(ctx, ref) == nil {
		return r.resolve(ctx, ref)
	}
	if isCommit(ref) {
		// Under refs/all, a branch that is named like the id cannot stand in for it.
		if err := r.fetch(ctx, "--", r.url, "refs/heads/*:refs/all/heads/*", "refs/tags/*:refs/all/tags/*"); err != nil {
			return "", err
		}
		if id, err := r.resolve(ctx, ref); err == nil {
			return id, nil
		} else if strings.Trim(ref, "0123456789") != "" { // a date may be a tag
			return "", cmp.Or(ctx.Err(), refuse("%s has no commit %s; for a branch of that name, give refs/heads/%[2]s", tool.PublicURL(r.url), ref))
		}
	}
	if err := r.fetchTip(ctx, cmp.Or(ref, "HEAD")); err != nil {
		return "", err
	}
	return r.resolve(ctx, "FETCH_HEAD")
}

func (r *remote) fetchTip(ctx context.Context, ref string) error {
	err := r.fetch(ctx, "--depth=1", "--", r.url, ref)
	if err != nil && strings.Contains(err.Error(), "shallow") { // a server of plain files
		return r.fetch(ctx, "--", r.url, ref)
	}
	return err
}

func (r *remote) fetch(ctx context.Context, args ...string) error {
	_, err := r.git(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, args...)...)
	return err
}

func (r *remote) resolve(ctx context.Context, name string) (string, error) {
	id, err := r.git(ctx, "rev-parse", "--verify", name+"^{commit}")
	return strings.TrimSpace(id), err
}

func (r *remote) export(ctx context.Context, revision, dir string, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader, writer := io.Pipe()
	cmd, tail := r.command("archive", "--format=tar", revision), &proc.Tail{}
	cmd.Output, cmd.Errors = writer, tail
	process, err := r.Processes.Start(cmd)
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		exit, err := process.Wait(ctx)
		writer.CloseWithError(r.failure(exit, tail.String(), err))
	}()
	err = write(tarEntries(reader), dir, o)
	reader.Close()
	cancel()
	<-ended
	return err
}

func (r *remote) git(ctx context.Context, args ...string) (string, error) {
	out, tail, exit, err := proc.Capture(ctx, r.Processes, r.command(args...), maxListing)
	return string(out), r.failure(exit, tail, err)
}

// command keeps the user's configuration, which holds their credentials, proxies
// and mirrors, but not the variables that name a repository of theirs.
func (r *remote) command(args ...string) tool.Command {
	env := slices.DeleteFunc(slices.Clone(r.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(strings.Fields(`GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY
			GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE GIT_SHALLOW_FILE GIT_GRAFT_FILE GIT_QUARANTINE_PATH`), name)
	})
	for _, variable := range [][2]string{
		{"GIT_DIR", r.dir}, {"GIT_ALLOW_PROTOCOL", protocols}, {"GIT_NO_LAZY_FETCH", "1"}, {"LC_ALL", "C"},
		{"GIT_TERMINAL_PROMPT", "0"}, {"GIT_ASKPASS", ""}, {"SSH_ASKPASS_REQUIRE", "never"}, {"GCM_INTERACTIVE", "never"},
	} {
		env = tool.Setenv(env, variable[0], variable[1])
	}
	settings := []string{"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "tar.umask=022"}
	return tool.Command{Path: r.program, Args: append(settings, args...), Dir: r.dir, Env: env, Umask: 0o022}
}

func (r *remote) failure(exit tool.Exit, stderr string, err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return refuse("git did not fetch %s within the limit of %v", tool.PublicURL(r.url), patience)
	case err != nil || exit == tool.Exit{}:
		return err
	}
	return refuse("cannot fetch %s; check the address, the ref and that git has your credentials. git says: %s", tool.PublicURL(r.url), tool.PublicURLsIn(strings.Join(strings.Fields(stderr), " ")))
}
