package pdf

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Pages lists ranges of pages, in the order in which they are wanted.
type Pages []pageRange

// pageRange includes both of its ends, which count from 1.
type pageRange struct{ first, last int }

// maxRanges keeps the note that says how to continue short.
const maxRanges = 20

// ParsePages reads a list such as "3", "1-5", "7-" or "1,4-6". A blank text gives no pages.
func ParsePages(list string) (Pages, error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	var pages Pages
	for part := range strings.SplitSeq(list, ",") {
		r, ok := parseRange(part)
		if !ok || len(pages) == maxRanges {
			return nil, fmt.Errorf(`pages cannot be %.60q; give "3", "1-5" or up to %d of those with commas between, counting from 1`,
				list, maxRanges)
		}
		pages = append(pages, r)
	}
	return pages, nil
}

func parseRange(text string) (r pageRange, ok bool) {
	from, to, isRange := strings.Cut(strings.ReplaceAll(text, "–", "-"), "-")
	first, err := strconv.Atoi(strings.TrimSpace(from))
	last := first
	switch {
	case err != nil || !isRange:
	case strings.TrimSpace(to) == "":
		last = math.MaxInt
	default:
		last, err = strconv.Atoi(strings.TrimSpace(to))
	}
	return pageRange{first, last}, err == nil && first >= 1 && first <= last
}

// String returns the list as ParsePages reads it.
func (p Pages) String() string {
	parts := make([]string, len(p))
	for i, r := range p {
		parts[i] = strconv.Itoa(r.first)
		if r.last > r.first {
			parts[i] += "-" + strconv.Itoa(r.last)
		}
	}
	return strings.Join(parts, ",")
}

// within returns the pages that a document of total pages has.
func (p Pages) within(total int) Pages {
	var kept Pages
	for _, r := range p {
		if r.first <= total {
			kept = append(kept, pageRange{r.first, min(r.last, total)})
		}
	}
	return kept
}

// rest returns the list without its first page.
func (p Pages) rest() Pages {
	if p[0].first == p[0].last {
		return p[1:]
	}
	return append(Pages{{p[0].first + 1, p[0].last}}, p[1:]...)
}

func (p Pages) single() bool { return len(p) == 1 && p[0].first == p[0].last }
