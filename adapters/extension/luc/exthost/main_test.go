package exthost

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	if len(os.Args) > 1 && os.Args[1] == "--puppet" {
		puppet(os.Args[2:])
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// puppet is a host that follows the steps in each request, and at hello those in
// its arguments. It appends all that it reads to the file "heard".
func puppet(opening []string) {
	heard := must(os.OpenFile("heard", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 32<<20)
	next := func() gjson.Result {
		if !lines.Scan() {
			os.Exit(0)
		}
		fmt.Fprintln(heard, lines.Text())
		return gjson.Parse(lines.Text())
	}
	var answer string
	var serve func(m gjson.Result)
	follow := func(steps []string, id string) {
		for _, step := range steps {
			switch verb, rest, _ := strings.Cut(step, " "); verb {
			case "hang":
				time.Sleep(time.Hour)
			case "crash":
				fmt.Fprintln(os.Stderr, "oh no", os.Getenv("TOKEN"))
				os.Exit(3)
			case "flood":
				for line := strings.ReplaceAll(rest, "$BIG", strings.Repeat("x", 1<<20)); ; {
					fmt.Print(line)
				}
			case "await": // a client_result, and serve requests meanwhile
				m := next()
				for ; m.Get("type").Str != "client_result"; m = next() {
					serve(m)
				}
				answer = m.Get("result").Raw
			default:
				fmt.Println(strings.NewReplacer("$ID", id, "$ANSWER", answer).Replace(step))
			}
		}
	}
	serve = func(m gjson.Result) {
		switch m.Get("type").Str {
		case "hello":
			follow(opening, "")
		case "session_shutdown":
			os.Exit(0)
		}
		var steps []string
		for _, step := range m.Get("[tool.arguments.steps,payload.arguments.steps].0").Array() {
			steps = append(steps, step.Str)
		}
		follow(steps, m.Get("request_id").Str)
	}
	for {
		serve(next())
	}
}

const (
	ready = `{"type":"ready","protocol_version":1}`
	done  = `{"type":"tool_result","request_id":"$ID","result":{"content":"done"}}`
	// relayed answers with the last client_result as the metadata.
	relayed = `{"type":"tool_result","request_id":"$ID","result":{"metadata":$ANSWER}}`
	// never is a time that no test waits for.
	never = time.Hour
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func contains(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is not in: %v", part, got)
		}
	}
}

// stage is a hand-made session with one host.
type stage struct {
	*testing.T
	hook.Instance
	session hook.Session
	limits  limits
	dir     string
	reports chan string
	events  chan string
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	pool := proc.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	s := &stage{T: t, dir: t.TempDir(), reports: make(chan string, 100), events: make(chan string, 100)}
	s.limits = limits{handshake: never, register: never, backoff: time.Millisecond, shutdown: never, settle: 50 * time.Millisecond}
	s.session = hook.Session{
		ID: "s1", Dir: s.dir, StateDir: filepath.Join(t.TempDir(), "state"), ProjectDir: filepath.Join(t.TempDir(), "project"),
		Processes: pool.For(proc.Owner{}),
		Facts: func() hook.Facts {
			return hook.Facts{Model: "p/m", Environ: append(os.Environ(), "GORACE=atexit_sleep_ms=0")}
		},
		Report: func(d api.Diagnostic) { s.reports <- d.Message },
		Act: func(context.Context, string, api.ClientAction) (api.ActionResult, error) {
			return api.ActionResult{Accepted: true}, nil
		},
	}
	s.renew()
	return s
}

// renew gives the session fresh shared values, as a reload does.
func (s *stage) renew() {
	var shared sync.Map
	s.session.Shared = func(key string, create func() any) any {
		value, _ := shared.LoadOrStore(key, create())
		return value
	}
	protocol.Subscribe(s.session, func(e protocol.Event) { s.events <- e.Kind })
}

// start runs the puppet under the rest of a manifest.
func (s *stage) start(rest string, opening ...string) {
	args := must(json.Marshal(append([]string{"--puppet"}, opening...)))
	if !strings.Contains(rest, "subscriptions") {
		rest += "\nsubscriptions: [{event: session.start}]"
	}
	s.load(filepath.Join(s.dir, "h.yaml"), fmt.Appendf(nil, "schema: luc.extension/v1\nid: h\nprotocol_version: 1\n"+
		"runtime: {kind: exec, command: %q, args: %s, env: {TOKEN: sesame-sesame-sesame}}\n%s", must(os.Executable()), args, rest))
}

func (s *stage) load(path string, data []byte) {
	if found := Parse(path, data); len(found.Diagnostics) > 0 {
		s.Fatal(found.Diagnostics)
	}
	d := &manifest{path: path}
	must(configfile.Read(path, data, d))
	d.normalize()
	instance := start(d, s.session, s.limits)
	s.Instance = instance
	s.Cleanup(func() { instance.Close(hook.Ending) })
}

// until waits for an event of the bus.
func (s *stage) until(kind string) {
	for <-s.events != kind {
	}
}

// fault waits for a diagnostic.
func (s *stage) fault() string {
	for {
		if message := <-s.reports; message != "" {
			return message
		}
	}
}

func stepsOf(steps []string) json.RawMessage { return must(json.Marshal(object{"steps": steps})) }

func (s *stage) callWithin(ctx context.Context, timeout time.Duration, steps ...string) (tool.Result, error) {
	return Call(ctx, s.session, "h", "work", protocol.NewToolRequest(s.session, &tool.Env{}, "t", stepsOf(steps)), timeout)
}

// call returns the text, the metadata and the error of a hosted call.
func (s *stage) call(steps ...string) string {
	return outcome(s.callWithin(s.Context(), never, steps...))
}

func outcome(result tool.Result, err error) string {
	if err != nil {
		return result.Text + string(result.Metadata) + "error: " + err.Error()
	}
	return result.Text + string(result.Metadata)
}

func (s *stage) preflight(steps ...string) (hook.Outcome, error) {
	return s.Hooks[0].Run(s.Context(), hook.Event{Call: api.ToolCall{Tool: "Bash", Input: stepsOf(steps)}})
}

// heard returns a path of gjson's in the array of all that the puppet has read.
func (s *stage) heard(path string) string {
	lines := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.dir, "heard")))))
	return gjson.Get("["+strings.ReplaceAll(lines, "\n", ",")+"]", path).Raw
}
