package toolnames

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// toSeconds converts a timeout. It rounds a fraction of a millisecond up, since 0 asks for the default.
func toSeconds(v json.RawMessage) json.RawMessage {
	return convertNumber(v, func(ms float64) float64 { return math.Ceil(max(ms, 0)) / 1000 })
}

// toMilliseconds converts a timeout back. A negative number of seconds asks for the default, as 0 does.
func toMilliseconds(v json.RawMessage) json.RawMessage {
	return convertNumber(v, func(s float64) float64 {
		if s <= 0 {
			return 0
		}
		return max(math.Round(s*1000), 1)
	})
}

// toZeroBased converts an offset of Read. It leaves alone 0, which Read also takes for the
// first line, and a negative offset, which Read refuses.
func toZeroBased(v json.RawMessage) json.RawMessage {
	return convertNumber(v, func(line float64) float64 {
		if line < 1 {
			return line
		}
		return line - 1
	})
}

func toOneBased(v json.RawMessage) json.RawMessage {
	return convertNumber(v, func(line float64) float64 {
		if line < 0 {
			return line
		}
		return line + 1
	})
}

// convertNumber converts a number, or a number in a string, which the engine also takes.
// It leaves alone any other value, and a number too large to be meant.
func convertNumber(v json.RawMessage, convert func(float64) float64) json.RawMessage {
	const largest = 1e12
	n, err := strconv.ParseFloat(unquoted(v), 64)
	if err != nil || math.IsNaN(n) || math.Abs(n) >= largest {
		return v
	}
	return strconv.AppendFloat(nil, convert(n), 'f', -1, 64)
}

// unquoted returns the text of a string, or the JSON of any other value.
func unquoted(v json.RawMessage) string {
	return strings.TrimSpace(cmp.Or(gjson.ParseBytes(v).Str, string(v)))
}
