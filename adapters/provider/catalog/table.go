package catalog

import (
	_ "embed"
	"iter"
	"sort"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// table has a line for each model of each provider, sorted by its first field:
//
//	model provider id listed|unlisted window max-output text|images efforts [price [above price]...]
//
// A price is five numbers: input, output, cache read, cache write and long cache write. Each
// further price holds for a prompt of more tokens than the number before it. An unlisted
// model is retired, or an alias, or made for other work. A limit of 0 is not known.
//
// `python3 adapters/provider/catalog/generate.py` writes it.
//
//go:embed models.txt
var table string

const (
	// noEfforts stands for an empty list of efforts.
	noEfforts = "-"
	// priceFields is how many numbers a price has.
	priceFields = 5
)

// row is a line of the table. facts are the fields from the window on.
type row struct {
	model, provider, id string
	listed              bool
	facts               string
}

func parseRow(line string) row {
	var r row
	r.model, line, _ = strings.Cut(line, " ")
	r.provider, line, _ = strings.Cut(line, " ")
	r.id, line, _ = strings.Cut(line, " ")
	status, facts, _ := strings.Cut(line, " ")
	r.listed = status == "listed"
	r.facts = facts
	return r
}

// rowsFrom yields the rows whose model starts with prefix, in the table's order.
func rowsFrom(prefix string) iter.Seq[row] {
	return func(yield func(row) bool) {
		// The binary search is over bytes, each of which stands for the line that holds it.
		first := sort.Search(len(table), func(offset int) bool {
			lineStart := strings.LastIndexByte(table[:offset], '\n') + 1
			return parseRow(table[lineStart:]).model >= prefix
		})
		for line := range strings.Lines(table[first:]) {
			r := parseRow(line)
			if !strings.HasPrefix(r.model, prefix) || !yield(r) {
				return
			}
		}
	}
}

// rowsOf yields the rows of one model, its maker's first.
func rowsOf(model string) iter.Seq[row] {
	return func(yield func(row) bool) {
		for r := range rowsFrom(model) {
			if r.model != model || !yield(r) {
				return
			}
		}
	}
}

func (r row) hasWindow() bool { return !strings.HasPrefix(r.facts, "0 ") }

// info parses the row's facts.
func (r row) info() model.Info {
	facts := strings.Fields(r.facts)
	info := model.Info{
		Window:    int(number(facts[0])),
		MaxOutput: int(number(facts[1])),
		TextOnly:  facts[2] == "text",
		Price:     parsePrice(facts[4:]),
	}
	if facts[3] != noEfforts {
		for effort := range strings.SplitSeq(facts[3], ",") {
			info.Efforts = append(info.Efforts, api.Effort(effort))
		}
	}
	return info
}

// parsePrice parses a price with its tiers. It returns nil for no fields.
func parsePrice(fields []string) *api.Price {
	if len(fields) == 0 {
		return nil
	}
	price := &api.Price{
		Input:          number(fields[0]),
		Output:         number(fields[1]),
		CacheRead:      number(fields[2]),
		CacheWrite:     number(fields[3]),
		LongCacheWrite: number(fields[4]),
	}
	if tier := fields[priceFields:]; len(tier) > 0 {
		price.Tier = &api.PriceTier{Above: int64(number(tier[0])), Price: *parsePrice(tier[1:])}
	}
	return price
}

// number ignores errors, since a test reads every row back.
func number(field string) float64 {
	n, _ := strconv.ParseFloat(field, 64)
	return n
}
