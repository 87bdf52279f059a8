package toolnames

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// direction says whether a translation goes from luc's names to the external names, or back.
type direction bool

const (
	exporting direction = true
	importing direction = false
)

// order returns the two names as the source and the result of a translation.
func (dir direction) order(internal, external string) (from, to string) {
	if dir == exporting {
		return internal, external
	}
	return external, internal
}

// object is a JSON object that keeps its order, and any key that is given twice. The engine
// refuses a repeated key, so a translation must not hide the repeat, as a JSON editor would.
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
		out = append(out, quote(m.key)...)
		out = append(out, ':')
		out = append(out, m.value...)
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

// without removes members by key. It ignores case, as some readers of JSON do.
func (o object) without(keys ...string) object {
	return slices.DeleteFunc(o, func(m member) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, m.key) })
	})
}

// translate renames and converts fields. A member that already has a field's new name is
// dropped: always when exporting, and when importing if the field is given too.
func (o object) translate(fields []field, dir direction) object {
	for _, f := range fields {
		from, to := dir.order(f.internal, f.external)
		if from != to && (o.get(from) != nil || dir == exporting) {
			o = o.without(to)
		}
		convert := f.imported
		if dir == exporting {
			convert = f.exported
		}
		for i, m := range o {
			if m.key != from {
				continue
			}
			o[i].key = to
			if convert != nil {
				o[i].value = convert(m.value)
			}
		}
	}
	return o
}
