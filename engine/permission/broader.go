package permission

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// everydayPrograms build, test, check or format a project, whatever their arguments.
const everydayPrograms = "make gmake ninja ctest mkdir touch gofmt goimports gofumpt staticcheck govulncheck rustfmt " +
	"pytest mypy pyright ruff black isort flake8 pylint tsc eslint prettier jest vitest mocha stylelint " +
	"rspec rubocop phpunit phpstan shellcheck shfmt clang-format clang-tidy swiftlint ktlint stylua luacheck"

// everydayCommands lists, for each program, the first arguments that make such a command. A last
// word of * stands for the name of one of the project's scripts. An interpreter or a launcher is
// here only with words that fix what it runs, and no command is here that destroys or publishes.
var everydayCommands = sync.OnceValue(func() map[string]string {
	const (
		python = "-m pytest, -m unittest, -m mypy, -m ruff, -m black, -m isort, -m flake8, -m pylint, manage.py test"
		node   = "test, build, lint, typecheck, run *"
		gradle = "test, build, check, assemble"
		maven  = "test, compile, verify, package, clean test, clean compile, clean verify, clean package"
	)
	return map[string]string{
		"git":           "add, commit, merge, cherry-pick, revert",
		"gh":            "pr view, pr list, pr diff, pr checks, pr status, issue view, issue list, run view, run list",
		"go":            "test, build, vet, fmt, list, doc, generate, mod tidy, mod download, mod verify",
		"golangci-lint": "run, fmt",
		"cargo":         "build, test, check, clippy, fmt, doc, bench, tree, nextest run",
		"python":        python,
		"python3":       python,
		"uv":            "sync, lock",
		"poetry":        "install, lock, check",
		"npm":           "test, ci, ls, run *",
		"pnpm":          node,
		"yarn":          node,
		"bun":           "test",
		"deno":          "test, check, lint, fmt",
		"biome":         "check, lint, format",
		"gradle":        gradle,
		"gradlew":       gradle,
		"mvn":           maven,
		"mvnw":          maven,
		"dotnet":        "build, test, format, restore",
		"swift":         "build, test",
		"zig":           "build, test, fmt",
		"mix":           "test, compile, format",
		"dart":          "test, analyze, format",
		"flutter":       "test, analyze",
		"cabal":         "build, test",
		"stack":         "build, test",
		"bazel":         "build, test, query",
		"cmake":         "--build",
		"meson":         "compile, test",
		"just":          "*",
		"rake":          "*",
		"terraform":     "fmt, validate",
	}
})

const (
	// programFolders are where a project keeps its own copies of those programs.
	programFolders = "node_modules/.bin/ .venv/bin/ venv/bin/ vendor/bin/"
	// taskRunners take the names of a project's tasks, of which those with riskyTasks in them get no rule.
	taskRunners = "make gmake ninja just rake npm pnpm yarn gradle gradlew mvn mvnw"
	riskyTasks  = "deploy publish release push upload destroy delete drop reset purge prune migrate"
)

// BroaderRules returns prefix rules, such as Bash(go test:*), that allow a script and its like:
// one for each command in it that needs a rule. It returns nil if some part has no sensible one.
func BroaderRules(script *tool.Script) []string {
	if script == nil || len(script.Unknown) > 0 || script.Reveals != "" {
		return nil
	}
	if slices.ContainsFunc(script.Redirections, func(a tool.Access) bool { return a.Use == tool.Write }) {
		return nil // no rule about a command allows that
	}
	var rules []string
	for _, call := range script.Invocations {
		if call.Altered {
			return nil
		}
		writes := slices.ContainsFunc(call.Paths, func(a tool.Access) bool { return a.Use == tool.Write })
		if (call.ReadOnly || call.Wrapper) && !writes {
			continue
		}
		prefix := everydayPrefix(call.Words[:call.Known])
		if prefix == nil {
			return nil
		}
		rule := bash + "(" + strings.Join(prefix, " ") + ":*)"
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// everydayPrefix returns the first words that make a command an everyday one, or nil.
func everydayPrefix(words []string) []string {
	folder, program := path.Split(words[0])
	isProjectCopy := hasWord(programFolders, strings.TrimPrefix(folder, "./")) || folder == "./" && hasWord("gradlew mvnw", program)
	if folder != "" && !isProjectCopy {
		return nil
	}
	if hasWord(taskRunners, program) && slices.ContainsFunc(words[1:], isRiskyTask) {
		return nil
	}
	if hasWord(everydayPrograms, program) {
		return words[:1]
	}
	fits := func(pattern, word string) bool {
		return pattern == "*" && isTaskName(word) || pattern != "*" && pattern == word
	}
	for command := range strings.SplitSeq(everydayCommands()[program], ",") {
		pattern := strings.Fields(command)
		if len(pattern) > 0 && len(pattern) < len(words) && slices.EqualFunc(pattern, words[1:1+len(pattern)], fits) {
			return words[:1+len(pattern)]
		}
	}
	return nil
}

func isRiskyTask(word string) bool {
	word = strings.ToLower(word)
	inWord := func(risky string) bool { return strings.Contains(word, risky) }
	return isTaskName(word) && slices.ContainsFunc(strings.Fields(riskyTasks), inWord)
}

// isTaskName accepts a name that is no option or path, and that means only itself in a rule.
func isTaskName(word string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789-_:"
	return word != "" && word[0] != '-' && strings.Trim(strings.ToLower(word), plain) == ""
}

func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// Broader returns those of a call's BroaderRules that it lacks, if it would run unasked under them.
func (p *Policy) Broader(r Request) []string {
	if r.Effects.Script == nil || r.Effects.Typed {
		return nil
	}
	allows := func(texts []string) bool {
		rules, err := ParseAll(api.ActionAllow, texts, "")
		again := &decision{Policy: p.With(rules), Request: r}
		return err == nil && stronger(again.restrict(), again.grant()).Action == api.ActionAllow
	}
	texts := BroaderRules(r.Effects.Script)
	if r.Effects.Unconfined || len(texts) == 0 || !allows(texts) {
		return nil
	}
	for i := len(texts) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(texts), i, i+1); allows(fewer) {
			texts = fewer
		}
	}
	return texts
}
