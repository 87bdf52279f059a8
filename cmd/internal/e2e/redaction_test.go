package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// wantNowhere fails if a text is in a request to the model, the state folder or the export of "s".
func (w *world) wantNowhere(secrets ...string) {
	w.t.Helper()
	for n := 1; n <= w.requestCount(); n++ {
		lacks(w.t, string(w.rawRequest(n).Body), secrets...)
	}
	lacks(w.t, w.luc(0, "sessions", "export", "s").Stdout, secrets...)
	must(w.t, filepath.WalkDir(filepath.Join(w.Home, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil // the socket, or what has just gone
		}
		content, _ := os.ReadFile(path)
		for _, secret := range secrets {
			if strings.Contains(string(content), secret) {
				w.t.Errorf("%s holds %s", path, secret)
			}
		}
		return nil
	}))
}

func TestVariablesNamedLikeSecretsAreRedactedAndStillUsable(t *testing.T) {
	t.Parallel()
	const token, password, remote = "ghp_fake0123456789abcdef", "fakePw42", "glpat-fake0123456789"
	w := newWorld(t,
		calls(bash("env"), bash("set"), bash("echo $GITHUB_TOKEN"), bash("git remote -v"), bash(`printf %s "$GITHUB_TOKEN" >copy`), bash("echo "+token+" >typed")),
		say("the token is "+token))
	w = w.with("GITHUB_TOKEN="+token, "DATABASE_URL=postgres://app:"+password+"@db/app", "PORT=3000", "NODE_ENV=development", "SESSION_SECRET=development")
	w.put(".git/config", w.file(".git/config")+"[remote \"origin\"]\n\turl = https://me:"+remote+"@git.example/a.git\n")
	equal(t, "stdout", w.auto("use "+token).Stdout, "the token is [redacted]\n")
	results := w.texts(2, "tool")
	has(t, results[0], "GITHUB_TOKEN=[redacted]", "PORT=3000", "NODE_ENV=development", "postgres://app:[redacted]@db/app")
	has(t, results[3], "https://me:[redacted]@git.example/a.git")
	equal(t, "what a command got", w.file("copy"), token)
	equal(t, "what the model typed", w.file("typed"), token+"\n")
	has(t, w.luc(2, "-p", "-r", "s", "/shell echo "+token).Stderr, "name its variable")
	has(t, w.luc(2, "-p", "-r", "s", "--verify", "echo "+token, "go").Stderr, "name its variable")
	w.wantNowhere(token, password, remote)
}

func TestWhatAPersonAnswersIsRedacted(t *testing.T) {
	t.Parallel()
	const key, theirs = "sk-fake-0123456789", "fake-token-of-the-answerer-1"
	question := scripted.Tool("AskUserQuestion", obj{"questions": []obj{{"question": "Which key?"}}})
	w := newWorld(t, calls(question), calls(bash("touch a")), say("done")).with("ANTHROPIC_API_KEY=" + key)
	p := w.client("c").open("default")
	turn := p.start("go")
	other := w.keyless().with("OTHER_TOKEN=" + theirs)
	other.luc(0, "answer", p.event("question.asked").Get("data.question_id").Str, key)
	other.luc(0, "deny", p.event("approval.requested").Get("data.approval_id").Str, "--reason", key+" or "+theirs)
	p.wait(turn)
	other.luc(0, "sessions", "rename", "s", theirs)
	other.luc(0, "sessions", "rename", "[redacted]", "s")
	has(t, w.texts(3, "tool")[1], "[redacted] or [redacted]")
	w.wantNowhere(key, theirs)
}

func TestAChangeToAGuardedFileShowsNoneOfItsContent(t *testing.T) {
	t.Parallel()
	const secret = "fake-content-of-the-file"
	w := newWorld(t, calls(write(".env", "A=1\n"), edit(".env", "B=1", "B=2"), edit(".env", "missing", "x")), say("done"))
	w.put(".env", "KEY="+secret+"\nB=1\n")
	lacks(t, w.luc(4, "-p", "-n", "s", "--permission-mode", "accept-edits", "--output-format", "events", "go").Stdout, secret)
	same(t, "results, which tell nothing of what matches", field(w.stored("s", "tool.finished"), "data.status"), "denied", "denied", "denied")
	w.wantNowhere(secret)
}

func TestTheCopyForARewindHoldsNoSecretInTheClear(t *testing.T) {
	t.Parallel()
	const token = "ghp_fake0123456789abcdef"
	w := newWorld(t, calls(edit("c.yml", "a: 1", "a: 2")), say("done")).with("GITHUB_TOKEN=" + token)
	w.put("c.yml", "token: "+token+"\na: 1\n")
	w.auto("go")
	equal(t, "edited", w.file("c.yml"), "token: "+token+"\na: 2\n")
	w.luc(0, "sessions", "rewind", "s", "1", "--files")
	equal(t, "restored", w.file("c.yml"), "token: "+token+"\na: 1\n")
	w.wantNowhere(token)
}

func TestAnAttachmentPassesTheRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	w.configure("permission: {deny: ['Read(private/**)']}\n")
	must(t, os.Symlink("private/shot.png", w.path("link.png")))
	p := w.client("c").open("auto")
	for _, name := range []string{"private/shot.png", "link.png", ".env"} {
		has(t, p.fails(-32602, "turn/start", on(obj{"prompt": "look", "attachments": []obj{{"path": w.path(name)}}})), "not attached", "rule")
	}
	p.wait(p.call("turn/start", on(obj{"prompt": "look", "attachments": []obj{{"path": "/elsewhere/notes.txt"}}})).Get("turn_id").Str)
	equal(t, "requests", w.requestCount(), 1)
}
