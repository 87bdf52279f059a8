package window

import (
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/model"
)

// maxParts bounds the requests of one summary, as after a switch from a window
// of a million tokens to one of eight thousand.
const maxParts = 8

// Transcript writes messages as plain text for a request without tools, in
// parts of at most partBytes. To need few parts it cuts the longest items; to
// stay within maxParts it leaves out the middle.
func Transcript(messages []*model.Message, partBytes int) (parts []string) {
	const minItem, maxToolText = 300, 4000
	var items []string
	for _, m := range messages {
		m = m.WithoutImages()
		switch m.Role {
		case model.User:
			items = append(items, "[user]\n"+m.Text)
		case model.ToolResult:
			items = append(items, "[result of "+m.Tool+"]\n"+render.Shorten(m.Text, maxToolText))
		}
		for _, block := range m.Blocks {
			switch block.Type {
			case api.BlockText:
				items = append(items, "[assistant]\n"+block.Text)
			case api.BlockToolCall:
				items = append(items, "[call of "+block.Call.Name+"]\n"+render.Shorten(block.Call.Arguments, maxToolText))
			}
		}
	}
	// What people and the model said is worth more parts; tool text is not.
	toolShare := max(fairShare(items, partBytes-2*len(items)), minItem)
	var part strings.Builder
	for _, item := range items {
		if strings.HasPrefix(item, "[call") || strings.HasPrefix(item, "[result") {
			item = render.Shorten(item, toolShare)
		}
		item = render.Shorten(item, partBytes/2)
		if part.Len()+len(item)+2 > partBytes {
			parts = append(parts, part.String())
			part.Reset()
		}
		part.WriteString(item + "\n\n")
	}
	parts = append(parts, part.String())
	if len(parts) > maxParts {
		parts = append(parts[:1], parts[len(parts)-maxParts+1:]...)
		parts[1] = "[Many steps are left out here.]\n\n" + parts[1]
	}
	return parts
}
