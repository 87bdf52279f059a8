package e2e

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestASlowCommandBecomesAJob(t *testing.T) {
	t.Parallel()
	look := func(block bool) scripted.Call {
		return scripted.Tool("TaskOutput", obj{"task_id": "job-1", "block": block})
	}
	w := newWorld(t, calls(bash("read a <gate; echo one; echo >back; read b <gate; echo two; exit 4")),
		calls(scripted.Tool("Bash", obj{"command": "echo >gate; read c <back", "timeout": 600_000})),
		calls(look(false)), calls(scripted.Tool("Bash", obj{"command": "echo >gate", "timeout": 9e9}), look(true)), say("done"), say("done"))
	w.sh("mkfifo gate back")
	w.configure("limits: {command_wait: 50ms}")
	w.auto("build")
	results := w.texts(5, "tool")
	has(t, results[0], "still running after 50ms. It goes on as job-1", "stopped when you end your turn")
	equal(t, "times that one was shown", strings.Count(results[2]+results[4], "one\n"), 1)
	has(t, results[4], "two\n[Exit code 4]\njob-1 [failed]")
}

func TestVerifyNeverPassesAsAJob(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("done"))
	w.configure("limits: {command_wait: 1ms}\nmax_verify_attempts: 1")
	has(t, w.luc(1, "-p", "--verify", "sleep 0.3; exit 1", "go").Stderr, "--verify has failed")
}

// server is tree, but goes on running. awaitServer returns once it is up.
const server, awaitServer = tree + "; touch up; wait", "until [ -e up ]; do sleep 0.01; done"

func TestTheModelKnowsWhatEndsWithTheRun(t *testing.T) {
	t.Parallel()
	start := scripted.Tool("Bash", obj{"command": server, "run_in_background": true})
	w := newWorld(t, calls(start, bash(awaitServer+"; sleep 600 &")), say("It is running."), say("It was stopped."))
	life := w.lifeline()
	result := w.auto("serve")
	life.waitGone()
	has(t, w.request(1).System, "every process that you started is stopped")
	has(t, w.texts(2, "tool")[0], "It is stopped when you end your turn")
	has(t, w.texts(2, "tool")[1], "What this command left running is stopped")
	has(t, w.texts(3, "user")[1], "these jobs are stopped: job-1", "keep_running")
	equal(t, "answer", result.Stdout, "It was stopped.\n")
	has(t, result.Stderr, "Stopped at the end of the run: job-1")
}

func TestAKeptJobOutlivesTheRun(t *testing.T) {
	t.Parallel()
	for name, replies := range map[string][]reply{
		"from the start": {calls(scripted.Tool("Bash", obj{"command": server, "run_in_background": true, "keep_running": true})), say("up")},
		"a daemon": {
			calls(scripted.Tool("Bash", obj{"command": tree, "keep_running": true})),
			calls(scripted.Tool("TaskOutput", obj{"task_id": "job-1", "block": true})), say("up"),
		},
		"when warned": {
			calls(scripted.Tool("Bash", obj{"command": server, "run_in_background": true})), say("up"),
			calls(scripted.Tool("TaskUpdate", obj{"task_id": "job-1", "keep_running": true})), say("up"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, replies...)
			life := w.lifeline()
			result := w.auto("serve")
			life.waitUp()
			life.wantAlive()
			lacks(t, result.Stderr, "Stopped")
			asked := w.requestCount()
			w.luc(0, "sessions", "close", "s")
			life.waitGone()
			equal(t, "requests after the run", w.requestCount(), asked)
		})
	}
}

func TestAKeptJobEndsWithAFailedRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("Bash", obj{"command": server, "keep_running": true}), bash(awaitServer)),
		reply{Status: 401})
	life := w.lifeline()
	has(t, w.luc(1, "-p", "--permission-mode", "auto", "serve").Stderr, "Stopped at the end of the run: job-1")
	life.waitGone()
}

func TestAServersPrintsAreNotHeldBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("Bash", obj{"command": python(t) + ` -c 'import time; print("listening"); time.sleep(600)'`,
		"run_in_background": true})), say("up"))
	w.luc(0, "-p", "--detach", "-n", "s", "--permission-mode", "auto", "serve")
	eventually(t, "its output", func() bool { return strings.Contains(w.Run("tasks", "output", "s", "job-1").Stdout, "listening") })
}

func TestACommandWaitsForTheServerOfItsReply(t *testing.T) {
	t.Parallel()
	start := scripted.Tool("Bash", obj{"command": "sleep 0.2; touch listening; echo up; sleep 600", "keep_running": true})
	w := newWorld(t, calls(start, bash("ls listening")), say("up"))
	w.auto("serve")
	equal(t, "result", w.texts(2, "tool")[1], "listening\n")
}
