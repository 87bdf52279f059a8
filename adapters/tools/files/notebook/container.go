package notebook

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// container is a JSON array or object, cut into pieces that join to its exact text.
type container struct {
	// open and close are the brackets with the blanks inside them.
	open, close string
	items       []item
	// commas holds the comma and blanks between each two items.
	commas []string
}

// item is an element of an array or a member of an object.
type item struct {
	key   string // a member's key, decoded
	label string // a member's text from its key up to where the value starts
	value string
}

// parseContainer cuts the text of a valid array or object.
func parseContainer(raw string) container {
	var c container
	parsed := gjson.Parse(raw)
	end := 0 // of the previous item
	for key, value := range parsed.ForEach {
		start := value.Index
		if parsed.IsObject() {
			start = key.Index
		}
		if end == 0 {
			c.open = raw[:start]
		} else {
			c.commas = append(c.commas, raw[end:start])
		}
		c.items = append(c.items, item{key.Str, raw[start:value.Index], value.Raw})
		end = value.Index + len(value.Raw)
	}
	c.close = raw[end:]
	return c
}

func (c *container) String() string {
	var b strings.Builder
	b.WriteString(c.open)
	for i, it := range c.items {
		if i > 0 {
			b.WriteString(c.commas[i-1])
		}
		b.WriteString(it.label)
		b.WriteString(it.value)
	}
	b.WriteString(c.close)
	return b.String()
}

func (c *container) index(key string) int {
	return slices.IndexFunc(c.items, func(it item) bool { return it.key == key })
}

// insert puts an item before the item at i, spaced as its neighbours are. The container must not be empty.
func (c *container) insert(i int, it item) {
	comma := "," + c.open[1:]
	if len(c.commas) > 0 {
		comma = c.commas[min(i, len(c.commas)-1)]
	}
	c.items = slices.Insert(c.items, i, it)
	c.commas = slices.Insert(c.commas, min(i, len(c.commas)), comma)
}

func (c *container) remove(i int) {
	c.items = slices.Delete(c.items, i, i+1)
	if len(c.items) == 0 {
		c.open = c.open[:1]
		c.close = strings.TrimSpace(c.close)
		return
	}
	at := min(i, len(c.commas)-1)
	c.commas = slices.Delete(c.commas, at, at+1)
}
