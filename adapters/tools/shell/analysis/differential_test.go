package analysis

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/luc-harness/luc/engine/tool"
)

var (
	programCount = flag.Int("programs", 300, "how many programs to compare with bash")
	firstSeed    = flag.Int("seed", 0, "the seed of the first of them")
)

// In a template, §C stands for a command, §S for a simple one, §N for a stand-in's
// name, §P for its number, §W for a word, §F for a file to write, §Q for a command
// in quotes, §X for one that evaluates x, and §U and §V for a new function's number.
var (
	commandTemplates = []string{
		"§C; §C", "§C\n§C", "§C && §C", "§C || §C", "§S | §S", "§S |& §S", "{ §C; } | { §C; }", "( §C )", "{ §C; }", "! §S", "time §S",
		"{ §S & wait; }", "if §C; then §C; else §C; fi", "if false; then §C; elif §C; then §C; fi", "for v in a b; do §C; done",
		"for v in §W §W; do §C; done", "while §C; do §C; break; done", "until false; do §C; break; done", "case §W in a) §C;; *) §C;; esac",
		"case a in a) §C;& §W) §C;; esac", "{ f§U() { §C; }; §C; f§V; }", "trap §Q EXIT", "bash -c §Q", "bash -ec §Q", "sh -c §Q",
		"{ §C; } >§F", "cd sub", "cd missing", "cd sub && §C", "{ cd sub; §C; }", "v=§W", "v=a", "v=b", "export v=c", "v=b §S", "v=c :", "unset v",
		"local v=b", "read v <<<c", "printf -v v b", "[[ §W == §W ]]", "[[ -n §W ]]", "[ -n \"$(§S)\" ]", "(( 1 + 2 ))", "u=(§W §W)", "u[0]=§W",
		"{ : <<E\n$(§S) `§N`\nE\n}", "{ : <<'E'\n$(§S)\nE\n}", "{ : <<-E\n\t${x:-$(§S)}\n\tE\n}", "{ : <<E\na \\\n$(§S)\nE\n}", ": <<<§W",
		"{ §S # §S\n}", "{ §S &&\n§S; }", "{ §S \\\n§W; }", "for ((i=0; i<2; i++)); do §S; done", "{ : $((1/0)); v=b; }", "{ v=b; } <missing", ">§F",
	}
	simpleTemplates = []string{
		"§N", "§N", "§N §W", "§N §W §W", "§N §W >§F", "§N >>§F", "§N 2>§F", "§N &>§F", ">§F §N", "§N 3<>§F", "§N >|§F", "§N >&§F", "§N 2>&1", "x=§W §N",
		"echo §W >§F", ": §W", "env §N", "env -u X A=1 §N §W", "command §N", "builtin command -- §N", "timeout -s TERM 9 §N", "nice -n 1 §N §W",
		"xargs §N </dev/null", "xargs -I{} §N {} <<<a", "find . -maxdepth 0 -exec §N {} \\;", "env nice timeout 9 §N", "env -C . §N",
	}
	nameTemplates = []string{"p§P", "p§P", "p§P", "\\p§P", "'p'§P", "\"p§P\"", "$'p§P'", "$'\\x70'§P", "p\\\n§P", "p''§P", "{p§P,a}"}
	// The pattern matches no file that a program makes, as only those that exist beforehand can be known.
	wordTemplates = []string{
		"a", "b", "'a b'", "\"$v\"", "$v", "s*", "{a,b}", "$(§C\n)", "\"$(§S)\"", "`p§P`", "\"`p§P a`\"", "${x:-$(§S)}", "\"${x:-\"$(§S)\"}\"",
		"${HOME/a/$(§S)}", "${HOME#$(§S)}", "${HOME:+`p§P`}", "$((1+2))", "'$(p§P)'", "\"\\$(p§P)\"", "\"'$(§S)'\"", "a#$(§S)", "\\\\$(§S)", "$\"$(§S)\"", "${v:=c}",
	}
	fileTemplates = []string{"o§P", "'o §P'", "o$v", "\"o${v}\"", "o${v:-d}", "~/o§P", "./o\\§P", "\"$PWD/o§P\""}
	// These are where bash and the parser may disagree, or where only running tells.
	trickyTemplates = []string{
		"eval §Q", "{ c=p§P; $c; }", "$(echo p§P)", "echo p§P | bash", "{ bash <<E\np§P\nE\n}", ". <(echo p§P)", "{ x='u[$(p§P)]'; §X; }",
		": \"${x:-'$(p§P)'}\"", "{ : a # b \\\np§P\n}", "{ : \"$\\\n(p§P)\"; }", "{ : $\\\n(p§P); }", ": `: \\`p§P\\``", ": $((p§P) )", "((p§P) )",
		"{ : <<E\nE\\\n\np§P\nE\n}", "{ : <<E\n$\\\n(p§P)\nE\n}", "{ : <<E\n${x:-'$(p§P)'}\nE\n}", "{ : <<E\n${x:-\nE\np§P\n: }\nE\n}", ": ${x:-<(p§P)}; wait $!",
		"{ : <<\"E\"x\n$(p§P)\nEx\n}", "{ : <<E''x\nEx\np§P\n}", ": $(case a in a) p§P;; esac)", ": $(: # )\np§P)", "time -- p§P", "time -p p§P", "! ! p§P", ": | time p§P",
		"{ shopt -s expand_aliases; alias q=p§P\nq; }", "{ PS4='$(p§P)'; set -x; :; set +x; }", ": >&'$(p§P)'", ": a\\\r\np§P", "[[ a =~ $(p§P) ]]",
		"[[ a =~ (`p§P`) ]]", "[[ a == @($(p§P)) ]]", ": ${HOME:$(p§P)}", ": $[$(p§P)]", "declare -a u='($(p§P))'", "coproc p§P; wait", ": $'\\''; p§P #'",
		": \"${x:-\\\"}\"; p§P #\"", ": ${x:-\\'}; p§P #'", ": $$'\\'; p§P #'", ": a\\ #; p§P", ": $(:)#; p§P", ": ''#; p§P", "u=(a)#; p§P", ": $x#; p§P", ": \"\"\\\n#; p§P", ": ${x}#; p§P", ": `:`#; p§P",
		": ${x:-{}; p§P; : }", "x=1 time p§P",
	}
	evaluatingTemplates = []string{
		": $((x))", "[[ x -eq 1 ]]", "[[ $x -gt 1 ]]", ": ${u[x]}", ": ${!x}", ": ${x@P}", ": ${HOME:x}", "test -v \"$x\"", "printf -v \"$x\" a",
		"read \"$x\" <<<a", "declare -i n=x", "let x", "u[x]=1", "RANDOM=x", "u=(1); unset \"$x\"", "declare \"$x\"=1", "[[ -v $x ]]", "u=([x]=1)",
	}
)

const standIns = 40

type generator struct {
	*rand.Rand
	functions int
}

func (g *generator) from(templates []string, depth int) string {
	parts := strings.Split(templates[g.IntN(len(templates))], "§")
	text, function := parts[0], 0
	for _, part := range parts[1:] {
		switch part[0] {
		case 'U':
			g.functions++
			function = g.functions
			fallthrough
		case 'V':
			text += fmt.Sprint(function)
		default:
			text += g.make(part[0], depth-1)
		}
		text += part[1:]
	}
	return text
}

func (g *generator) make(kind byte, depth int) string {
	switch {
	case kind == 'P':
		return fmt.Sprint(g.IntN(standIns))
	case kind == 'F':
		return g.from(fileTemplates, 0)
	case kind == 'X':
		return g.from(evaluatingTemplates, 0)
	case kind == 'Q':
		return "'" + strings.ReplaceAll(g.make('C', depth), "'", `'\''`) + "'"
	case kind == 'W' && depth <= 0:
		return g.from(wordTemplates[:7], 0)
	case kind == 'W':
		return g.from(wordTemplates, depth)
	case kind == 'N' || depth < 0:
		return g.from(nameTemplates, 0)
	case kind == 'C' && g.IntN(14) == 0:
		return g.from(trickyTemplates, depth)
	case kind == 'S' || depth == 0:
		return g.from(simpleTemplates, depth)
	}
	return g.from(commandTemplates, depth)
}

// stage is a scratch folder where bash finds only stand-ins that record their
// names, and the real wrappers.
type stage struct {
	bash, work string
	env        map[string]string
}

func newStage(t *testing.T) *stage {
	root := realTempDir(t)
	s := &stage{work: root + "/work", env: map[string]string{"PATH": root + "/bin", "HOME": root + "/work"}}
	for i := range standIns {
		writeFile(t, fmt.Sprintf("%s/bin/p%d", root, i), fmt.Sprintf("#!/bin/sh\necho p%d >&9\n", i))
	}
	for _, name := range []string{"bash", "sh", "env", "timeout", "nice", "xargs", "find"} {
		if real, err := exec.LookPath(name); err == nil {
			must(t, os.Symlink(real, root+"/bin/"+name))
		} else if name == "bash" {
			t.Skip("bash is not installed")
		}
	}
	s.bash = root + "/bin/bash"
	must(t, os.MkdirAll(s.work+"/sub", 0o755))
	return s
}

// run returns the stand-ins that ran and the files that were made, which it removes.
func (s *stage) run(t *testing.T, program string) (ran, written []string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	records, recorder, err := os.Pipe()
	must(t, err)
	defer records.Close()
	cmd := exec.CommandContext(ctx, s.bash, "--norc", "-c", "--", program)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = s.work, []string{"PATH=" + s.env["PATH"], "HOME=" + s.env["HOME"]}, []*os.File{6: recorder}
	must(t, cmd.Start())
	recorder.Close()
	var names strings.Builder
	_, err = records.WriteTo(&names) // it ends when every descendant has
	must(t, errors.Join(err, ctx.Err()))
	_ = cmd.Wait() // many programs fail
	must(t, filepath.WalkDir(s.work, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		written = append(written, path)
		return os.Remove(path)
	}))
	return strings.Fields(names.String()), written
}

type tally struct{ unknown, unknownPath, commands, files atomic.Int64 }

func (s *stage) compare(t *testing.T, seed int, count *tally) {
	g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	program := g.from([]string{"§C", "§C\n§C", "§C; §C"}, 2+g.IntN(2))
	script := Analyze(program, s.work, func(name string) string { return s.env[name] })
	ran, written := s.run(t, program)
	if slices.ContainsFunc(script.Unknown, func(u tool.Unknown) bool { return !u.PathOnly }) {
		count.unknown.Add(1)
		return
	}
	for _, name := range ran {
		if count.commands.Add(1); !runs(script, name) {
			t.Errorf("seed %d: %s ran and is not listed: %q", seed, name, program)
		}
	}
	if len(script.Unknown) > 0 {
		count.unknownPath.Add(1)
		return
	}
	for _, path := range written {
		if count.files.Add(1); !slices.Contains(script.Redirections, tool.Access{Path: path, Use: tool.Write}) {
			t.Errorf("seed %d: %s was written and is not listed: %q", seed, filepath.Base(path), program)
		}
	}
}

func TestBashRunsNothingThatIsNotListed(t *testing.T) {
	stages := []*stage{newStage(t), newStage(t), newStage(t), newStage(t)}
	var count tally
	t.Run("stage", func(t *testing.T) {
		for i, s := range stages {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				for n := i; n < *programCount; n += len(stages) {
					s.compare(t, *firstSeed+n, &count)
				}
			})
		}
	})
	total, unknown, unknownPath, commands, files := int64(*programCount), count.unknown.Load(), count.unknownPath.Load(), count.commands.Load(), count.files.Load()
	t.Logf("%d programs: %d had an Unknown, and %d more only of a path; %d commands and %d files were checked", total, unknown, unknownPath, commands, files)
	if unknown+unknownPath > total/3 || commands < total/2 || files < total/5 {
		t.Error("too little was checked")
	}
}
