package permission

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
)

func TestBroaderRulesAllowTheirCommand(t *testing.T) {
	m := newMachine(t)
	for command, want := range map[string]string{
		"go test ./... -run X 2>&1 | tail":            "Bash(go test:*)",
		"cd src && timeout 60 go vet $PKG; go vet .":  "Bash(go vet:*)",
		"git add -A && git commit -m 'Drop a flag'":   "Bash(git add:*) Bash(git commit:*)",
		"npm run test:unit -- --watch=false":          "Bash(npm run test:unit:*)",
		"cargo build --release":                       "Bash(cargo build:*)",
		"pytest -x; python3 -m pytest tests":          "Bash(pytest:*) Bash(python3 -m pytest:*)",
		"make -j4 all >/dev/null":                     "Bash(make:*)",
		"./gradlew test && ./node_modules/.bin/tsc":   "Bash(./gradlew test:*) Bash(./node_modules/.bin/tsc:*)",
		"bash -c 'go mod tidy' && .venv/bin/ruff a.b": "Bash(go mod tidy:*) Bash(.venv/bin/ruff:*)",
	} {
		request := m.request(api.ModeDefault, command)
		rules := BroaderRules(request.Effects.Script)
		if strings.Join(rules, " ") != want {
			t.Errorf("%s: got %q, want %s", command, rules, want)
			continue
		}
		policy := NewPolicy(m.Places, Limits{}, m.rules(t, "allow "+strings.Join(rules, " ;; allow ")))
		if verdict := policy.Decide(request); verdict.Action != api.ActionAllow {
			t.Errorf("%s is not allowed by %q: %s", command, rules, verdict.Reason)
		}
	}
}

func TestSomeCommandsGetNoBroaderRule(t *testing.T) {
	m := newMachine(t)
	for _, command := range []string{
		"python x.py", "python -m pip install x", "python -m", "node x.js", "bash x.sh", "sudo make", "npx jest", "go run .",
		"uv run pytest", "docker run x", "ssh host make", "awk -f x", "sed -i s/a/b/ main.go", "find . -delete", "ls | xargs rm",
		"env rm x", "cargo run", "rm x", "mv a b", "dd of=x", "chmod +x a", "kill 1", "curl x", "git push", "git reset", "git clean -f",
		"git checkout x", "kubectl delete x", "terraform apply", "npm publish", "npm install x", "npm run deploy:prod", "make -j2 release",
		"mvn test deploy", "unknown-program", "./make", "/tmp/pytest", "go", "go $(cat x)", "npm run", "npm run --silent build",
		"npm run '*'", "npm run 'a b'", "git -c core.editor=x commit", "PATH=. go test", "go test && rm x", "go test >out",
		"go test | sort -o out", "go test; $CMD", "ls",
	} {
		if rules := BroaderRules(m.request(api.ModeDefault, command).Effects.Script); rules != nil {
			t.Errorf("%s gets %q", command, rules)
		}
	}
	if BroaderRules(nil) != nil {
		t.Error("a call without a script gets a rule")
	}
}
