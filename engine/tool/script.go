package tool

import "slices"

// Script is all that can be known of a shell command before it runs. It errs
// on the side of listing too much: whatever bash would run is in Invocations, or
// Unknown says why that cannot be told.
type Script struct {
	Text        string
	Invocations []Invocation
	// Redirections are the files that the shell itself opens. Descriptors,
	// /dev/null and the like are left out.
	Redirections []Access
	// Documents are the texts of here-documents and here-strings.
	Documents []string
	Unknown   []Unknown
	// Reveals, if set, says how a command that only reads could print the value of a
	// secret variable in a form that would not be redacted.
	Reveals string
	// Discards are the places where it is known to throw away what files hold.
	Discards []Discard
}

// Discard is a command's throwing away of uncommitted work, as git reset --hard or rm does.
// An edit of a file is not one.
type Discard struct {
	// Command is the program and its arguments, for a person to read.
	Command string
	// Paths are absolute and resolved. A directory stands for all below it.
	Paths []string
	// Tracked and Untracked say which files it reaches. KeepsStaged says that it puts back what git's index has.
	Tracked, Untracked, KeepsStaged bool
}

// Invocation is one program or builtin that a script may run.
type Invocation struct {
	// Words are the name, as written, and the arguments, without their quoting.
	// Only the first Known of them are sure to be just that, one argument each;
	// later ones may be source text, such as $x or *.go. Known is at least 1.
	Words []string
	Known int
	// Forms are other spellings that a rule against it must also see: the name
	// without its directory, git without its own options.
	Forms [][]string
	// Dirs are the directories that it may run in, resolved; nil if unknown.
	Dirs []string
	// Wrapper says that it only runs another command, which is listed too.
	Wrapper bool
	// Altered says that the script sets a variable, such as PATH or LD_PRELOAD,
	// that could make the name mean something else.
	Altered bool
	// ReadOnly says that it writes nothing, runs nothing that is not listed,
	// uses no network, and reads only Paths.
	ReadOnly bool
	Paths    []Access
}

// Access is one use of a path, which is absolute, with links resolved.
type Access struct {
	Path string
	Use  Use
	// Tree says that the content of everything below a directory is used too.
	Tree bool
	// Named, if set, narrows a Tree to the files whose name matches this glob.
	Named string
	// Screened says that the tool itself skips the files that rules guard (Env.Hidden)
	// while it reads, so nobody need be asked about such files in a Tree.
	Screened bool
}

// Use says what is done with a path.
type Use int

const (
	// Read is of content; List is of names and sizes only.
	Read Use = iota
	List
	// Write is also removing, moving and changing the mode.
	Write
	// Mention is an argument that may be a path, of a program whose ways are not known.
	Mention
)

// Unknown is something in a script that only running it would tell.
type Unknown struct {
	// Why completes "it cannot be checked in advance: ...".
	Why string
	// PathOnly says that the programs are known, but not a file that is read or written.
	PathOnly bool
}

// Unscreen is for a tool that runs the script just as it is written.
func (s *Script) Unscreen() {
	for _, call := range s.Invocations {
		for i := range call.Paths {
			call.Paths[i].Screened = false
		}
	}
	for i := range s.Redirections {
		s.Redirections[i].Screened = false
	}
}

// ReadOnly reports whether the script is known to write nothing.
func (s *Script) ReadOnly() bool {
	writes := func(a Access) bool { return a.Use == Write }
	mayWrite := func(i Invocation) bool {
		return i.Altered || !i.ReadOnly && !i.Wrapper || slices.ContainsFunc(i.Paths, writes)
	}
	return len(s.Unknown) == 0 && !slices.ContainsFunc(s.Redirections, writes) && !slices.ContainsFunc(s.Invocations, mayWrite)
}
