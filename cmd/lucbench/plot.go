package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
)

// plot draws a panel of bars for each metric that has a target. A panel has
// its own linear scale, from zero.
func plot(agents []agent, results []metricResult) []byte {
	const (
		columns    = 2
		panelWidth = 400
		barStart   = 80
		longestBar = 240
		lineHeight = 18
		margin     = 16
	)
	panelHeight := (len(agents) + 2) * lineHeight
	results = slices.DeleteFunc(slices.Clone(results), func(s metricResult) bool { return s.target == 0 })
	width := columns*panelWidth + margin
	height := (len(results)+columns-1)/columns*panelHeight + 2*margin

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" height="%d" `+
		`font-family="sans-serif" font-size="12" fill="#1f2328">
<title>luc beside its peers</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%[3]d" y="%d" fill="#59636e">Shorter is better. Each panel has its own scale.</text>
`, width, height, margin, height-margin)
	for i, s := range results {
		fmt.Fprintf(&svg, "<g transform=\"translate(%d %d)\">\n<text y=\"10\" font-weight=\"bold\">%s</text>\n",
			margin+i%columns*panelWidth, margin+i/columns*panelHeight, html.EscapeString(s.label))
		var shown []int
		var highest float64
		for agent, samples := range s.samples {
			if len(samples) > 0 {
				shown = append(shown, agent)
				highest = max(highest, s.median(agent))
			}
		}
		for line, agent := range shown {
			y := (line + 1) * lineHeight
			length := max(1, longestBar*s.median(agent)/highest)
			colour := "#9aa4af"
			if agent == 0 {
				colour = "#0969da"
			}
			fmt.Fprintf(&svg, `<text y="%d">%s</text>`, y+11, agents[agent].name)
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="13" fill="%s"/>`, barStart, y, length, colour)
			fmt.Fprintf(&svg, `<text x="%.1f" y="%d">%s %s</text>`+"\n", barStart+length+5, y+11, number(s.median(agent)), s.unit)
		}
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
