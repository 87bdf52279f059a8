package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/luc-harness/luc/api"
)

// UsageError returns the error for a wrong command line.
func UsageError(cmd *cobra.Command, format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, "%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// FlagError returns the error for a flag that could not be parsed.
func FlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return UsageError(cmd, "%v", err)
	}
	// A part of a name, such as --mode, suggests the flags that have it.
	var similar []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && strings.Contains(flag.Name, unknown.GetSpecifiedName()) {
			similar = append(similar, "--"+flag.Name)
		}
	})
	if len(similar) == 0 || len(similar) > 3 {
		return UsageError(cmd, "%v", err)
	}
	return UsageError(cmd, "%v (did you mean %s?)", err, strings.Join(similar, " or "))
}

// Completing reports whether a shell is asking what a word could become.
func Completing() bool {
	return len(os.Args) > 1 && (os.Args[1] == cobra.ShellCompRequestCmd || os.Args[1] == cobra.ShellCompNoDescRequestCmd)
}

// CompleteValues names the values of a flag, which must have been added already.
func CompleteValues(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

type stringEnum interface {
	~string
	api.Enum
}

// EnumFlag adds a flag that takes one of a type's values. In the help, the value is
// called by the word of usage that is in back quotes.
func EnumFlag[T stringEnum](cmd *cobra.Command, name string, target *T, usage string) {
	values := (*target).Values()
	cmd.Flags().Func(name, usage+"; one of: "+strings.Join(values, ", "), func(text string) error {
		if !slices.Contains(values, text) {
			return fmt.Errorf("use one of: %s", strings.Join(values, ", "))
		}
		*target = T(text)
		return nil
	})
	CompleteValues(cmd, name, values...)
}

// pathsValue is a flag whose values the daemon opens. What they mean depends on
// --remote, which may come later, so ResolvePathFlags stores them once all flags are known.
type pathsValue struct {
	given []string
	store func(absolute string)
	// inline, if set, takes the values that are JSON objects.
	inline func(text string)
}

func (v *pathsValue) Set(path string) error {
	if v.inline != nil && strings.HasPrefix(strings.TrimSpace(path), "{") {
		v.inline(path)
	} else {
		v.given = append(v.given, path)
	}
	return nil
}

func (v *pathsValue) String() string { return strings.Join(v.given, ",") }
func (v *pathsValue) Type() string   { return "path" }

// PathFlag adds a flag that names a path, and may be repeated.
func PathFlag(cmd *cobra.Command, name, usage string, store func(absolute string)) {
	cmd.Flags().Var(&pathsValue{store: store}, name, usage)
}

// AcceptInline lets a PathFlag take a JSON object in place of a path. take cannot fail, because
// the error about a flag quotes its value, which may hold a secret.
func AcceptInline(cmd *cobra.Command, name string, take func(text string)) {
	flag := cmd.Flags().Lookup(name)
	if paths, ok := flag.Value.(*pathsValue); ok {
		paths.inline = take
		flag.Usage += " (with -p, JSON text works too)"
	}
}

// CommaList returns the items of a flag's value. It is empty, and not nil, for "".
func CommaList(text string) []string {
	return append([]string{}, strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
}

// ResolvePathFlags stores the values of a command's path flags, and returns the first error.
// resolve turns a path as it was given into the one that the daemon opens.
func ResolvePathFlags(cmd *cobra.Command, resolve func(string) (string, error)) error {
	var firstErr error
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		paths, ok := flag.Value.(*pathsValue)
		if !ok {
			return
		}
		for _, given := range paths.given {
			path, err := resolve(given)
			if err == nil {
				paths.store(path)
			} else if firstErr == nil {
				firstErr = UsageError(cmd, "--%s: %v", flag.Name, err)
			}
		}
	})
	return firstErr
}
