package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// idle holds the visitors between tests, since Chromium is slow to start.
var idle = make(chan *visitor, 4)

func TestMain(m *testing.M) {
	proc.Supervise()
	m.Run()
	for len(idle) > 0 {
		(<-idle).discard()
	}
}

type obj = map[string]string

// visitor is a session with a browser and a site. The site is also the client's
// proxy, so it stands in for every public host and sees all that would leave the machine.
type visitor struct {
	tool.Session
	*browser
	hook.Instance
	t       *testing.T
	site    *httptest.Server
	env     *tool.Env
	discard func()

	logins []Login
	values obj

	seen     sync.Mutex
	pages    map[string]any
	requests []string
	asked    []string
}

// visit serves pages by path, each HTML or a handler, to a browser that an earlier
// test may have left running.
func visit(t *testing.T, pages map[string]any) *visitor {
	t.Helper()
	needChromium(t)
	select {
	case v := <-idle:
		return v.lendTo(t, pages)
	default:
		return newVisitor(t).lendTo(t, pages)
	}
}

// visitAfresh is visit with a browser that has not been started.
func visitAfresh(t *testing.T, pages map[string]any) *visitor {
	t.Helper()
	needChromium(t)
	return newVisitor(t).lendTo(t, pages)
}

func needChromium(t *testing.T) {
	t.Helper()
	if _, err := findChromium("", &tool.Env{Environ: []string{"PATH=" + os.Getenv("PATH")}}); err != nil {
		t.Skip(err)
	}
	t.Parallel()
}

func newVisitor(t *testing.T) *visitor {
	dir, err := os.MkdirTemp("", "browser") //nolint:usetesting // it outlasts the test
	if err != nil {
		t.Fatal(err)
	}
	v := &visitor{}
	v.site = httptest.NewServer(http.HandlerFunc(v.serve))
	v.env = &tool.Env{Session: v, Environ: []string{"PATH=" + os.Getenv("PATH"), "HTTP_PROXY=" + v.site.URL, "HTTPS_PROXY=" + v.site.URL}}
	pool := proc.NewPool(dir)
	v.browser = newBrowser(Options{
		Profiles: filepath.Join(dir, "profiles"), Logins: func() []Login { return v.logins }, Path: func() string { return "" },
		Value: func(_ context.Context, f Field) (string, error) { return v.values[f.Env], nil },
	}, hook.Session{Processes: pool.For(proc.Owner{}), Report: func(d api.Diagnostic) { v.t.Log(d.Message) }})
	v.discard = func() {
		v.Close(hook.Ending)
		pool.Close()
		v.site.Close()
		_ = os.RemoveAll(dir)
	}
	return v
}

func (v *visitor) lendTo(t *testing.T, pages map[string]any) *visitor {
	v.seen.Lock()
	defer v.seen.Unlock()
	v.t, v.pages, v.requests, v.asked, v.Instance = t, pages, nil, nil, v.instance()
	t.Cleanup(func() {
		if t.Failed() || !v.forget() {
			v.discard()
			return
		}
		select {
		case idle <- v:
		default:
			v.discard()
		}
	})
	return v
}

// forget undoes what a test has done, and reports whether the browser can serve another.
func (v *visitor) forget() bool {
	ctx, cancel := context.WithTimeout(context.Background(), actionLimit)
	defer cancel()
	if t := v.tab.Load(); t == nil || t.navigate(ctx, "about:blank") != nil {
		return false
	}
	v.logins, v.values, v.secrets, v.nextRef = nil, nil, secrets{}, 1
	v.notes.take(v.secrets)
	v.problems.take(v.secrets, false)
	v.policy.mu.Lock()
	defer v.policy.mu.Unlock()
	clear(v.policy.allowed)
	v.policy.failure = nil
	return true
}

func (v *visitor) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/favicon.ico" {
		v.record(&v.requests, r.Method+" "+strings.TrimSuffix(r.Host, ":"+v.port())+r.URL.Path)
	}
	v.seen.Lock()
	page := v.pages[r.URL.Path]
	v.seen.Unlock()
	switch page := page.(type) {
	case string:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, "<!doctype html>"+strings.ReplaceAll(page, "PORT", v.port()))
	case func(http.ResponseWriter, *http.Request):
		page(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (v *visitor) port() string { return v.site.URL[strings.LastIndex(v.site.URL, ":")+1:] }

func (v *visitor) record(list *[]string, entry string) {
	v.seen.Lock()
	defer v.seen.Unlock()
	*list = append(*list, entry)
}

// want checks what has been recorded since the last check.
func (v *visitor) want(list *[]string, want ...string) {
	v.t.Helper()
	v.seen.Lock()
	defer v.seen.Unlock()
	if !slices.Equal(*list, want) {
		v.t.Errorf("got %q, want %q", *list, want)
	}
	*list = nil
}

func (v *visitor) Authorize(_ context.Context, e tool.Effects) error {
	v.record(&v.asked, fmt.Sprint(e.Hosts[0], " private=", e.Private))
	if e.Hosts[0] == "denied.test" {
		return errors.New("the user said no")
	}
	return nil
}

func prepare(i hook.Instance, env *tool.Env, name string, input any) (tool.Call, error) {
	tools := i.Tools(context.Background())
	encoded, _ := json.Marshal(input)
	return tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Spec.Name == "Browser"+name })].Prepare(env, encoded)
}

func (v *visitor) try(ctx context.Context, name string, input any) (tool.Result, error) {
	call, err := prepare(v.Instance, v.env, name, input)
	if err != nil {
		return tool.Result{}, err
	}
	return call.Run(ctx, io.Discard)
}

func (v *visitor) do(name string, input any) string {
	v.t.Helper()
	result, err := v.try(v.t.Context(), name, input)
	if err != nil {
		v.t.Fatalf("%s %v: %v\n%s", name, input, err, result.Text)
	}
	return result.Text
}

func (v *visitor) fails(name string, input any, with ...string) {
	v.t.Helper()
	result, err := v.try(v.t.Context(), name, input)
	if err == nil {
		v.t.Fatalf("%s %v did not fail:\n%s", name, input, result.Text)
	}
	has(v.t, err.Error(), with...)
}

// goTo takes a path of the site, or a whole address.
func (v *visitor) goTo(address string) string {
	v.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.site.URL + address
	}
	return v.do("Navigate", obj{"url": address})
}

func (v *visitor) press(selector string) string {
	v.t.Helper()
	return v.do("Click", obj{"selector": selector})
}

func (v *visitor) look() string { v.t.Helper(); return v.do("Snapshot", obj{}) }

// step returns what the login handler tells the model.
func (v *visitor) step() string {
	v.t.Helper()
	if !v.Hooks[0].Matches(hook.Event{}) {
		return ""
	}
	outcome, err := v.Hooks[0].Run(v.t.Context(), hook.Event{})
	if err != nil {
		v.t.Fatal(err)
	}
	return outcome.Context
}

func redirect(to string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusSeeOther) }
}

// selectorOf returns the selector that a snapshot gives for a name.
func selectorOf(t *testing.T, snapshot, name string) string {
	t.Helper()
	found := regexp.MustCompile(`([@#]\S+) "` + name + `"`).FindStringSubmatch(snapshot)
	if found == nil {
		t.Fatalf("no %q in:\n%s", name, snapshot)
	}
	return found[1]
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.2000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(strings.ToLower(text), strings.ToLower(part)) {
			t.Errorf("want no %q in:\n%.2000s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}
