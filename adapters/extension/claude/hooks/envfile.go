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
	// maxAssigned bounds the total size of the values that a file assigns.
	maxAssigned = 512 << 10
)

func (h *handler) hasEnvFile() bool {
	return h.event.point == hook.SessionStart && h.Type == typeCommand
}

// envFile returns the path of CLAUDE_ENV_FILE. Each handler has its own, since handlers run at
// the same time and some overwrite the file.
func (r *runner) envFile() string { return r.stateFile("env") }

func (r *runner) applyEnvFile(environ []string) []string {
	data, _ := readEnvFile(r.envFile()) // checkEnvFile reported its faults when it was written.
	environ, _ = applyExports(data, environ)
	return environ
}

// checkEnvFile is called after a run, and reports the lines of the file that have no effect. If the run
// only repeated the previous run's lines, it drops them, or the file would grow at every resume.
func (r *runner) checkEnvFile(before []byte, environ []string) {
	after, err := readEnvFile(r.envFile())
	added, appended := bytes.CutPrefix(after, before)
	repeated := appended && len(added) > 0 && bytes.HasSuffix(before, added)
	if repeated {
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
// would leave it. It runs nothing. The error names the first line that was
// skipped, without quoting it, since the line may hold a secret.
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
			continue // The parser may yield once more, even after a break.
		}
		if !s.apply(stmt) && err == nil {
			err = fmt.Errorf("line %d has no effect, since luc reads the file and does not run it; "+
				"write it as export NAME=value, without commands and under 100 KiB", stmt.Pos().Line())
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

// shellState is the variables of a shell.
type shellState struct {
	values   map[string]string
	exported map[string]bool
	// assigned counts bytes against maxAssigned.
	assigned int
}

// apply carries out a statement, and reports whether it understood all of it.
func (s *shellState) apply(stmt *syntax.Stmt) bool {
	if stmt.Background || len(stmt.Redirs) > 0 {
		return false
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.DeclClause:
		return s.export(cmd)
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 {
			return s.assign(cmd.Assigns, false)
		}
		return cmd.Args[0].Lit() == "unset" && s.unset(cmd.Args[1:])
	}
	return false
}

// export understands "export" without options, and "declare -x", which is how bash's "export -p" prints it.
func (s *shellState) export(cmd *syntax.DeclClause) bool {
	switch cmd.Variant.Value {
	case "export":
		hasOption := slices.ContainsFunc(cmd.Args, func(a *syntax.Assign) bool { return a.Name == nil })
		return !hasOption && s.assign(cmd.Args, true)
	case "declare":
		if len(cmd.Args) == 0 {
			return false
		}
		option := cmd.Args[0]
		exports := option.Naked && option.Value != nil && option.Value.Lit() == "-x"
		return exports && s.assign(cmd.Args[1:], true)
	}
	return false
}

func (s *shellState) unset(names []*syntax.Word) bool {
	if slices.ContainsFunc(names, func(name *syntax.Word) bool { return !syntax.ValidName(name.Lit()) }) {
		return false
	}
	for _, name := range names {
		delete(s.values, name.Lit())
		delete(s.exported, name.Lit())
	}
	return true
}

func (s *shellState) assign(assigns []*syntax.Assign, export bool) bool {
	for _, a := range assigns {
		if a.Name == nil || a.Index != nil || a.Array != nil {
			return false
		}
		if !a.Naked && !s.set(a) {
			return false
		}
		if export {
			s.exported[a.Name.Value] = true
		}
	}
	return true
}

func (s *shellState) set(a *syntax.Assign) bool {
	if s.assigned > maxAssigned {
		return false
	}
	var parts []syntax.WordPart
	if a.Value != nil {
		parts = a.Value.Parts
	}
	value, ok := expandWord(parts, func(name string) (string, bool) { return s.values[name], true })
	if a.Append {
		value = s.values[a.Name.Value] + value
	}
	s.assigned += len(value)
	if !ok || len(value) > maxValue || strings.Contains(value, "\x00") {
		return false
	}
	s.values[a.Name.Value] = value
	return true
}
