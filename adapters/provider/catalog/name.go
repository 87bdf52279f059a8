package catalog

import "strings"

// name is a model id taken apart.
type name struct {
	// id is the whole id, in lower case.
	id string
	// owner is what gateways put before a slash, such as "openai".
	owner string
	// model is spelled the same by every provider: "claude-sonnet-4-5".
	model string
	// date is the date of a snapshot, as eight digits.
	date    string
	billing billing
}

// billing tells apart the ids of one model that are billed differently.
type billing int

const (
	standard billing = iota
	regional         // Bedrock's profiles for one geography
	unlisted         // GovCloud, and OpenRouter's routing suffixes
)

func parseName(id string) name {
	var n name
	id = strings.ToLower(strings.TrimSpace(id))
	n.id = id
	if slash := strings.LastIndexByte(id, '/'); slash >= 0 {
		n.owner = id[:slash]
		id = id[slash+1:]
	}
	government := strings.HasPrefix(n.owner, "arn:aws-us-gov:")
	if strings.HasPrefix(n.owner, "arn:") || strings.HasSuffix("/"+n.owner, "/models") {
		n.owner = "" // It was the path of a resource at Amazon or Google.
	}
	if region, rest, bedrock := strings.Cut(id, "anthropic."); bedrock {
		id = withoutRevision(rest)
		switch {
		case government || region == "us-gov.":
			n.billing = unlisted
		case region != "" && region != "global.":
			n.billing = regional
		}
	}
	switch rest, suffix, _ := strings.Cut(id, ":"); suffix {
	case "nitro", "floor", "online", "exacto":
		id = rest
		n.billing = unlisted
	}
	id = strings.ReplaceAll(strings.ReplaceAll(id, ".", "-"), "@", "-")
	id = strings.TrimSuffix(strings.TrimSuffix(id, "-latest"), "-default")
	n.model, n.date = cutDate(id)
	if strings.HasPrefix(n.model, "claude-") {
		n.model = strings.TrimSuffix(n.model, "-0")
	}
	return n
}

// withoutRevision drops Bedrock's "-v1:0" and what follows it.
func withoutRevision(id string) string {
	id, _, _ = strings.Cut(id, ":")
	return strings.TrimSuffix(id, "-v1")
}

// cutDate cuts off a final date. Shorter numbers, as in "kimi-k2-0905", name
// models of their own.
func cutDate(id string) (rest, date string) {
	for _, shape := range [...]string{"-20######", "-20##-##-##"} {
		if at := len(id) - len(shape); at > 0 && hasShape(id[at:], shape) {
			return id[:at], strings.ReplaceAll(id[at:], "-", "")
		}
	}
	return id, ""
}

// hasShape reports whether text, which is as long as shape, equals it, with any digit for each #.
func hasShape(text, shape string) bool {
	for i := range len(shape) {
		matches := text[i] == shape[i]
		if shape[i] == '#' {
			matches = '0' <= text[i] && text[i] <= '9'
		}
		if !matches {
			return false
		}
	}
	return true
}

// similarity ranks a listed name of the same model. It is 0 for another snapshot.
func (n name) similarity(listed name) int {
	if n.date != "" && listed.date != "" && n.date != listed.date {
		return 0
	}
	score := 1
	if n.date == listed.date {
		score += 2
	}
	if n.billing == listed.billing {
		score++
	}
	if n.id == listed.id { // mistral-small and mistral-small-latest are two models.
		score++
	}
	return score
}
