package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func exampleScript(t *testing.T, name string) string {
	path, err := filepath.Abs("../../../examples/scripts/" + name)
	must(t, err)
	return path
}

func skipWithout(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not on PATH; .ci/run says how to install it", program)
	}
}

// program returns a command that runs in the repository and finds luc on its PATH.
func (w *world) program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	path := w.Env[slices.IndexFunc(w.Env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })]
	cmd.Dir, cmd.Env = w.Repo, w.With(strings.Replace(path, "=", "="+filepath.Dir(binary)+":", 1)).Env
	return cmd
}

func (w *world) script(code int, script string) {
	w.t.Helper()
	w.exits(code, rig.Start(w.program("bash", "-ec", script)))
}

func (w *world) commitNotes() {
	w.t.Helper()
	w.put("notes.md", "rough notes\n")
	w.script(0, "git add . && git -c user.name=test -c user.email=test@example.com commit -qm notes")
}

func TestExampleClients(t *testing.T) {
	t.Parallel()
	for file, runtime := range map[string]string{"client.py": "python3", "client.mts": "node"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			skipWithout(t, runtime)
			if runtime == "node" && exec.Command("node", "-e", "process.exit(+!process.features.typescript)").Run() != nil {
				t.Skip("this node does not run TypeScript; 22.18 does")
			}
			first, release := held("Looking é\u2028\x1b[2J")
			first.Calls = []scripted.Call{bash("touch allowed")}
			ask := scripted.Tool("AskUserQuestion", obj{"questions": []obj{{"question": "Which?"}}})
			w := newWorld(t, first, calls(write("denied", "new text\n")), calls(ask), say("All done."))
			client := func(prompt string) *exec.Cmd { return w.program(runtime, exampleScript(t, file), prompt) }

			out, err := os.Create(w.path("../out"))
			must(t, err)
			defer out.Close()
			cmd := client("go")
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("y\nn\n"), out, out
			must(t, cmd.Start())
			defer func() { _ = cmd.Process.Kill() }()
			eventually(t, "the streamed text", func() bool { return strings.Contains(w.file("../out"), "Looking é") })
			release()
			w.exits(0, func() rig.Result {
				_ = cmd.Wait()
				return rig.Result{Stdout: w.file("../out"), Code: cmd.ProcessState.ExitCode()}
			})
			has(t, w.file("../out"), "touch allowed", "+new text", "All done.\n")
			lacks(t, w.file("../out"), "\x1b")
			equal(t, "times shown", strings.Count(w.file("../out"), "Looking")+strings.Count(w.file("../out"), "All done."), 2)
			same(t, "files", []string{w.file("allowed"), w.file("denied")}, "", "(none)")

			has(t, w.exits(0, rig.Start(client("/help"))).Stdout, "/compact")
			has(t, w.exits(1, rig.Start(client("more"))).Stderr, "past the end of the script")
			has(t, w.exits(1, rig.Start(client(""))).Stderr, "prompt")
		})
	}
}

func TestExampleOneLiner(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("No defects."))
	w.commitNotes()
	w.put("notes.md", "the notes\n")
	equal(t, "output", w.exits(0, rig.Start(w.program(exampleScript(t, "review.sh")))).Stdout, "No defects.\n")
	has(t, said(w.request(1)), "Review this diff", "-rough notes\n+the notes")
}

func TestExampleManifestsPassTheirCheckers(t *testing.T) {
	t.Parallel()
	for file, checker := range map[string][]string{
		"github-triage.yml": {"actionlint"},
		"github-matrix.yml": {"actionlint"},
		"kubernetes.yaml":   {"kubernetes-validate", "--strict", "--quiet"},
		"luc.service":       {"systemd-analyze", "--user", "verify"},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			skipWithout(t, checker[0])
			w := newWorld(t)
			w.goInstall()
			result := w.exits(0, rig.Start(w.with("XDG_RUNTIME_DIR="+w.Dir).program(checker[0], append(checker[1:], exampleScript(t, file))...)))
			lacks(t, result.Stdout+result.Stderr, file) // as a warning would name it
		})
	}
}

func (w *world) goInstall() {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Join(w.Home, "go/bin"), 0o755))
	must(w.t, os.Symlink(binary, filepath.Join(w.Home, "go/bin/luc")))
}

// workflowStep runs a workflow's step "Run luc" with these values for its expressions.
func (w *world) workflowStep(code int, file string, values map[string]string) {
	w.t.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Name, Run string
				Env       map[string]string
			}
		}
	}
	must(w.t, yaml.Unmarshal([]byte(w.file(exampleScript(w.t, file))), &workflow))
	values["secrets.ANTHROPIC_API_KEY"] = scripted.Key
	runner := w.with("ANTHROPIC_API_KEY", "RUNNER_TEMP="+w.Dir, "GITHUB_STEP_SUMMARY="+w.path("../summary"))
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if lacks(w.t, step.Run, "${{"); step.Name == "Run luc" {
				for name, expression := range step.Env {
					runner = runner.with(name + "=" + values[strings.Trim(expression, "${} ")])
				}
				runner.script(code, step.Run)
			}
		}
	}
}

func TestExampleTriageTakesAnIssueAsText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch changed")), say("It is the parser."))
	title, body := "/help", "\"; touch injected; $(touch injected) %s\nsecond line"
	w.workflowStep(0, "github-triage.yml", map[string]string{"github.event.issue.title": title, "github.event.issue.body": body})
	has(t, said(w.request(1)), "Find the code", title+"\n\n"+body)
	equal(t, "summary", w.file("../summary"), "It is the parser.\n")
	same(t, "files", []string{w.file("changed"), w.file("injected")}, "(none)", "(none)")
}

func TestExampleMatrixKeepsTheWorkOfAFailedTask(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(read("notes.md"), edit("notes.md", "rough", "the")))
	w.commitNotes()
	w.workflowStep(1, "github-matrix.yml", map[string]string{"matrix.task": "/help with the typos"})
	has(t, w.file("../out/changes.patch"), "+the notes")
	id := strings.TrimSpace(w.luc(0, "sessions", "import", w.path("../out/session.jsonl")).Stdout)
	has(t, w.stored(id, "message.user")[0].Get("data.text").Str, "/help with the typos")
}

func TestExampleDeploymentRunsAWorker(t *testing.T) {
	f := newFleet(t)
	var deployment struct {
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Command []string
						Env     []struct{ Name, Value string }
					}
				}
			}
		}
	}
	documents := yaml.NewDecoder(strings.NewReader(f.file(exampleScript(t, "kubernetes.yaml"))))
	must(t, documents.Decode(new(any)))
	must(t, documents.Decode(&deployment))
	container := deployment.Spec.Template.Spec.Containers[0]

	// The pod has only those of these variables that the manifest names.
	pod := newMachine(t, 1)
	values := map[string]string{
		"HOME": pod.Home, "TEMPORAL_ADDRESS": f.address, "TEMPORAL_NAMESPACE": "agents", "ANTHROPIC_API_KEY": scripted.Key,
	}
	shell := pod.with("HOME", "ANTHROPIC_API_KEY")
	for _, variable := range container.Env {
		shell = shell.with(variable.Name + "=" + values[variable.Name])
	}
	if !slices.Contains(shell.Env, "TEMPORAL_ADDRESS="+f.address) {
		t.Fatal("the worker would not go to this test's server")
	}
	worker := shell.background(shell.program("env", container.Command...))
	f.batchFile(obj{"id": "task", "prompt": "task", "repo": "repo"})
	f.exits(0, f.submit().wait)
	equal(t, "the work", f.afterPatch("task", "cat made"), "task\n")
	f.end(worker, syscall.SIGTERM, 0)
}

func TestExampleUnitTakesOverTheDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.goInstall()
	command := func(key string) *exec.Cmd {
		_, rest, _ := strings.Cut(w.file(exampleScript(t, "luc.service")), "\n"+key+"=")
		line, _, _ := strings.Cut(rest, "\n")
		words := strings.Fields(strings.ReplaceAll(line, "%h", w.Home))
		return w.program(words[0], words[1:]...)
	}
	w.luc(0, "sessions", "list")
	w.exits(0, rig.Start(command("ExecStartPre")))
	service := command("ExecStart")
	wait := rig.Start(service)
	eventually(t, "the unit's daemon", func() bool { return w.json("daemon", "status").Get("pid").Int() == int64(service.Process.Pid) })
	must(t, service.Process.Signal(syscall.SIGTERM))
	w.exits(0, wait)
}
