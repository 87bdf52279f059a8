package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
)

// Reserve picks the place and the branch of a new worktree in parent, for CheckOut to make. name may be any
// text: it is made valid, and numbered if it is taken. The reservation lasts until the worktree is removed.
func (g Git) Reserve(ctx context.Context, repository, parent, name string) (api.Worktree, error) {
	r, parent, err := g.findWithParent(repository, parent)
	if err != nil {
		return api.Worktree{}, err
	}
	head, err := r.startingCommit(ctx)
	if err != nil {
		return api.Worktree{}, err
	}
	// Reservations have a lock of their own, so that they wait for no checkout or removal.
	lock, err := lockFile(ctx, filepath.Join(r.Common, "refs"))
	if err != nil {
		return api.Worktree{}, err
	}
	defer lock.Close()
	taken, err := r.takenNames(ctx, parent)
	if err != nil {
		return api.Worktree{}, err
	}
	wish := nameFrom(name)
	name = wish
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = numbered(wish, n)
	}
	w := r.worktreeIn(parent, name, head)
	w.Stage = api.StageReserved
	return w, r.markUnfinished(w.Path)
}

// FindCommit returns the id of the commit that ref names, for a worktree to start from.
func (g Git) FindCommit(ctx context.Context, repository, ref string) (string, error) {
	r, err := g.find(repository)
	if err != nil {
		return "", err
	}
	if strings.IndexAny(ref, "-^") == 0 { // git would read an option, or a commit to exclude
		return "", refuse("%.200q is no ref; name a branch, a tag or a commit", ref)
	}
	id, err := r.commit(ctx, ref)
	if err == nil && id == "" {
		err = refuse("%s has no branch, tag or commit %.200q; correct the name, or fetch it first", r.Root, ref)
	}
	return id, err
}

// takenNames returns the names in use, in lower case, since the file system may ignore case. It reads the
// markers before the branches, because a checkout makes its branch before it removes its marker.
func (r *repository) takenNames(ctx context.Context, parent string) (map[string]bool, error) {
	taken := map[string]bool{}
	// The repository's other checkouts have folders of their own beside parent, but share its branches.
	for _, project := range subfolders(filepath.Dir(parent)) {
		entries, _ := os.ReadDir(project) // if parent cannot be read, the marker cannot be written either
		for _, item := range entries {
			name, isMarker := markedName(item.Name())
			if project == parent || isMarker && r.ownsMarker(filepath.Join(project, item.Name())) {
				taken[strings.ToLower(name)] = true
			}
		}
	}
	branches, err := r.git(ctx, "for-each-ref", "--format=%(refname)", branchRefs+branchPrefix)
	for branch := range strings.FieldsSeq(branches) {
		name, _, _ := strings.Cut(strings.TrimPrefix(branch, branchRefs+branchPrefix), "/")
		taken[strings.ToLower(name)] = true
	}
	return taken, err
}

func (r *repository) ownsMarker(marker string) bool {
	from, err := os.ReadFile(marker)
	if err != nil || !filepath.IsAbs(string(from)) {
		return false
	}
	found, ok := git.Find(string(from))
	return ok && found.Common == r.Common
}

// nameFrom makes a valid name of any text. Letters lose their accents, and a text without Latin letters or digits gets a random name.
func nameFrom(text string) string {
	if isValidName(text) {
		return text
	}
	unaccented := strings.Map(func(letter rune) rune {
		if unicode.Is(unicode.Mn, letter) {
			return -1
		}
		return letter
	}, norm.NFKD.String(text))
	words := strings.FieldsFunc(unaccented, func(letter rune) bool { return !strings.ContainsRune(alphanumeric, letter) })
	if len(words) == 0 {
		return randomName()
	}
	return shorten(strings.Join(words, "-"), maxName)
}

func numbered(name string, n int) string {
	number := fmt.Sprintf("-%d", n)
	return shorten(name, maxName-len(number)) + number
}

func shorten(name string, size int) string {
	return strings.TrimRight(name[:min(len(name), size)], "-.")
}
