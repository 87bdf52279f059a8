package hooks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/hook"
)

const (
	envFileVariable = "CLAUDE_ENV_FILE"
	maxEnvFile      = 64 << 10
	// maxAssigned bounds what a file's assignments expand to, all told.
	maxAssigned = 512 << 10
)

func (h *handler) hasEnvFile() bool {
	return h.event.point == hook.SessionStart && h.Type == typeCommand
}

// envFile is one for each handler, since they run together and some overwrite it.
func (r *runner) envFile() string { return r.stateFile("env") }

func (r *runner) applyEnvFile(environ []string) []string {
	data, _ := readEnvFile(r.envFile()) // its faults were reported when it was written
	environ, _ = applyExports(data, environ)
	return environ
}

// settleEnvFile follows a run. It drops lines that only repeat the last run's, or
// the file would grow at every resume, and reports what of it has no effect.
func (r *runner) settleEnvFile(before []byte, environ []string) {
	after, err := readEnvFile(r.envFile())
	if added, appended := bytes.CutPrefix(after, before); appended && len(added) > 0 && bytes.HasSuffix(before, added) {
		err = os.Truncate(r.envFile(), int64(len(before)))
	} else if err == nil {
		_, err = applyExports(after, environ)
	}
	if err != nil {
		r.report(fmt.Errorf("%s: %w", envFileVariable, err))
	}
}

func readEnvFile(path string) ([]byte, error) {
	file, _, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxEnvFile+1))
	if err == nil && len(data) > maxEnvFile {
		return nil, errors.New("it is over the limit of 64 KiB, so none of it applies; export less")
	}
	return data, err
}

// applyExports returns an environment as a script's exports, assignments and unsets
// would leave it. It runs nothing. The error names the first line that it passed
// over, without quoting it, since it may hold a secret.
func applyExports(script []byte, environ []string) (_ []string, err error) {
	if len(script) == 0 {
		return environ, nil
	}
	s := shellState{values: map[string]string{}, exported: map[string]bool{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		s.values[name], s.exported[name] = value, true
	}
	script = bytes.ReplaceAll(text.Detect(script).Decode(script), []byte("\r\n"), []byte("\n"))
	for stmt, syntaxErr := range syntax.NewParser().StmtsSeq(bytes.NewReader(script)) {
		if syntaxErr != nil {
			located, _ := errors.AsType[syntax.ParseError](syntaxErr)
			err = fmt.Errorf("from line %d on it is not valid shell, and has no effect; correct the quoting", max(1, located.Pos.Line()))
			continue // the parser may yield once more, even after a break
		}
		if !s.run(stmt) && err == nil {
			err = fmt.Errorf("line %d has no effect, since luc reads the file and does not run it; write it as export NAME=value, without commands and under 100 KiB", stmt.Pos().Line())
		}
	}
	environ = nil
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		if s.exported[name] {
			environ = append(environ, name+"="+s.values[name])
		}
	}
	return environ, err
}

type shellState struct {
	values   map[string]string
	exported map[string]bool
	assigned int
}

// run reports whether it understood all of the statement.
func (s *shellState) run(stmt *syntax.Stmt) bool {
	if stmt.Background || len(stmt.Redirs) > 0 {
		return false
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.DeclClause:
		args := cmd.Args
		if cmd.Variant.Value == "declare" && len(args) > 0 && args[0].Naked && args[0].Value != nil && args[0].Value.Lit() == "-x" {
			return s.assign(args[1:], true) // as bash's export -p prints it
		}
		return cmd.Variant.Value == "export" && !slices.ContainsFunc(args, func(a *syntax.Assign) bool { return a.Name == nil }) && s.assign(args, true)
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 {
			return s.assign(cmd.Assigns, false)
		}
		if cmd.Args[0].Lit() == "unset" && !slices.ContainsFunc(cmd.Args, func(w *syntax.Word) bool { return !syntax.ValidName(w.Lit()) }) {
			for _, name := range cmd.Args[1:] {
				delete(s.values, name.Lit())
				delete(s.exported, name.Lit())
			}
			return true
		}
	}
	return false
}

func (s *shellState) assign(assigns []*syntax.Assign, export bool) bool {
	for _, a := range assigns {
		if a.Name == nil || a.Index != nil || a.Array != nil || !a.Naked && !s.set(a) {
			return false
		}
		s.exported[a.Name.Value] = s.exported[a.Name.Value] || export
	}
	return true
}

func (s *shellState) set(a *syntax.Assign) bool {
	if s.assigned > maxAssigned {
		return false
	}
	value, ok := "", true
	if a.Value != nil {
		value, ok = evaluate(a.Value.Parts, func(name string) (string, bool) { return s.values[name], true })
	}
	if a.Append {
		value = s.values[a.Name.Value] + value
	}
	if s.assigned += len(value); !ok || len(value) > maxValue || strings.Contains(value, "\x00") {
		return false
	}
	s.values[a.Name.Value] = value
	return true
}
