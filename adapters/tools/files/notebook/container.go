package notebook

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// sequence is a JSON array or object, cut into pieces that join to its exact text.
type sequence struct {
	// open and close are the brackets with the blanks inside them.
	open, close string
	items       []item
	// commas holds what stands between each two items.
	commas []string
}

// item is an element or a member. A member's label is its key up to where the value starts.
type item struct{ key, label, value string }

// split cuts the text of a valid array or object.
func split(raw string) (s sequence) {
	parsed, end := gjson.Parse(raw), 0
	for key, value := range parsed.ForEach {
		start := value.Index
		if parsed.IsObject() {
			start = key.Index
		}
		if end == 0 {
			s.open = raw[:start]
		} else {
			s.commas = append(s.commas, raw[end:start])
		}
		s.items = append(s.items, item{key.Str, raw[start:value.Index], value.Raw})
		end = value.Index + len(value.Raw)
	}
	s.close = raw[end:]
	return s
}

func (s *sequence) String() string {
	var b strings.Builder
	b.WriteString(s.open)
	for i, it := range s.items {
		if i > 0 {
			b.WriteString(s.commas[i-1])
		}
		b.WriteString(it.label)
		b.WriteString(it.value)
	}
	b.WriteString(s.close)
	return b.String()
}

func (s *sequence) index(key string) int {
	return slices.IndexFunc(s.items, func(it item) bool { return it.key == key })
}

// insert puts an item before the one at i, set off as its neighbours are. It needs one.
func (s *sequence) insert(i int, it item) {
	comma, at := ","+s.open[1:], min(i, len(s.commas))
	if len(s.commas) > 0 {
		comma = s.commas[min(i, len(s.commas)-1)]
	}
	s.items, s.commas = slices.Insert(s.items, i, it), slices.Insert(s.commas, at, comma)
}

func (s *sequence) remove(i int) {
	if s.items = slices.Delete(s.items, i, i+1); len(s.items) == 0 {
		s.open, s.close = s.open[:1], strings.TrimSpace(s.close)
		return
	}
	at := min(i, len(s.commas)-1)
	s.commas = slices.Delete(s.commas, at, at+1)
}
