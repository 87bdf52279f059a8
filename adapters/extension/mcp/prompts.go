package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// command returns one of the server's prompts as a slash command.
func (s *server) command(p offeredPrompt) hook.Command {
	about := api.Command{Name: p.command, Description: cmp.Or(p.Description, p.Title), ArgumentHint: p.hint(), Source: s.title()}
	return hook.Command{Command: about, Run: func(ctx context.Context, session hook.Session, text string) (hook.Expansion, error) {
		arguments, err := p.arguments(text)
		if err != nil {
			return hook.Expansion{}, err
		}
		reply, err := request(ctx, s, session, func(ctx context.Context, c *sdk.ClientSession) (*sdk.GetPromptResult, error) {
			return c.GetPrompt(ctx, &sdk.GetPromptParams{Name: p.Name, Arguments: arguments})
		})
		if err != nil {
			return hook.Expansion{}, err
		}
		out := resultBuilder{textOnly: true}
		role := sdk.Role("user")
		for _, message := range reply.Messages {
			if message == nil {
				continue
			}
			if message.Role != role {
				role = message.Role
				out.addText(fmt.Sprintf("[%s]", role))
			}
			out.addBlock(message.Content)
		}
		if len(p.Arguments) == 0 {
			out.addText(text) // No argument took what the user typed, so it follows the prompt.
		}
		prompt := strings.TrimSpace(out.result().Text)
		if prompt == "" {
			return hook.Expansion{}, fmt.Errorf("%s sent an empty prompt", s.title())
		}
		return hook.Expansion{Prompt: prompt}, nil
	}}
}

func (p offeredPrompt) hint() string {
	words := make([]string, len(p.Arguments))
	for i, a := range p.Arguments {
		words[i] = "[" + a.Name + "]"
		if a.Required {
			words[i] = "<" + a.Name + ">"
		}
	}
	return strings.Join(words, " ")
}

// arguments splits what the user typed among the prompt's arguments. Each argument gets
// a word or a quotation, in order, and the last argument gets all the rest.
func (p offeredPrompt) arguments(text string) (map[string]string, error) {
	values := map[string]string{}
	for i, a := range p.Arguments {
		text = strings.TrimSpace(text)
		word, rest := firstWord(text)
		if i == len(p.Arguments)-1 && rest != "" {
			word = text
		}
		text = rest
		if word != "" {
			values[a.Name] = word
		} else if a.Required {
			return nil, api.Errorf(api.CodeInvalidParams, "%s is missing; usage: /%s %s", a.Name, p.command, p.hint())
		}
	}
	return values, nil
}

func firstWord(text string) (word, rest string) {
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		if word, rest, closed := strings.Cut(text[1:], text[:1]); closed {
			return word, rest
		}
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}
