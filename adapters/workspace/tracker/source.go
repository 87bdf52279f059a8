package tracker

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxListing = 512 << 20
	// objectTimeout bounds the reading of one object, and listTimeout any other run of git.
	objectTimeout = 30 * time.Second
	listTimeout   = 2 * time.Minute
)

// origin names a repository that entries borrow from, and the tree that has their objects.
type origin struct {
	// Prefix starts the paths of its files.
	Prefix, GitDir, Tree string
}

// source reads the objects of an origin. It only reads, and fetches nothing for a partial clone.
type source struct {
	origin
	git gitcmd.Git
	// batch is a running git cat-file, or nil.
	batch *batch
}

// sourceOf returns the innermost of the sources, which are sorted by prefix, that a path is in. It may be nil.
func sourceOf(sources []*source, path string) *source {
	for _, s := range slices.Backward(sources) {
		if strings.HasPrefix(path, s.Prefix) {
			return s
		}
	}
	return nil
}

// command takes workTree as the work tree. A command that needs none is given /, since the real one may be gone.
func (s *source) command(workTree string, args ...string) (tool.Command, error) {
	options := []string{"--git-dir=" + s.GitDir, "--work-tree=" + workTree, "--no-replace-objects", "-c", "protocol.allow=never"}
	cmd, err := s.git.Command(workTree, append(options, args...)...)
	cmd.Env = tool.Setenv(cmd.Env, "GIT_NO_LAZY_FETCH", "1")
	return cmd, err
}

func (s *source) run(ctx context.Context, workTree, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	cmd, err := s.command(workTree, args...)
	if err != nil {
		return "", err
	}
	if input != "" {
		cmd.Input = strings.NewReader(input)
	}
	out, stderr, exit, err := proc.Capture(ctx, s.git.Processes, cmd, maxListing)
	if err == nil && exit != (tool.Exit{}) {
		err = fmt.Errorf("git %s failed: %s", args[0], strings.TrimSpace(stderr))
	}
	return string(out), err
}

// headTree returns the id of HEAD's tree, or "" if git gives none.
func (s *source) headTree(ctx context.Context) string {
	out, err := s.run(ctx, "/", "", "rev-parse", "--quiet", "--verify", "HEAD^{tree}")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(out)
}

// objects returns the ids of the files and links in the tree, by their paths in the workspace.
// If git fails there are none, so that nothing is borrowed.
func (s *source) objects(ctx context.Context) map[string]string {
	objects := map[string]string{}
	if s.Tree == "" {
		return objects
	}
	out, err := s.run(ctx, "/", "", "ls-tree", "-r", "-z", "--full-tree", s.Tree)
	if err != nil {
		return objects
	}
	for record := range strings.SplitSeq(out, "\x00") {
		head, path, _ := strings.Cut(record, "\t")
		_, id, isBlob := strings.Cut(head, " blob ")
		if isBlob {
			objects[s.Prefix+path] = strings.Clone(id)
		}
	}
	return objects
}

// sizes returns the sizes of those among some objects that the repository has.
func (s *source) sizes(ctx context.Context, ids []string) map[string]int64 {
	sizes := map[string]int64{}
	// What git has printed holds even if it then fails.
	out, _ := s.run(ctx, "/", strings.Join(ids, "\n")+"\n", "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize).")
	for record := range strings.SplitSeq(out, "\n") {
		record, isWhole := strings.CutSuffix(record, ".")
		id, digits, _ := strings.Cut(record, " ")
		size, err := strconv.ParseInt(digits, 10, 64)
		if isWhole && err == nil {
			sizes[id] = size
		}
	}
	return sizes
}

// unfiltered returns the workspace's paths of the tracked files that git converts, if at all, only in their
// line endings, which shows in their size.
func (s *source) unfiltered(ctx context.Context, workTree string) map[string]bool {
	paths := map[string]bool{}
	out, err := s.run(ctx, workTree, "", "ls-files", "-z", "--", ":(attr:!filter !ident !working-tree-encoding)")
	if err != nil {
		return paths
	}
	for path := range strings.SplitSeq(out, "\x00") {
		paths[s.Prefix+path] = true
	}
	return paths
}

// isObject reports whether data is the content of the blob with an id.
func isObject(data []byte, id string) bool {
	digest := sha1.New()
	if len(id) == 2*sha256.Size {
		digest = sha256.New()
	}
	fmt.Fprintf(digest, "blob %d\x00", len(data))
	digest.Write(data)
	return hex.EncodeToString(digest.Sum(nil)) == id
}

// read returns the content of a blob.
func (s *source) read(ctx context.Context, id string) ([]byte, error) {
	if s == nil || id == "" {
		return nil, errNoObject
	}
	const attempts = 2 // the process may have been ended while it waited
	var err error
	for range attempts {
		err = s.start()
		if err != nil {
			break
		}
		var data []byte
		data, err = s.batch.read(ctx, id)
		if err == nil || errors.Is(err, errNoObject) {
			return data, err
		}
		s.stop()
	}
	return nil, err
}

var errNoObject = errors.New("git no longer has it")

// batch is a git cat-file --batch.
type batch struct {
	input  *io.PipeWriter
	output *bufio.Reader
	// end ends the process, and ended is closed once it has gone.
	end   func()
	ended chan struct{}
}

// start starts the batch, unless it runs.
func (s *source) start() error {
	if s.batch != nil {
		return nil
	}
	cmd, err := s.command("/", "cat-file", "--batch")
	if err != nil {
		return err
	}
	requests, input := io.Pipe()
	output, replies := io.Pipe()
	cmd.Input = requests
	cmd.Output = replies
	cmd.Errors = io.Discard
	process, err := s.git.Processes.Start(cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	b := &batch{input: input, output: bufio.NewReader(output), ended: make(chan struct{})}
	b.end = func() {
		requests.Close()
		output.Close()
		cancel()
	}
	go func() {
		defer close(b.ended)
		_, _ = process.Wait(ctx) // a read says what that means
		b.end()
	}()
	s.batch = b
	return nil
}

func (s *source) stop() {
	if s.batch != nil {
		s.batch.end()
		<-s.batch.ended
		s.batch = nil
	}
}

func (b *batch) read(ctx context.Context, id string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, b.end)()
	errEnded := errors.New("git cat-file has ended")
	_, err := io.WriteString(b.input, id+"\n")
	if err != nil {
		return nil, errEnded
	}
	header, err := b.output.ReadString('\n')
	if err != nil {
		return nil, errEnded
	}
	if header == id+" missing\n" {
		return nil, errNoObject
	}
	size, err := strconv.ParseUint(strings.TrimSpace(strings.TrimPrefix(header, id+" blob ")), 10, 40)
	if err != nil {
		return nil, fmt.Errorf("git cat-file answered %q", header)
	}
	data := make([]byte, size+1) // a newline follows
	_, err = io.ReadFull(b.output, data)
	if err != nil {
		return nil, errEnded
	}
	if !isObject(data[:size], id) {
		return nil, errors.New("git's copy is damaged")
	}
	return data[:size], nil
}
