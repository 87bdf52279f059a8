package notebook

import (
	"strings"
	"testing"
)

func withOutputs(outputs string) string {
	return `{"nbformat":4,"metadata":{"language_info":{"name":"python"}},"cells":[{"id":"a","cell_type":"code","execution_count":2,"source":["x\n","y"],"outputs":[` + outputs + `]}]}`
}

func TestView(t *testing.T) {
	v := parse(t, withOutputs(`{"output_type":"stream","name":"stderr","text":["10%\r","100%\r\n","done\n"]},
		{"output_type":"error","ename":"E","evalue":"v","traceback":["\u001b[0;31mE\u001b[0m","at 1"]},
		{"output_type":"display_data","data":{"text/html":"<b>","image/png":["YW\n","Jj\n"],"text/plain":["<Figure>"]}}`)).View()
	equal(t, v.Text, `<notebook cells="1" language="python">
<cell id="a" type="code" execution_count="2">
x
y
<output type="stderr">
100%
done
</output>
<output type="error">
E
at 1
</output>
<output type="display_data">
[image]
<Figure>
[also stored as text/html]
</output>
</cell>
</notebook>
`)
	if data, err := v.Pictures[0].Data(); string(data) != "abc" || v.Pictures[0].Line != 14 {
		t.Errorf("got %q at line %d, %v", data, v.Pictures[0].Line, err)
	}
}

func TestOutputsAreBounded(t *testing.T) {
	long := `{"output_type":"stream","text":"first` + strings.Repeat("é", 3000) + `last"}`
	shown := string(parse(t, withOutputs(strings.Repeat(long+",", 49)+long)).View().Text)
	for part, want := range map[string]int{"first": 20, "last": 20, "2009 bytes are left out": 20, ".cells[0].outputs[49]": 1, "30 of 50 outputs are left out": 1} {
		if got := strings.Count(shown, part); got != want {
			t.Errorf("%q occurs %d times", part, got)
		}
	}
}

func TestEscapesAreDroppedButLaterLinesStay(t *testing.T) {
	const text = `\u001b[1m10%\r\tdoné\u001b[0m\n\u001b]8;;target\u0007link\u001b]8;;\u0007\nopen\u001b]0;title\nlast`
	shown := string(parse(t, withOutputs(`{"output_type":"stream","text":"`+text+`"}`)).View().Text)
	if !strings.Contains(shown, ">\n\tdoné\nlink\nopen\nlast\n</output>") {
		t.Errorf("got %q", shown)
	}
}
