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
//	model provider id window max-output text|images efforts [input output cache-read cache-write]
//
// `go test ./adapters/provider/catalog -update` writes it.
//
//go:embed models.txt
var table string

// noEfforts stands for an empty list of efforts.
const noEfforts = "-"

// row is a line of the table. facts are the fields after the id.
type row struct{ model, provider, id, facts string }

func parseRow(line string) (r row) {
	r.model, line, _ = strings.Cut(line, " ")
	r.provider, line, _ = strings.Cut(line, " ")
	r.id, r.facts, _ = strings.Cut(line, " ")
	return r
}

// rowsOf yields the rows of one model, its maker's first.
func rowsOf(model string) iter.Seq[row] {
	return func(yield func(row) bool) {
		// The binary search is over bytes, each of which stands for the line that holds it.
		first := sort.Search(len(table), func(offset int) bool {
			lineStart := strings.LastIndexByte(table[:offset], '\n') + 1
			return parseRow(table[lineStart:]).model >= model
		})
		for line := range strings.Lines(table[first:]) {
			if r := parseRow(line); r.model != model || !yield(r) {
				return
			}
		}
	}
}

// info parses the row's facts. It ignores errors, since a test reads every row back.
func (r row) info() model.Info {
	facts := strings.Fields(r.facts)
	number := func(i int) float64 {
		n, _ := strconv.ParseFloat(facts[i], 64)
		return n
	}
	info := model.Info{Window: int(number(0)), MaxOutput: int(number(1)), TextOnly: facts[2] == "text"}
	if facts[3] != noEfforts {
		for effort := range strings.SplitSeq(facts[3], ",") {
			info.Efforts = append(info.Efforts, api.Effort(effort))
		}
	}
	if len(facts) > 4 {
		info.Price = &api.Price{Input: number(4), Output: number(5), CacheRead: number(6), CacheWrite: number(7)}
	}
	return info
}
