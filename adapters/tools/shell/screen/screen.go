// Package screen keeps the files that rules guard out of the searches in a shell
// command. Just before the command runs, it finds the guarded files that each grep,
// rg or git would print, and inserts arguments that make the program leave them
// out. Where that cannot be done, or the command acts on the result, it asks the user.
// A command that would reach no guarded file runs as it is written.
package screen

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// checkTimeout bounds the checks of one command. What is not checked by then needs an approval.
	checkTimeout = time.Minute
	// maxInserted bounds the arguments that are inserted at one place.
	maxInserted = 5000
)

// screener gathers what the searches of one command need.
type screener struct {
	env     *tool.Env
	environ []string

	// inserted holds the arguments to insert at each offset of the command.
	inserted map[int][]string
	// passedOver are the guarded paths that the inserted arguments leave out. sameNamed are the
	// harmless paths that they leave out too. The path of a directory ends in a slash.
	passedOver, sameNamed []string
	// inexact says that the command might not have reached all of the paths passed over.
	inexact bool
	// aliases counts the git aliases that have been expanded.
	aliases int

	// exposed are guarded files that a search would print and cannot be made to leave out.
	exposed []string
	// consentReason, if set, says why a search might print a guarded file. The user is then asked in every mode.
	consentReason string
	// unchecked says why git commands could not be checked.
	unchecked []tool.Unknown
}

// Command returns the text to run in the place of a command, and a note that says which
// files that text passes over, or "". environ is the environment that the command will
// run with. The error says why the command may not run.
func Command(
	ctx context.Context, env *tool.Env, environ []string, command string, searches []*analysis.Search,
) (text, note string, err error) {
	if env.Hidden == nil || len(searches) == 0 {
		return command, "", nil
	}
	s := &screener{env: env, environ: environ, inserted: map[int][]string{}}
	s.check(ctx, searches)
	if ctx.Err() != nil {
		return "", "", ctx.Err()
	}
	if len(s.exposed) > 0 || s.consentReason != "" || len(s.unchecked) > 0 {
		effects := tool.Effects{Reads: s.exposed, Consent: s.consentReason, Script: &tool.Script{Text: command, Unknown: s.unchecked}}
		err = env.Session.Authorize(ctx, effects)
		if err != nil {
			return "", "", err
		}
	}
	return s.insert(command), s.note(), nil
}

// check screens each search, and records what it finds in s.
func (s *screener) check(ctx context.Context, searches []*analysis.Search) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	// A loop or a function may make several searches of one place in the text.
	greps := map[int][]*analysis.Search{}
	for _, search := range searches {
		switch {
		case search.Grep != nil:
			greps[search.At] = append(greps[search.At], search)
		case search.Ripgrep != nil:
			s.noteFailure(search, s.ripgrep(ctx, search))
		case search.Git != nil:
			for _, dir := range search.Dirs {
				s.noteFailure(search, s.git(ctx, search, dir))
			}
		}
	}
	for at, group := range greps {
		s.noteFailure(group[0], s.grep(ctx, at, group))
	}
}

// noteFailure records that a search could not be screened, if err is set, so that the user is asked.
func (s *screener) noteFailure(search *analysis.Search, err error) {
	if err == nil {
		return
	}
	why := fmt.Sprintf("the files that %s reads could not be checked for secrets (%v)", search.Program, err)
	if search.Git == nil {
		s.consentReason = why // a tree that is too large to check may well hold a home folder
		return
	}
	s.unchecked = append(s.unchecked, tool.Unknown{Why: why, PathOnly: true})
}

// leaveOut inserts the arguments that leave the guarded paths out. If there is no
// place or no room for them, the paths are exposed, and it returns false.
func (s *screener) leaveOut(at int, arguments, guarded []string) bool {
	if at == 0 || len(s.inserted[at])+len(arguments) > maxInserted {
		s.expose(guarded)
		return false
	}
	for _, argument := range arguments {
		if !slices.Contains(s.inserted[at], argument) {
			s.inserted[at] = append(s.inserted[at], argument)
		}
	}
	s.passedOver = append(s.passedOver, guarded...)
	return true
}

func (s *screener) expose(guarded []string) {
	for _, path := range guarded {
		s.exposed = append(s.exposed, filepath.Clean(path))
	}
}

// insert returns the command with the gathered arguments in their places.
func (s *screener) insert(command string) string {
	var text strings.Builder
	done := 0
	for _, at := range slices.Sorted(maps.Keys(s.inserted)) {
		text.WriteString(command[done:at])
		for _, argument := range s.inserted[at] {
			text.WriteString(" " + analysis.SingleQuote(argument))
		}
		done = at
	}
	return text.String() + command[done:]
}

// note tells the model which files were passed over.
func (s *screener) note() string {
	if len(s.passedOver) == 0 {
		return ""
	}
	note := "[Passed over because of permission rules: " + s.list(s.passedOver) + ".]"
	if len(s.sameNamed) > 0 {
		note += "\n[Also passed over, only for having the same name: " + s.list(s.sameNamed) + ". The Grep tool searches these.]"
	}
	if s.inexact {
		note += "\n[The command may not have come to these files in any case.]"
	}
	return note
}

// list names the first few paths, as seen from the session's directory.
func (s *screener) list(paths []string) string {
	const most = 20
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		name := strings.TrimPrefix(path, s.env.Dir+"/")
		if strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) {
			name = strconv.Quote(name)
		}
		names = append(names, name)
	}
	if len(paths) > most {
		names = append(names, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return strings.Join(names, ", ")
}

// escapeGlob returns the glob that matches just a name, given the glob's special characters.
func escapeGlob(name, special string) string {
	var glob []byte
	for _, b := range []byte(name) {
		if strings.IndexByte(special, b) >= 0 {
			glob = append(glob, '\\')
		}
		glob = append(glob, b)
	}
	return string(glob)
}

// joinPath returns a path as seen from a directory. It is not cleaned, since ".." may follow a link.
func joinPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}
