package tmpl

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func fill(source string, data map[string]any) (Script, error) {
	parsed, err := ParseShell(source)
	if err != nil {
		return Script{}, err
	}
	return parsed.Fill(data)
}

// runIn runs a script beside a file that a stray * would match.
func runIn(t *testing.T, shell string, script Script) string {
	t.Helper()
	cmd := exec.Command(shell, "-c", script.Text)
	cmd.Dir, cmd.Env = t.TempDir(), append([]string{"PATH=" + os.Getenv("PATH"), "SET=set"}, script.Environ...)
	if err := os.WriteFile(cmd.Dir+"/bait", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	if entries, _ := os.ReadDir(cmd.Dir); err != nil || len(entries) != 1 {
		t.Fatalf("%s: %v, files %v, output %q, of\n%s", shell, err, entries, out, script.Text)
	}
	return string(out)
}

func hostile(random *rand.Rand) (text string) {
	bits := []string{
		"'", `"`, "`", `\`, "$", " ", "\t", "\n", "\r", "*", "?", "[a-z]*", "~", "#", ";", "&", "|", "(", ")", "{a,b}", "}", "!", "=", "-n", "%s", "é", "a",
		"$(touch made)", "`touch made`", "; touch made;", ">made", "a[$(touch made)]", "$SET", "${LUC_VALUE_1}", "\nEOF\n", "\\\n", "{{.v}}", markStart + "0" + markEnd,
	}
	for range random.IntN(6) {
		text += bits[random.IntN(len(bits))]
	}
	return text
}

// V is a value, and the second text is what must be printed.
var positions = [][2]string{
	{`printf '<%s>' V`, "<V>"},
	{`printf '<%s>' aVb V V`, "<aVb><V><V>"},
	{`printf '<%s>' 'a $SET V\' 'V'`, `<a $SET V\><V>`},
	{`printf '<%s>' "a $SETV \$V \\V'V'"`, `<a setV $V \V'V'>`},
	{`printf '<%s>' "$(printf '%s.' V 'V' "V")"`, "<V.V.V.>"},
	{`printf '<%s>' "$(printf %s "$(printf %s. V)")"`, "<V.>"},
	{"printf '<%s>' \"`printf %s. V 'V'`\"", "<V.V.>"},
	{`x=V; export y=V; printf '<%s>' "$x" "$y"`, "<V><V>"},
	{`printf '<%s>' ${UNSET:-V} "${UNSET:-V}" "${SET:+"V"}"`, "<V><V><V>"},
	{`for x in V V; do printf '<%s>' "$x"; done`, "<V><V>"},
	{`case bait in V.) echo glob;; *) printf '<%s>' V;; esac`, "<V>"},
	{`f() { printf '<%s>' V "$1"; }; f V # it's V`, "<V><V>"},
	{"cat <<EOF\n'V' \"V\" $SET $(printf %s. V)\nV\nEOF", "'V' \"V\" set V.\nV\n"},
	{"cat <<'EOF'\n$SET `a` \\V $V \\\nV\nEOF", "$SET `a` \\V $V \\\nV\n"},
	{"cat <<-\"EOF\" | cat\n\t$a V\n\tEOF", "$a V\n"},
	{"cat <<\\A; cat <<'B'\n$1V\nA\n$2V\nB", "$1V\n$2V\n"},
	{"printf '<%s>' \"$(cat <<'EOF'\n$a V.\nEOF\n)\"", "<$a V.>"},
	{`sh -c 'printf "<%s>" V "V" "$1"' sh V`, "<V><V><V>"},
}

var spellings = []string{
	`{{.v}}`, `{{ .args.v }}`, `{{index .args "v"}}`, `{{.deep.er.v}}`, `{{index .list 0}}`, `{{range .list}}{{.}}{{end}}`,
	`{{with .deep}}{{.er.v}}{{end}}`, `{{if .no}}no{{else if true}}{{.v}}{{end}}`, `{{range .none}}{{else}}{{$.v}}{{end}}`,
	`{{printf "%s" .v}}`, `{{.v | printf "%v"}}`, `{{printf .format .v}}`, `{{print .v}}`, `{{(printf "%s" .v)}}`, `{{or .no .v}}`,
	`{{$x := printf "%s" .v}}{{$x}}`, `{{template "t" .v}}`, `{{slice .v 0}}`, `{{range $k, $_ := .keyed}}{{$k}}{{end}}`,
}

func TestValuesStayTextInRealShells(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 14))
	for range 20 {
		v := hostile(random)
		data := map[string]any{
			"v": v, "args": map[string]any{"v": v}, "deep": map[string]any{"er": map[string]any{"v": v}},
			"list": []any{v}, "none": []any{}, "no": false, "format": "%s", "keyed": map[string]any{v: 1},
		}
		source, want := `{{define "t"}}{{.}}{{end}}`, ""
		for _, p := range positions {
			for i, piece := range strings.Split(p[0], "V") {
				if i > 0 {
					source += spellings[random.IntN(len(spellings))]
				}
				source += piece
			}
			source, want = source+"\n", want+strings.ReplaceAll(p[1], "V", v)
		}
		script, err := fill(source, data)
		if err != nil {
			t.Fatalf("%v, of\n%s", err, source)
		}
		for _, shell := range []string{"sh", "bash"} {
			if got := runIn(t, shell, script); got != want {
				t.Fatalf("%s with %q:\n got %q\nwant %q", shell, v, got, want)
			}
		}
	}
}

func TestIdiomsKeepTheirMeaning(t *testing.T) {
	data := Arguments(json.RawMessage(`{"v":"a \"b\" $c","n":2000000,"id":12345678901234567890,"half":0.5,"zero":0,"code":"echo a | tr a b","null":null}`))
	for source, want := range map[string]string{
		`printf '<%s>' {{printf "%q" .v}}`:                        `<a "b" $c>`,
		`printf '<%s>' '{"q":{{printf "%q" .v}}}'`:                `<{"q":"a \"b\" $c"}>`,
		`printf '<%s>' {{printf "-x '%s' %.1f" .v .half}}`:        `<-x><a "b" $c><0.5>`,
		`printf '<%s>' {{.n}} {{.id}} {{.null}} {{index . "no"}}`: `<2000000><12345678901234567890><><>`,
		`printf %s {{if .zero}}a{{else if gt .n 1.0}}b{{end}}`:    `b`,
		`printf %s $(( {{.n}} + 1 ))`:                             `2000001`,
		`{{raw .code}}; {{.code | raw}}; sh -c "{{.code}}"`:       "b\nb\nb\n",
	} {
		script, err := fill(source, data)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := runIn(t, "sh", script); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestUnsafePositionsAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		`echo $(( V ))`: "whole", `echo $[V]`: "whole", `(( V ))`: "whole", `let x=V`: "whole", `for ((i=V;;)); do :; done`: "whole",
		`echo $(( $(echo V) ))`: "whole", `[[ V -eq 1 ]]`: "whole", `a[V]=1`: "whole", `a=([V]=1)`: "whole", `echo >&V`: "whole", `echo ${a[V]:-b}`: "whole",
		`echo ${a:V}`: "would not stay", `echo ${a[V]}`: "${...}", `echo ${a#V}`: "${...}", `echo "${a:-'V'}"`: "${...}", `echo $'V'`: "$'...'",
		`[[ -v V ]]`: "name", `declare -i n=V`: "declaration", `export V`: "declaration", `echo @(V)`: "pattern", `V() { :; }`: "name",
		`eval echo V`: "eval", `trap 'rm V' EXIT`: "trap", `bash -lc "echo V"`: "sh -c", `sh -c 'eval V'`: "eval", `V`: "raw",
		`echo \V`: "backslash", `echo "$V"`: "backslash", "echo `echo \\\"V\\\"`": "backquotes",
		"cat <<V\na\n": "", "cat <<'a b'\nV\na b": "here-document", `echo 'V`: "not valid shell",
		`echo {{.nul}}`: "NUL", `echo {{raw .nul}}`: "NUL", `echo {{raw .mark}} V`: "U+FDD0", `echo {{.long}}`: "120 KiB", `echo {{.absent}}`: `"absent"`,
	} {
		data := map[string]any{"v": "a[$(touch made)]", "nul": "a\x00", "mark": markStart + "0" + markEnd, "long": strings.Repeat("x", maxArgument+1)}
		if script, err := fill(strings.ReplaceAll(source, "V", "{{.v}}"), data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want an error with %q", source, script.Text, err, want)
		}
	}
}

func TestOnlyOneKeyIsFilled(t *testing.T) {
	parsed, err := ParseShellWith(`printf '<%s>' {{ .dir }}/a '{{.Id}}' "{{.dir}}"`, "dir")
	if err != nil {
		t.Fatal(err)
	}
	script, err := parsed.Fill(map[string]any{"dir": "/my $dir"})
	if got := runIn(t, "sh", script); err != nil || got != "</my $dir/a><{{.Id}}></my $dir>" || !strings.Contains(script.Shown, "/my $dir/a") {
		t.Errorf("got %q, shown as %q, %v", got, script.Shown, err)
	}
}

// FuzzShell checks that a value never gets into the command's own text, and that
// each variable is expanded once, within double quotes or a here-document.
func FuzzShell(f *testing.F) {
	for i, p := range positions[:len(positions)-1] {
		f.Add(strings.ReplaceAll(p[0], "V", "{{.v}}"), "'$("+strconv.Itoa(i))
	}
	f.Fuzz(func(t *testing.T, source, v string) {
		const tag = "\u2603"
		script, err := fill(source, map[string]any{"v": tag + v})
		if err != nil || strings.Contains(source, "raw") || strings.Contains(source, "LUC_") || strings.Contains(source, "2603") || strings.Contains(source, tag) {
			return
		}
		if strings.Contains(script.Text, tag) {
			t.Fatalf("the value is in %q", script.Text)
		}
		if len(script.Environ) == 0 || strings.Contains(source, "sh") {
			return
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(script.Text), "")
		if err != nil {
			return // it fails in the shell too
		}
		if got := quotedExpansions(file); got != len(script.Environ) {
			t.Fatalf("%d of %d values are quoted in %q", got, len(script.Environ), script.Text)
		}
	})
}

func quotedExpansions(file *syntax.File) (count int) {
	quoted, documents := []bool{false}, map[syntax.Node]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		now := quoted[len(quoted)-1] || documents[node]
		switch node := node.(type) {
		case nil:
			quoted = quoted[:len(quoted)-1]
			return true
		case *syntax.Redirect:
			documents[node.Hdoc] = true
		case *syntax.DblQuoted:
			now = true
		case *syntax.CmdSubst:
			now = false
		case *syntax.ParamExp:
			if now && strings.HasPrefix(node.Param.Value, "LUC_VALUE_") {
				count++
			}
		}
		quoted = append(quoted, now)
		return true
	})
	return count
}
