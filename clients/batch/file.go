// Package batch runs the tasks of a batch file, each in a worktree of its own, and keeps their
// results in a folder. `luc batch` runs them all here; a worker of luc-fleet runs one at a time.
package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/luc-harness/luc/api"
)

const (
	maxTasks     = 100_000
	maxLineBytes = 1 << 20
	maxIDBytes   = 100
	// maxProblems is how many bad lines one error names.
	maxProblems = 10
)

// Task is one line of a batch file. Its paths are absolute, and Repo holds no password.
type Task struct {
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	Dir    string `json:"dir,omitempty"`
	Repo   string `json:"repo,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Verify string `json:"verify,omitempty"`

	line  int
	login login
}

// HasLogin reports whether the file gave a user name or a password with the task's repository.
// An encoded Task has neither.
func (t Task) HasLogin() bool { return t.login != login{} }

// fingerprint changes whenever the line asks for something else.
func (t Task) fingerprint() string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{t.ID, t.Prompt, t.Dir, t.Repo, t.Ref, t.Verify})))
}

// ReadFile reads a batch file, or standard input for "-". Relative paths in it start at the file's folder.
func ReadFile(name string) ([]Task, error) {
	file := os.Stdin
	if name != "-" {
		opened, err := os.Open(name)
		if err != nil {
			return nil, refuse("cannot read the batch file: %v", err)
		}
		defer opened.Close()
		file = opened
	}
	folder := filepath.Dir(name)
	if strings.HasPrefix(name, "/dev/") { // a pipe has no folder
		folder = "."
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	tasks, err := parse(file, folder)
	if err != nil {
		return nil, refuse("nothing was started, since %s cannot be used:\n%v", name, err)
	}
	return tasks, nil
}

func parse(file io.Reader, folder string) ([]Task, error) {
	lines := bufio.NewScanner(transform.NewReader(file, encoding.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes+len("\r\n"))
	var tasks []Task
	var bad problems
	byID := map[string]int{}
	number := 0
	for !bad.full() && lines.Scan() {
		number++
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		task, err := parseLine(lines.Bytes(), folder)
		folded := strings.ToLower(task.ID) // some file systems take the two for one folder
		switch {
		case err != nil:
			bad.add(number, err)
		case byID[folded] > 0:
			bad.add(number, fmt.Errorf("line %d has the id %q already; ids must differ in more than letter case", byID[folded], task.ID))
		case len(tasks) == maxTasks:
			return nil, fmt.Errorf("line %d: a batch may have at most %d tasks; split the file", number, maxTasks)
		default:
			byID[folded] = number
			task.line = number
			tasks = append(tasks, task)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		bad.add(number+1, errors.New("it is over the limit of 1 MiB; put long text in a file that the prompt names"))
	case err != nil:
		return nil, err
	}
	if len(bad) == 0 && len(tasks) == 0 {
		return nil, errors.New(`it has no task; write one on each line, such as {"id": "typos", "prompt": "Fix the typos", "dir": "."}`)
	}
	return tasks, errors.Join(bad...)
}

// problems are the bad lines of a file.
type problems []error

func (p *problems) add(line int, err error) { *p = append(*p, fmt.Errorf("line %d: %w", line, err)) }
func (p *problems) full() bool              { return len(*p) >= maxProblems }

func parseLine(line []byte, folder string) (Task, error) {
	task, err := decodeLine(line)
	if err != nil {
		return task, err
	}
	switch {
	case !isValidID(task.ID):
		return task, fmt.Errorf("id must have 1 to %d of the characters A-Z, a-z, 0-9, '.', '_' and '-', and not start with '.' or '-'",
			maxIDBytes)
	case strings.TrimSpace(task.Prompt) == "":
		return task, errors.New("prompt must hold some text")
	case (task.Dir == "") == (task.Repo == ""):
		return task, errors.New("give either dir or repo")
	case strings.ContainsFunc(task.Dir+task.Repo+task.Ref, unicode.IsControl):
		return task, errors.New("dir, repo and ref cannot hold a control character")
	case strings.HasPrefix(task.Repo, "-"):
		return task, errors.New("repo cannot start with '-'; write ./ before a path that does")
	case strings.IndexAny(task.Ref, "-+^") == 0 || strings.ContainsAny(task.Ref, ": *"):
		return task, errors.New("ref must name one branch, tag or commit")
	case task.Verify != "" && strings.TrimSpace(task.Verify) == "":
		return task, errors.New("verify must be a command; else leave it out")
	case strings.Contains(task.Dir, "://"):
		return task, errors.New("dir is a folder; give an address as repo")
	case task.Dir != "":
		task.Dir, err = absolute(task.Dir, folder)
	case isPath(task.Repo):
		task.Repo, err = absolute(task.Repo, folder)
	default:
		task.Repo, task.login, err = splitLogin(task.Repo)
	}
	return task, err
}

func decodeLine(line []byte) (task Task, err error) {
	if !utf8.Valid(line) {
		return task, errors.New("it is not UTF-8; save the file in that encoding")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&task)
	wrongType, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isWrongType && wrongType.Field != "":
		return task, fmt.Errorf("%s must be a string, in quotes", wrongType.Field)
	case isWrongType:
		return task, errors.New("it is no JSON object; write one object on each line, with no brackets around them")
	case err != nil:
		return task, fmt.Errorf("%.200s; a line is one JSON object with id, prompt, dir or repo, and perhaps ref and verify",
			strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0:
		return task, errors.New("more follows the object; write one on each line, with no commas between")
	}
	return task, nil
}

// isValidID accepts only the name of one folder. No id starts with a dot, so none is the batch's own folder.
func isValidID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return id != "" && len(id) <= maxIDBytes && strings.Trim(id, allowed) == "" && id[0] != '.' && id[0] != '-'
}

func absolute(path, folder string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Join(folder, path), nil
}

// options returns the options of the task's turn, given those of the batch.
func (t Task) options(shared api.TurnOptions) api.TurnOptions {
	shared.Verify = cmp.Or(t.Verify, shared.Verify)
	shared.EndProcesses = true
	return shared
}

func refuse(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
