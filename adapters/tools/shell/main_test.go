package shell

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// blobs keeps files in a folder and says when one is closed.
type blobs struct {
	dir    string
	closed chan struct{}
}

type blob struct {
	*os.File
	closed chan struct{}
}

func (b blobs) Create() (string, io.WriteCloser, error) {
	file := must(os.CreateTemp(b.dir, "it's a blob "))
	return filepath.Base(file.Name()), blob{file, b.closed}, nil
}

func (b blobs) Path(id string) string { return filepath.Join(b.dir, id) }

func (b blob) Close() error {
	defer func() { b.closed <- struct{}{} }()
	return b.File.Close()
}

// jobs waits for each job, and nobody watches.
type jobs struct{ tool.Jobs }

type adopted struct{ tool.JobWatch }

func (jobs) AwaitStarts(context.Context) {}
func (jobs) EndWithTurn() bool           { return false }
func (adopted) ID() string               { return "job-1" }
func (adopted) Pin() string              { return "" }

func (jobs) Adopt(job tool.Job, _ bool) (tool.JobWatch, error) {
	go job.Wait(context.Background())
	return adopted{}, nil
}

type fixture struct {
	*tool.Env
	pool  *proc.Pool
	blobs blobs
}

func setup(t *testing.T, environ ...string) fixture {
	t.Parallel()
	return newFixture(t, environ...)
}

func newFixture(t *testing.T, environ ...string) fixture {
	f := fixture{pool: proc.NewPool(t.TempDir()), blobs: blobs{t.TempDir(), make(chan struct{}, 10)}}
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	t.Cleanup(f.pool.Close)
	f.Env = &tool.Env{
		Dir: dir, Workspace: dir, Blobs: f.blobs, Processes: f.pool.For(proc.Owner{Session: "s"}),
		Environ: append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}, environ...),
		Jobs:    jobs{},
	}
	return f
}

func (f fixture) prepare(in input) (tool.Call, error) {
	return Bash().Prepare(f.Env, must(json.Marshal(in)))
}

func (f fixture) call(ctx context.Context, in input, out io.Writer) (tool.Result, error) {
	return must(f.prepare(in)).Run(ctx, out)
}

// run returns what the model is shown of a call that does not fail.
func (f fixture) run(t *testing.T, command string) string {
	t.Helper()
	var out strings.Builder
	result, err := f.call(t.Context(), input{Command: command}, &out)
	if err != nil {
		t.Fatalf("%.80s: %v, after %q", command, err, out.String())
	}
	return out.String() + result.Text
}

func (f fixture) want(t *testing.T, command, want string) {
	t.Helper()
	if got := f.run(t, command); got != want {
		t.Errorf("%.80s: got %.200q, want %.200q", command, got, want)
	}
}

type writerFunc func(text string)

func (w writerFunc) Write(p []byte) (int, error) {
	w(string(p))
	return len(p), nil
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}
