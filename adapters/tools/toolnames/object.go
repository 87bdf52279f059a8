package toolnames

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

type direction bool

const (
	outward direction = true
	inward  direction = false
)

func (way direction) order(inner, outer string) (from, to string) {
	if way == outward {
		return inner, outer
	}
	return outer, inner
}

// object is a JSON object that keeps its order, and any key that is given twice.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func parseObject(text []byte) (o object, ok bool) {
	root := gjson.ParseBytes(text)
	if !root.IsObject() || !json.Valid(text) {
		return nil, false
	}
	for key, value := range root.ForEach {
		o = append(o, member{strings.ToValidUTF8(key.Str, "\ufffd"), json.RawMessage(value.Raw)})
	}
	return o, true
}

func (o object) encode() json.RawMessage {
	out := []byte("{")
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, quote(m.key)...), ':'), m.value...)
	}
	return append(out, '}')
}

func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

func (o object) get(key string) json.RawMessage {
	for _, m := range o {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// without ignores case, as some readers of JSON do.
func (o object) without(keys ...string) object {
	return slices.DeleteFunc(o, func(m member) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, m.key) })
	})
}

// translate renames and converts fields. One that has a new name already gives way.
func (o object) translate(fields []field, way direction) object {
	for _, f := range fields {
		from, to := way.order(f.inner, f.outer)
		if from != to && (o.get(from) != nil || way == outward) {
			o = o.without(to)
		}
		convert := f.imported
		if way == outward {
			convert = f.exported
		}
		for i, m := range o {
			if m.key != from {
				continue
			}
			if o[i].key = to; convert != nil {
				o[i].value = convert(m.value)
			}
		}
	}
	return o
}
