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
	protocols    = "https:http:ssh:git:file"
	maxGitOutput = 16 << 20
	// rawAttributes override a repository's attributes, which could run the user's
	// filters, and hide or rewrite files.
	rawAttributes = "* -filter -export-ignore -export-subst -ident -text -working-tree-encoding\n"
)

// Git writes the files of one commit into dir, under the rules of Unpack, and
// returns the commit's id. ref is a branch, a tag or 7 to 40 digits of an id, or
// empty for the default branch. Nothing is checked out, so there is no .git, and
// neither hooks, filters nor submodules come into play. Git never prompts.
func (f Fetcher) Git(ctx context.Context, url, ref, dir string, o Options) (revision string, err error) {
	if !isSafeRef(ref) {
		return "", invalid("%q is no branch, tag or commit", ref)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	r, err := f.remote(url)
	if err != nil {
		return "", err
	}
	r.dir, err = os.MkdirTemp(filepath.Dir(dir), ".git-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(r.dir)
	if err := r.initBare(ctx); err != nil {
		return "", err
	}
	revision, err = r.fetchCommit(ctx, ref)
	if err != nil {
		return "", err
	}
	return revision, r.export(ctx, revision, dir, o)
}

// Tags returns the names of a repository's tags.
func (f Fetcher) Tags(ctx context.Context, url string) (tags []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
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

// isSafeRef rules out what git would take for an option, a refspec or a revision expression.
func isSafeRef(ref string) bool {
	if strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "+") || strings.ContainsAny(ref, `:*?[\^~`) {
		return false
	}
	return !strings.ContainsFunc(ref, unicode.IsSpace) && !strings.ContainsFunc(ref, unicode.IsControl)
}

// isGitURL accepts an absolute path, a URL with one of the allowed protocols, and host:path as scp writes it.
func isGitURL(url string) bool {
	if strings.HasPrefix(url, "-") || strings.ContainsFunc(url, unicode.IsControl) {
		return false
	}
	if filepath.IsAbs(url) {
		return true
	}
	if scheme, _, ok := strings.Cut(url, "://"); ok {
		return slices.Contains(strings.Split(protocols, ":"), scheme)
	}
	host, path, ok := strings.Cut(url, ":")
	return ok && !strings.Contains(host, "/") && !strings.HasPrefix(path, ":")
}

// remote runs git against someone's repository.
type remote struct {
	Fetcher
	// program is the path of git.
	program string
	url     string
	// dir is the bare repository that commits are fetched into.
	dir string
}

func (f Fetcher) remote(url string) (*remote, error) {
	if !isGitURL(url) {
		return nil, invalid("%q is no git URL; use https, http, ssh, git or file", tool.PublicURL(url))
	}
	program, err := proc.LookPath("git", tool.Getenv(f.Environ, "PATH"), "/")
	if err != nil {
		return nil, invalid("git is needed to fetch %s, and is not on PATH; install it", tool.PublicURL(url))
	}
	return &remote{Fetcher: f, program: program, url: url, dir: "/"}, nil
}

func (r *remote) initBare(ctx context.Context) error {
	if _, err := r.git(ctx, "init", "--bare", "--template="); err != nil {
		return err
	}
	info := filepath.Join(r.dir, "info")
	if err := os.Mkdir(info, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(info, "attributes"), []byte(rawAttributes), 0o600)
}

// fetchCommit fetches the commit that ref names, and returns its id.
func (r *remote) fetchCommit(ctx context.Context, ref string) (string, error) {
	if isCommit(ref) && len(ref) == 40 && r.fetchTip(ctx, ref) == nil {
		return r.resolve(ctx, ref)
	}
	if isCommit(ref) {
		// Under refs/all, a branch that is named like the id cannot stand in for it.
		if err := r.fetch(ctx, "--", r.url, "refs/heads/*:refs/all/heads/*", "refs/tags/*:refs/all/tags/*"); err != nil {
			return "", err
		}
		id, err := r.resolve(ctx, ref)
		mayBeTag := strings.Trim(ref, "0123456789") == "" // A date such as 20260131 looks like an id.
		switch {
		case err == nil:
			return id, nil
		case ctx.Err() != nil && !mayBeTag:
			return "", ctx.Err()
		case !mayBeTag:
			return "", invalid("%s has no commit %s; for a branch of that name, give refs/heads/%[2]s", tool.PublicURL(r.url), ref)
		}
	}
	if err := r.fetchTip(ctx, cmp.Or(ref, "HEAD")); err != nil {
		return "", err
	}
	return r.resolve(ctx, "FETCH_HEAD")
}

func (r *remote) fetchTip(ctx context.Context, ref string) error {
	err := r.fetch(ctx, "--depth=1", "--", r.url, ref)
	if err != nil && strings.Contains(err.Error(), "shallow") { // A server of plain files cannot do a shallow fetch.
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

// export writes the files of a fetched commit into dir.
func (r *remote) export(ctx context.Context, revision, dir string, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader, writer := io.Pipe()
	stderr := &proc.Tail{}
	cmd := r.command("archive", "--format=tar", revision)
	cmd.Output = writer
	cmd.Errors = stderr
	process, err := r.Processes.Start(cmd)
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		exit, err := process.Wait(ctx)
		writer.CloseWithError(r.failure(exit, stderr.String(), err))
	}()
	err = writeTree(tarEntries(reader), dir, o)
	reader.Close()
	cancel()
	<-ended
	return err
}

func (r *remote) git(ctx context.Context, args ...string) (string, error) {
	out, stderr, exit, err := proc.Capture(ctx, r.Processes, r.command(args...), maxGitOutput)
	return string(out), r.failure(exit, stderr, err)
}

// command prepares a git command. It keeps the user's configuration, which holds their credentials,
// proxies and mirrors, but drops the variables that would point git at a repository of theirs.
func (r *remote) command(args ...string) tool.Command {
	dropped := []string{
		"GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
		"GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_QUARANTINE_PATH",
	}
	env := slices.DeleteFunc(slices.Clone(r.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name)
	})
	env = tool.Setenv(env, "GIT_DIR", r.dir)
	env = tool.Setenv(env, "GIT_ALLOW_PROTOCOL", protocols)
	env = tool.Setenv(env, "GIT_NO_LAZY_FETCH", "1")
	env = tool.Setenv(env, "LC_ALL", "C")
	env = tool.Setenv(env, "GIT_TERMINAL_PROMPT", "0")
	env = tool.Setenv(env, "GIT_ASKPASS", "")
	env = tool.Setenv(env, "SSH_ASKPASS_REQUIRE", "never")
	env = tool.Setenv(env, "GCM_INTERACTIVE", "never")
	git := []string{
		"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c", "gc.auto=0",
		"-c", "maintenance.auto=false", "-c", "tar.umask=022",
	}
	return tool.Command{Path: r.program, Args: append(git, args...), Dir: r.dir, Env: env, Umask: 0o022}
}

// failure turns the result of a git command into an error, which is nil if the command succeeded.
func (r *remote) failure(exit tool.Exit, stderr string, err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return invalid("git did not fetch %s within the limit of %v", tool.PublicURL(r.url), fetchTimeout)
	case err != nil || exit == tool.Exit{}:
		return err
	}
	said := tool.PublicURLsIn(strings.Join(strings.Fields(stderr), " "))
	return invalid("cannot fetch %s; check the address, the ref and that git has your credentials. git says: %s", tool.PublicURL(r.url), said)
}
