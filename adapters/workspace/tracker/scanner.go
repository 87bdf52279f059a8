package tracker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	readers       = 4
	onlyNamedNote = "; only files that a call names are covered"
)

// scanner makes the first entries of a workspace. It reads only the files that neither git
// nor the last daemon's ledger vouches for.
type scanner struct {
	files
	pool    *Pool
	started time.Time
	view    *view
	saved   savedView
	// stats has the files and links that have no entry yet.
	stats map[string]index.Stat
	// likely has the object that each of those may turn out to be.
	likely map[string]string

	mu      sync.Mutex // guards entries and the view while files are read
	entries map[string]entry
}

func tooManyFiles(root string) error {
	return declined(fmt.Sprintf("the workspace has more than %d files that are not ignored", indexpool.MaxEntries(root)) + onlyNamedNote)
}

func (s *scanner) tooManyBytes() error {
	return declined(fmt.Sprintf("the workspace has more than %s of files that are neither ignored nor committed",
		sizeText(s.MaxBytes)) + onlyNamedNote)
}

func (s *scanner) run(ctx context.Context) (*view, map[string]entry, error) {
	if s.root == "/" || (s.Home != "" && tool.Within(s.Home, s.root)) {
		return nil, nil, declined("the workspace is the home folder, or above it" + onlyNamedNote)
	}
	s.started = time.Now()
	x, release := s.pool.options.Indexes.Claim(s.root)
	s.view = &view{
		index:    x,
		release:  release,
		ledger:   newLedger(s.pool.ledgerPath(s.root)),
		ignored:  map[string]bool{},
		retry:    map[string]bool{},
		updated:  s.started,
		compared: s.started,
	}
	err := s.fill(ctx)
	if err != nil {
		s.view.close()
		return nil, nil, err
	}
	return s.view, s.entries, nil
}

func (s *scanner) fill(ctx context.Context) error {
	err := s.list(ctx)
	if err != nil {
		return err
	}
	s.saved = readLedger(s.view.ledger.path)
	s.view.ledger.version = s.saved.version
	s.view.gitMarks = gitMarksOf(s.view.index, nil)
	lenders := s.findSources(ctx)
	for i, source := range s.view.sources {
		s.borrow(ctx, source, lenders[i])
	}
	err = s.copyRest(ctx)
	if err != nil {
		return err
	}
	if len(s.view.sources) > 0 {
		_ = s.view.sources[0].start() // the first read tries again
	}
	return s.view.ledger.save(s.view, s.entries)
}

func (s *scanner) list(ctx context.Context) error {
	changes, err := s.view.index.Update(ctx)
	if errors.Is(err, index.ErrTooMany) {
		return tooManyFiles(s.root)
	}
	if err != nil {
		return err
	}
	s.entries = make(map[string]entry, len(changes))
	s.stats = make(map[string]index.Stat, len(changes))
	s.likely = map[string]string{}
	for _, c := range changes {
		e := entryOf(c.New, s.started, s.MaxFileBytes)
		switch {
		case c.Is == index.Ignored:
			s.view.ignored[c.Path] = false
		case e.hasContent():
			s.stats[c.Path] = c.New
		default:
			s.entries[c.Path] = e
		}
	}
	return nil
}

// findSources makes a source of the workspace's repository, and of each submodule whose objects that one
// keeps. It returns their repositories. Any other could be deleted along with its files.
func (s *scanner) findSources(ctx context.Context) []git.Repository {
	repos := s.view.index.Repositories()
	if s.Git == nil || len(repos) == 0 || repos[0].Prefix != "" {
		return nil
	}
	var lenders []git.Repository
	for _, repo := range repos {
		if repo.Prefix != "" && !tool.Within(repo.Dir, repos[0].Dir+"/modules") {
			continue
		}
		source := &source{origin: origin{Prefix: repo.Prefix, GitDir: repo.Dir}, git: *s.Git}
		source.Tree = source.headTree(ctx)
		s.view.sources = append(s.view.sources, source)
		lenders = append(lenders, repo.Repository)
	}
	return lenders
}

// borrow gives an entry to each file that is known to be its object in a source's tree.
func (s *scanner) borrow(ctx context.Context, source *source, repo git.Repository) {
	sameTree := slices.Contains(s.saved.sources, source.origin)
	open := map[string]string{}
	var ids []string
	for path, id := range source.objects(ctx) {
		stat, found := s.stats[path]
		saved := s.saved.entries[path]
		switch {
		case !found || sourceOf(s.view.sources, path) != source:
		case sameTree && saved.Borrowed && saved.matches(stat):
			s.lend(path, id)
		case sameTree && !saved.Borrowed && saved.matches(stat): // it was copied, and is the same
		default:
			open[path] = id
			ids = append(ids, id)
		}
	}
	if len(open) == 0 {
		return
	}
	sizes := source.sizes(ctx, ids)
	for path, id := range open {
		size, present := sizes[id]
		if present && size == s.stats[path].Size {
			s.likely[path] = id
		}
	}
	// The time comes first, since a later index could make a racy entry look sound.
	written, _ := index.StatAt(unix.AT_FDCWD, repo.Dir+"/index")
	entries, _ := repo.Entries() // without them the files are read
	unfiltered := source.unfiltered(ctx, repo.Root)
	for _, e := range entries {
		path := source.Prefix + e.Path
		if s.likely[path] == e.Object && unfiltered[path] && vouchesFor(e, s.stats[path], written) {
			s.lend(path, e.Object)
		}
	}
}

// vouchesFor reports whether git compared a file with the entry's object, and it has not changed since.
func vouchesFor(e git.Entry, stat, indexFile index.Stat) bool {
	const second = int64(time.Second)
	racy := max(stat.Ctime, stat.Mtime)/second >= indexFile.Mtime/second
	same := e.Ctime == stat.Ctime && e.Mtime == stat.Mtime && e.Inode == uint32(stat.Inode) && e.Size == uint32(stat.Size)
	return same && !racy && !e.Flagged
}

func (s *scanner) lend(path, object string) {
	e := entryOf(s.stats[path], s.started, s.MaxFileBytes)
	e.Borrowed = true
	e.object = object
	s.entries[path] = e
	delete(s.stats, path)
	delete(s.likely, path)
}

// copyRest reads the files that have no entry yet, and copies those that are not their likely objects.
func (s *scanner) copyRest(ctx context.Context) error {
	certain := int64(0)
	for path, stat := range s.stats {
		if s.likely[path] == "" {
			certain += stat.Size
		}
	}
	if certain > s.MaxBytes {
		return s.tooManyBytes()
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for path, stat := range s.stats {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error {
			e, err := s.entryFor(path, stat)
			if err != nil {
				return err
			}
			return s.add(path, e)
		})
	}
	return errors.Join(group.Wait(), ctx.Err())
}

func (s *scanner) entryFor(path string, stat index.Stat) (entry, error) {
	saved := s.saved.entries[path]
	object := s.likely[path]
	if object == "" && saved.Content != "" && saved.matches(stat) && s.contents.Has(saved.Content) {
		return saved, nil
	}
	e, data := s.read(path)
	if object != "" && e.hasContent() && isObject(data, object) {
		e.Borrowed = true
		e.object = object
		return e, nil
	}
	return s.keep(e, data, saved.Content)
}

func (s *scanner) add(path string, e entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.exists() {
		s.entries[path] = e
	}
	if e.Why == whyChanging {
		s.view.retry[path] = true
	}
	s.view.copied += e.Copied
	if s.view.copied > s.MaxBytes {
		return s.tooManyBytes()
	}
	return nil
}
