package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// fleetBinary builds luc-fleet beside luc, for the few scenarios that need it.
var fleetBinary = sync.OnceValues(func() (string, error) { return rig.BuildProgram("luc-fleet", filepath.Dir(binary), raceEnabled) })

// fleet is a real Temporal server, and the machine from which batches are submitted to it. That machine has no key.
type fleet struct {
	*world
	address string
}

func newFleet(t *testing.T) fleet {
	skipWithout(t, "temporal")
	t.Parallel()
	_, err := fleetBinary()
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	f := fleet{newWorld(t).project().keyless(), listener.Addr().String()}
	must(t, listener.Close())
	_, port, _ := net.SplitHostPort(f.address)
	f.background(f.with("TEMPORAL_VERSION_CHECK_DISABLED=1").program("temporal", "server", "start-dev", "--headless",
		"--ip", "127.0.0.1", "--port", port, "--namespace", "agents", "--dynamic-config-value", "frontend.enableServerVersionCheck=false"))
	eventually(t, "Temporal", func() bool {
		connection, err := net.Dial("tcp", f.address)
		return err == nil && connection.Close() == nil && rig.Start(f.temporal("workflow", "count"))().Code == 0
	})
	return f
}

func (f fleet) temporal(args ...string) *exec.Cmd {
	return f.program("temporal", append(args, "--address", f.address, "--namespace", "agents")...)
}

// process is a program that runs beside a scenario, at most until its end.
type process struct {
	*os.Process
	wait func() rig.Result
}

func (w *world) background(cmd *exec.Cmd) process {
	wait := sync.OnceValue(rig.Start(cmd))
	w.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		if result := wait(); w.t.Failed() {
			w.t.Logf("%.2s: %v", cmd.Args, result)
		}
	})
	return process{cmd.Process, wait}
}

// start runs luc-fleet on a machine.
func (f fleet) start(machine *world, args ...string) process {
	path, _ := fleetBinary()
	return machine.background(machine.program(path, append([]string{"--address", f.address, "--namespace", "agents"}, args...)...))
}

func (f fleet) submit(flags ...string) process {
	return f.start(f.world, batchArgs("run", flags...)...)
}

func (f fleet) end(p process, signal os.Signal, code int) rig.Result {
	f.t.Helper()
	must(f.t, p.Signal(signal))
	return f.exits(code, p.wait)
}

// machine is a worker's. Its model has each task add its prompt to a file. From some task on, it holds the last reply back.
type machine struct {
	*world
	// holding gets the prompts of the tasks that are held.
	holding chan string
	release func()
}

func newMachine(t *testing.T, unheld int64) machine {
	last, release := held("done")
	m := machine{holding: make(chan string, 1000), release: release}
	var ends atomic.Int64
	m.world = scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		switch {
		case !slices.ContainsFunc(c.Messages, func(m scripted.Message) bool { return m.Role == "tool" }):
			return calls(bash("echo " + firstPrompt(c) + " >>made; env | grep TEMPORAL_ >>made"))
		case ends.Add(1) <= unheld:
			return say("done")
		}
		m.holding <- firstPrompt(c)
		return last
	})
	return m
}

func (m machine) running() int64 {
	return m.json("sessions", "list", "--all", "--status", "running").Get("#").Int()
}

func (m machine) wantNoLeftovers() {
	m.t.Helper()
	equal(m.t, "clones and worktrees", m.sh("find "+m.Home+" -path '*/worktrees/*' -o -path '*/clones/*/*'"), "")
}

func TestAFleetGivesEachTaskOneResultWhateverIsKilled(t *testing.T) {
	f := newFleet(t)
	var tasks []obj
	for n := range 100 {
		id := fmt.Sprint("task-", n)
		tasks = append(tasks, obj{"id": id, "prompt": id, []string{"dir", "repo"}[n%2]: "repo"})
	}
	f.batchFile(tasks...)
	before := f.treeState()
	machines := []machine{newMachine(t, 5), newMachine(t, 5), newMachine(t, 5)}
	var workers []process
	for _, m := range machines {
		workers = append(workers, f.start(m.world, "worker", "--parallel", "2"))
	}
	submitter := f.submit("--worker-timeout", "10s")
	var heldTasks []string
	for _, m := range machines {
		heldTasks = append(heldTasks, receive(t, m.holding, "a task on each machine"))
	}

	f.end(submitter, syscall.SIGKILL, -1)
	f.end(workers[0], syscall.SIGKILL, -1)
	machines[1].kill()
	has(t, f.exits(2, f.submit("--retry").wait).Stderr, "still working", "temporal workflow cancel")
	has(t, f.batch(2).Stderr, "a fleet may still be working")
	submitter = f.submit("--worker-timeout", "10s")
	machines[1].release()
	machines[2].release()
	eventually(t, "the dead worker's turns to stop", func() bool { return machines[0].running() == 0 })
	for _, task := range tasks { // so that patience is with each task, and not with all together
		eventually(t, "a result", func() bool { return f.resultOf(task["id"].(string)).Exists() })
	}
	ended := f.exits(0, submitter.wait)
	has(t, ended.Stdout, "100 completed", "(restarted)")

	equal(t, "files", f.sh("ls ../out | wc -l | tr -d ' '; ls ../out/*/* | wc -l | tr -d ' '"), "100\n300\n")
	for _, task := range tasks {
		id := task["id"].(string)
		has(t, f.patchOf(id), "@@ -0,0 +1 @@\n+"+id+"\n")
		has(t, f.file("../out/"+id+"/session.jsonl"), f.resultOf(id).Get("session_id").Str)
	}
	equal(t, "the dead worker's task was restarted", f.resultOf(heldTasks[0]).Get("task.restarts").Int() > 0, true)
	has(t, f.file("../out/"+heldTasks[1]+"/session.jsonl"), `"reason":"crash"`)
	equal(t, "the checkout", f.treeState()+f.leftovers(), before)
	equal(t, "another run", f.exits(0, f.submit().wait).Stdout, ended.Stdout)
	equal(t, "luc batch on the same folder", f.batch(0).Stdout, ended.Stdout)

	workflows := gjson.Parse(f.exits(0, rig.Start(f.temporal("workflow", "list", "--output", "json"))).Stdout).Array()
	equal(t, "workflows", len(workflows), 1)
	history := f.exits(0, rig.Start(f.temporal("workflow", "show", "--detailed", "-w", workflows[0].Get("execution.workflowId").Str))).Stdout
	has(t, history, filepath.Join(f.Dir, "out"))
	lacks(t, history, scripted.Key, "task-7")
	wantNowhere(t, scripted.Key, f.path("../out"))

	f.start(machines[0].world, "worker")
	eventually(t, "the dead worker's clones to go", func() bool {
		clones, _ := filepath.Glob(machines[0].Home + "/clones/*/*")
		return len(clones) == 0
	})
	machines[0].wantNoLeftovers()
	for i, m := range machines[1:] {
		f.end(workers[i+1], syscall.SIGTERM, 0)
		m.wantNoLeftovers()
	}
}

func TestAFleetStopsAndGoesOn(t *testing.T) {
	f := newFleet(t)
	f.batchFile(inRepo("one", "two", "three")...)
	m := newMachine(t, 1)
	m.configure(tenCentsAReply)
	worker := f.start(m.world, "worker")
	flags := []string{"--parallel", "1", "--worker-timeout", "12s", "--json"}

	overBudget := f.exits(3, f.submit(append(flags, "--max-total-cost", "0.25")...).wait)
	equal(t, "states", statesIn(overBudget.Stdout), "completed unfinished unfinished")
	equal(t, "running", m.running(), 0)
	requests := m.requestCount()
	equal(t, "the same budget again", f.exits(3, f.submit(append(flags, "--max-total-cost", "0.25")...).wait).Stdout, overBudget.Stdout)
	equal(t, "requests", m.requestCount(), requests)

	submitter := f.submit(flags...)
	m.rawRequest(requests + 2)
	equal(t, "after Ctrl+C", statesIn(f.end(submitter, os.Interrupt, 130).Stdout), "completed unfinished unfinished")
	eventually(t, "the turn to stop", func() bool { return m.running() == 0 })

	submitter = f.submit(flags...)
	m.rawRequest(requests + 4)
	has(t, f.end(submitter, syscall.SIGTERM, 130).Stderr, "the batch goes on")
	f.end(worker, syscall.SIGTERM, 0)
	m.wantNoLeftovers()
	m.release()
	f.start(m.world, "worker")
	equal(t, "in the end", statesIn(f.exits(0, f.submit(flags...).wait).Stdout), "completed completed completed")
	equal(t, "restarts", f.resultOf("two").Get("task.restarts").Int() > 0, true)
	equal(t, "the work", f.afterPatch("two", "cat made"), "two\n")
}

// secure puts a proxy before the server that wants TLS, a client's certificate and an API key.
// It returns the flags that satisfy the first two.
func (f fleet) secure(apiKey string) (flags []string) {
	var plainHTTP2 http.Protocols
	plainHTTP2.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: f.address})
	proxy.Transport = &http.Transport{Protocols: &plainHTTP2}
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // workers hang up on their polls
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set("Grpc-Status", "16")
			w.Header().Set("Grpc-Message", "wrong API key")
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	f.t.Cleanup(server.Close)

	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(f.t, err)
	f.put("../key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	f.put("../cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return []string{
		"--address", server.Listener.Addr().String(), "--queue", "secure", "--tls-server-name", "example.com",
		"--tls-ca-path", f.path("../cert.pem"), "--tls-cert-path", f.path("../cert.pem"), "--tls-key-path", f.path("../key.pem"),
	}
}

func TestAFleetUsesTLSAndAnAPIKeyAndKeepsSecretsToItself(t *testing.T) {
	f := newFleet(t)
	flags := f.secure("planted-api-key")
	host := f.gitServer("planted-password")
	f.batchFile(obj{"id": "private", "prompt": "private", "repo": "http://me:planted-password@" + host + "/repo"})
	has(t, f.exits(1, f.submit(append(flags, "--api-key", "other")...).wait).Stderr, "wrong API key")
	has(t, f.exits(1, f.submit(append(flags, "--tls-server-name", "other.test")...).wait).Stderr, "certificate")
	has(t, f.exits(2, f.submit(append(flags, "--tls-key-path", "missing")...).wait).Stderr, "missing")

	m := newMachine(t, 1)
	m.sh(`git config --global credential.helper '!printf "username=worker\npassword=planted-password\n"; true'`)
	worker := f.start(m.with("TEMPORAL_API_KEY=planted-api-key"), append([]string{"worker"}, flags...)...)
	ended := f.exits(0, f.submit(append(flags, "--api-key", "planted-api-key")...).wait)
	has(t, ended.Stderr, "is not sent to the workers")
	equal(t, "the work, and what it saw of Temporal", f.afterPatch("private", "cat made"), "private\n")

	_, id, _ := strings.Cut(ended.Stderr, "the workflow is ")
	history := f.exits(0, rig.Start(f.temporal("workflow", "show", "--detailed", "-w", strings.Fields(id)[0]))).Stdout
	has(t, history, filepath.Join(f.Dir, "out"))
	lacks(t, history+ended.Stdout+ended.Stderr+f.end(worker, syscall.SIGTERM, 0).Stderr, "planted", scripted.Key)
	wantNowhere(t, "planted", f.path("../out"), filepath.Join(m.Home, "state"))
}
