package catalog

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/model"
)

// lineage is the place of a model among its maker's models.
type lineage struct {
	// family is the name without its numbers: "claude-opus" for claude-opus-5-6.
	family string
	// version is a decimal, because grok-4.20 came before grok-4.3. It is 0 if the name has none.
	version float64
}

// lineageOf takes apart the model of a name.
func lineageOf(model string) lineage {
	const longestVersionPart = 2 // A longer number is a date.
	var words, version []string
	for part := range strings.SplitSeq(model, "-") {
		word := strings.TrimRightFunc(part, isDigit) // "k3" is a word and a version.
		if word != "" {
			words = append(words, word)
		}
		digits := part[len(word):]
		if digits != "" && len(digits) <= longestVersionPart && len(version) < 2 {
			version = append(version, digits)
		}
	}
	return lineage{family: strings.Join(words, "-"), version: number(strings.Join(version, "."))}
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// Predecessor returns the limits and efforts that a model too new for the table is likely
// to have: those of the latest earlier model of its family, such as claude-opus. For a new
// family, it returns the smallest limits among its brand's newest models. Price is nil.
func Predecessor(id string) (model.Info, bool) {
	asked := lineageOf(parseName(id).model)
	brand, _, _ := strings.Cut(asked.family, "-")
	if brand == "" || asked.version == 0 {
		return model.Info{}, false
	}

	var inFamily row
	var familyVersion, brandVersion float64
	var newestOfBrand []model.Info
	for r := range rowsFrom(brand) {
		listed := lineageOf(r.model)
		if !r.hasWindow() || !strings.HasPrefix(listed.family+"-", brand+"-") {
			continue
		}
		if listed.family == asked.family && listed.version <= asked.version && listed.version > familyVersion {
			inFamily = r
			familyVersion = listed.version
		}
		// OpenRouter's list has too many odd names to tell a brand's newest model by.
		if !r.listed || r.provider == "openrouter" || listed.version < brandVersion {
			continue
		}
		if listed.version > brandVersion {
			brandVersion = listed.version
			newestOfBrand = nil
		}
		newestOfBrand = append(newestOfBrand, r.info())
	}

	// A family that ended long ago, as that of gpt-5-mini may, says less than the brand's newest models.
	const furthestAhead = 9 // A larger number is no version: Azure writes GPT-3.5 as gpt-35.
	ahead := int(asked.version) - int(brandVersion)
	isNewest := brandVersion > 0 && 0 <= ahead && ahead <= furthestAhead
	var info model.Info
	switch {
	case familyVersion > 0 && (!isNewest || int(familyVersion) >= int(brandVersion)-1):
		info = inFamily.info()
	case isNewest:
		info = slices.MinFunc(newestOfBrand, func(a, b model.Info) int { return a.Window - b.Window })
	default:
		return model.Info{}, false
	}
	return model.Info{Window: info.Window, MaxOutput: info.MaxOutput, Efforts: info.Efforts}, true
}

// Latest returns a provider's id for the latest current model of a family, such as "claude-opus", or "".
func Latest(provider, family string) string {
	var latestID string
	var latestVersion float64
	for r := range rowsFrom(family) {
		listed := lineageOf(r.model)
		isCandidate := r.provider == provider && r.listed && listed.family == family && parseName(r.id).billing == standard
		if isCandidate && listed.version > latestVersion {
			latestID = r.id
			latestVersion = listed.version
		}
	}
	return latestID
}
