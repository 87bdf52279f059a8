package chat

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
)

// reasoningDetails gathers OpenRouter's reasoning_details, or LiteLLM's thinking_blocks. An item with text
// comes a token at a time and its signature last; the signature holds only for
// the whole text, so the pieces are joined again. The rest stays as it came.
type reasoningDetails []*detail

type detail struct {
	kind, index string
	textField   string // the field whose text is streamed, or "" for an item that comes whole
	text        fragment.Text
	fields      []field
}

// field is a name and a value, both as JSON.
type field struct{ name, value string }

func (f field) isEmpty() bool { return f.value == "" || f.value == `""` || f.value == "null" }

// has reports whether the item has a field of that name that is not empty.
func (d *detail) has(name string) bool {
	return slices.ContainsFunc(d.fields, func(f field) bool { return f.name == `"`+name+`"` && !f.isEmpty() })
}

// signed returns the items that have a signature or are encrypted. Claude refuses any others.
func (r reasoningDetails) signed() reasoningDetails {
	return slices.DeleteFunc(slices.Clone(r), func(d *detail) bool { return !d.has("signature") && !d.has("data") })
}

func (r *reasoningDetails) add(list gjson.Result, budget *fragment.Budget) {
	list.ForEach(func(_, item gjson.Result) bool {
		if item.IsObject() {
			r.detailFor(item, budget).add(item, budget)
		}
		return !budget.Exceeded()
	})
}

// detailFor returns the detail that item continues, or a new one.
func (r *reasoningDetails) detailFor(item gjson.Result, budget *fragment.Budget) *detail {
	kind := item.Get("type").Str
	index := item.Get("index").Raw
	if n := len(*r); n > 0 {
		last := (*r)[n-1]
		isOver := kind == "thinking" && last.has("signature") // Older versions of LiteLLM give these no index.
		if last.textField != "" && last.kind == kind && last.index == index && !isOver {
			return last
		}
	}
	budget.SpendBlock()
	d := &detail{kind: strings.Clone(kind), index: strings.Clone(index)}
	if kind == "reasoning.text" || kind == "reasoning.summary" || kind == "thinking" {
		d.textField = strings.TrimPrefix(d.kind, "reasoning.")
	}
	*r = append(*r, d)
	return d
}

// add appends the item's text, and keeps the first value of each other field that is not empty.
func (d *detail) add(item gjson.Result, budget *fragment.Budget) {
	// Some versions of LiteLLM repeat the whole text with the signature.
	isRepeat := item.Get("signature").Str != "" && item.Get("thinking").Str == d.text.String() && d.kind == "thinking"
	item.ForEach(func(key, value gjson.Result) bool {
		i := slices.IndexFunc(d.fields, func(f field) bool { return f.name == key.Raw })
		if i < 0 {
			budget.Spend(len(key.Raw) + 256) // The surcharge bounds the number of fields, and so the search above.
			i = len(d.fields)
			d.fields = append(d.fields, field{name: strings.Clone(key.Raw)})
		}
		if key.Str == d.textField && !isRepeat {
			d.text.AddJSON(value, budget)
		}
		if d.fields[i].isEmpty() {
			budget.Spend(len(value.Raw))
			d.fields[i].value = strings.Clone(value.Raw)
		}
		return !budget.Exceeded()
	})
}

// encode returns the items as a JSON array, or "" if there are none.
func (r reasoningDetails) encode() string {
	if len(r) == 0 {
		return ""
	}
	items := make([]string, len(r))
	for i, d := range r {
		fields := make([]string, len(d.fields))
		for j, f := range d.fields {
			if text := d.text.String(); text != "" && f.name == `"`+d.textField+`"` {
				f.value = string(rawjson.AppendQuoted(nil, text))
			}
			fields[j] = f.name + ":" + f.value
		}
		items[i] = "{" + strings.Join(fields, ",") + "}"
	}
	return strings.ToValidUTF8("["+strings.Join(items, ",")+"]", "\ufffd")
}
