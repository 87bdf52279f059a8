package agentsdk

import (
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
)

// prompt is a user frame.
type prompt struct {
	uuid   string
	text   string
	images []api.Attachment
	// verbatim says that the text is never a slash command.
	verbatim bool
	// message is as the program has sent it.
	message json.RawMessage
	// err is why the frame cannot become a turn. It is reported when the frame's turn has come.
	err error
}

type contentBlock struct {
	Type, Text string
	Source     struct {
		Type string
		Data []byte
	}
}

func parsePrompt(line []byte) *prompt {
	var user struct {
		UUID           string            `json:"uuid"`
		Message        json.RawMessage   `json:"message"`
		ClientComposed bool              `json:"client_composed"`
		ShouldQuery    *bool             `json:"shouldQuery"`
		Priority       string            `json:"priority"`
		PastedContent  []json.RawMessage `json:"pasted_content"`
	}
	err := json.Unmarshal(line, &user)
	p := &prompt{uuid: user.UUID, verbatim: user.ClientComposed, message: user.Message}
	if p.uuid == "" {
		p.uuid = uuid.NewString()
	}
	switch {
	case err != nil:
		p.err = invalid("a user frame cannot be read: %v", err)
	case user.ShouldQuery != nil && !*user.ShouldQuery:
		p.err = invalid("luc does not support shouldQuery: false; put the text into the next prompt")
	case user.Priority == "now":
		p.err = invalid("luc does not support the priority now; interrupt the turn, and then send the prompt")
	case len(user.PastedContent) > 0:
		p.err = invalid("luc does not support pasted_content; put the text into the message")
	default:
		p.err = p.readContent()
	}
	return p
}

func (p *prompt) readContent() error {
	var plain struct{ Content string }
	if json.Unmarshal(p.message, &plain) == nil {
		p.text = plain.Content
		return nil
	}
	var message struct{ Content []contentBlock }
	if err := json.Unmarshal(p.message, &message); err != nil {
		return invalid("a user frame needs a message whose content is text or a list of blocks: %v", err)
	}
	var texts []string
	for _, block := range message.Content {
		switch {
		case block.Type == "text":
			texts = append(texts, block.Text)
		case block.Type == "image" && block.Source.Type == "base64":
			p.images = append(p.images, api.Attachment{Data: block.Source.Data})
		default:
			return invalid("luc does not support this %.40q block in a prompt; send text, and images in base64", block.Type)
		}
	}
	p.text = strings.Join(texts, "\n\n")
	return nil
}
