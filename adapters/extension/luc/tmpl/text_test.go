package tmpl

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"text/template"
)

func TestMissingKeys(t *testing.T) {
	const source = `{{.a}}|{{.no}}|{{.no.nor}}|{{printf "%q %3s" .a .a}}`
	tolerant, _ := ParseText("body", source, Tolerate)
	if got, err := tolerant.Fill(map[string]any{"a": "x"}); got != `x|||"x"   x` || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	strict, _ := ParseText("body", source, Fail)
	if _, err := strict.Fill(map[string]any{"a": "x"}); err == nil || !strings.Contains(err.Error(), `"no"`) {
		t.Errorf("got %v", err)
	}
}

func TestNumbersKeepTheirDigitsAndTheirValue(t *testing.T) {
	data := Arguments([]byte(`{"n":2,"v":1.10,"z":0.00,"e":1e3,"id":12345678901234567890}`))
	for source, want := range map[string]string{
		`{{.n}} {{.v}} {{.z}} {{.e}} {{.id}} {{printf "%s %.1f %.1f" .z .z .v}}`:                   "2 1.10 0.00 1e3 12345678901234567890 0.00 0.0 1.1",
		`{{if .z}}a{{else}}b{{end}} {{with .v}}{{.}}{{end}} {{or .z "d"}} {{and .z 1}} {{not .z}}`: "b 1.10 d 0.00 true",
		`{{eq .n 2}} {{eq .z 0}} {{ne .v 1.1}} {{gt .v 1}} {{le .e .n}} {{eq .n 1 2.0}}`:           "true true false true false true",
	} {
		text, err := ParseText("body", source, Fail)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := text.Fill(data); got != want || err != nil {
			t.Errorf("%s: got %q, %v", source, got, err)
		}
	}
}

func TestRunawayTemplatesEnd(t *testing.T) {
	for _, source := range []string{
		`{{range 9000000000000}}{{end}}`,
		`{{range 9000000000000}}{{continue}}{{end}}`,
		`{{range 1000}}{{$.big}}{{end}}`,
		`{{define "a"}}{{template "a"}}{{template "a"}}{{end}}{{template "a"}}`,
		`{{$x := "a"}}{{range 60}}{{$x = print $x $x}}{{end}}`,
		`{{$x := "a"}}{{range 60}}{{$x = printf "%s%s" $x $x}}{{end}}`,
		`{{$x := "\\"}}{{range 60}}{{$x = js $x}}{{end}}`,
		`{{printf "` + strings.Repeat("%999999[1]s", 5000) + `" "a"}}`,
		`{{println` + strings.Repeat(" .big", 10000) + `}}`,
	} {
		text, err := ParseText("body", source, Tolerate)
		if err == nil {
			_, err = text.Fill(map[string]any{"big": strings.Repeat("x", 1<<20)})
		}
		if !errors.Is(err, errTooMuch) {
			t.Errorf("%.60s: got %v", source, err)
		}
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"\n{{.a.b}}":          `body:2:4: executing "body" at <.a.b>: can't evaluate field b`,
		`{{index .a 1}}`:      "out of range",
		`{{slice .a 1 0}}`:    "invalid slice index",
		`{{lt .a 1}}`:         "two texts or two numbers",
		`{{len 1}}`:           "len of type int",
		`{{range .a}}{{end}}`: "range can't iterate",
		`{{.a 1}}`:            "not a method but has arguments",
		`{{not}}`:             "wrong number of args",
		`{{template "x"}}`:    `template "x" not defined`,
		`{{exec}}`:            "not defined",
		`{{_output .a}}`:      "not defined",
	} {
		text, err := ParseText("body", source, Fail)
		if err == nil {
			_, err = text.Fill(map[string]any{"a": "x"})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", source, err)
		}
	}
}

// FuzzText checks that instrumenting a template does not change the text that it makes.
func FuzzText(f *testing.F) {
	for _, source := range []string{
		``, `a {{- .s}} {{.n}} {{.o.k}} {{.l}} {{.null}} {{.no}} {{(index .l 2).k}} {{$.s}}{{/* c */}}`,
		`{{if .no}}a{{else if .l}}b{{else}}c{{end}}{{with .o}}{{.k}}{{end}}{{with $x := .zero}}a{{else with .s}}{{.}}{{$x}}{{end}}`,
		`{{range $i, $e := .l}}{{if eq $i 0}}{{continue}}{{end}}{{$e}}{{break}}{{end}}{{range $k, $v := .o}}{{$k}}={{$v}}{{end}}`,
		`{{range .no}}a{{else}}b{{end}}{{range $i := 3}}{{$i}}{{.}}{{end}}{{$x := 1}}{{range .l}}{{$x = .}}{{$y := 2}}{{end}}{{$x}}`,
		`{{range 2}}a{{range $.no}}{{else}}b{{break}}c{{end}}d{{range $.no}}{{else}}{{continue}}{{end}}e{{end}}`,
		`{{define "t"}}<{{.}}{{$}}>{{end}}{{template "t" .s}}{{template "t"}}{{block "b" .n}}{{.}}{{end}}`,
		`{{and .s .n}}{{and .no (index .s 9)}}{{or .no .zero "d"}}{{.s | or .no}}{{not .t}}{{len .s}}{{len .l}}{{len .o}}`,
		`{{index .s 0}}{{index .o "k"}}{{index .o "no"}}{{slice .s 1}}{{slice .s 1 2}}{{slice .l 0 1 2}}{{slice .l}}`,
		`{{eq .s "a" "text"}}{{ne .t false}}{{eq .null nil}}{{eq .no "a"}}{{lt .n 2.0}}{{le 1 1}}{{gt "b" "a"}}{{ge (index .s 0) 'a'}}`,
		`{{1}} {{1.0}} {{1e3}} {{0x1e}} {{'e'}} {{-2}} {{true}} {{.s | printf "%q %5.1f %v" .s .n}}{{print 1 2 "a" .no}}{{println .s}}`,
		`{{html "<a>"}}{{js "'"}}{{urlquery "a b" .s}}{{.s | len | print}}`,
	} {
		f.Add(source)
	}
	data := Arguments([]byte(`{"s":"text","n":1.5,"zero":0,"t":true,"null":null,"l":["a",2,{"k":3}],"o":{"k":"v","a":[]}}`))
	f.Fuzz(func(t *testing.T, source string) {
		text, err := ParseText("body", source, Tolerate)
		var got string
		if err == nil {
			got, err = text.Fill(data)
		}
		// printf is not given the values themselves, so it cannot show their types or addresses.
		if errors.Is(err, errTooMuch) || regexp.MustCompile(`%[^a-zA-Z]*[*Tpw]|String|no value|\di`).MatchString(source) {
			return
		}
		var want strings.Builder
		theirs, refused := template.New("body").Parse(source)
		if refused != nil || theirs.Execute(&want, data) != nil || strings.Contains(want.String(), "!(") {
			return
		}
		const none = "<no value>"
		if err != nil || strings.ReplaceAll(got, none, "") != strings.ReplaceAll(want.String(), none, "") {
			t.Errorf("got %q, %v; want %q", got, err, &want)
		}
	})
}
