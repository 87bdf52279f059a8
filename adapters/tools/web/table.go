package web

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxSpan bounds the columns that spanning cells add to a row.
const maxSpan = 32

// registerTables replaces the library's table plugin, which allocates whatever a
// colspan says and pads every row to the longest.
func registerTables(c *converter.Converter) {
	for _, tag := range []string{"caption", "tr", "td", "th"} {
		c.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityStandard)
	}
	c.Register.RendererFor("table", converter.TagTypeBlock, renderTable, converter.PriorityEarly)
}

// renderTable writes a table as Markdown. A table that holds headings, code or another
// table is a page's layout, and is left to be rendered as ordinary blocks.
func renderTable(ctx converter.Context, w converter.Writer, table *html.Node) converter.RenderStatus {
	var rows, captions []*html.Node
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Table, atom.Pre, atom.H1, atom.H2, atom.H3:
			return converter.RenderTryNext
		case atom.Tr:
			rows = append(rows, n)
		case atom.Caption:
			captions = append(captions, n)
		}
	}
	inline := func(n *html.Node) string {
		var b bytes.Buffer
		ctx.RenderChildNodes(ctx, &b, n)
		return strings.ReplaceAll(strings.Join(strings.Fields(b.String()), " "), "|", `\|`)
	}
	var b strings.Builder
	for _, caption := range captions {
		b.WriteString(inline(caption) + "\n\n")
	}
	var covered [maxSpan]int // for each column, the first row that no cell above reaches into
	for y, row := range rows {
		var cells []string
		for cell := range row.ChildNodes() {
			if cell.Type != html.ElementNode {
				continue
			}
			for len(cells) < maxSpan && covered[len(cells)] > y {
				cells = append(cells, "")
			}
			x := len(cells)
			cells = append(cells, inline(cell))
			for end := min(x+span(cell, "colspan"), maxSpan); x < end; x++ {
				covered[x] = y + span(cell, "rowspan")
				if x == len(cells) {
					cells = append(cells, "")
				}
			}
		}
		b.WriteString("| " + strings.Join(cells, " | ") + " |\n")
		if y == 0 {
			b.WriteString(strings.Repeat("|---", max(len(cells), 1)) + "|\n")
		}
	}
	_, _ = w.WriteString("\n\n" + b.String() + "\n\n")
	return converter.RenderSuccess
}

// span returns a cell's colspan or rowspan.
func span(cell *html.Node, key string) int {
	// ParseUint gives 0 for what is no number, and the maximum for a number that is too large.
	n, _ := strconv.ParseUint(attribute(cell.Attr, key), 10, 16)
	return max(int(n), 1)
}
