package gitignore

import "strings"

// byteSet has one bit for each byte value.
type byteSet [4]uint64

func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

func (s *byteSet) add(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		s[b/64] |= 1 << (b % 64)
	}
}

func (s *byteSet) inverted() *byteSet { return &byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// parseSet reads a bracket expression whose "[" is already consumed.
func parseSet(s string) (set *byteSet, rest string, ok bool) {
	set = new(byteSet)
	negated := strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^")
	if negated {
		s = s[1:]
	}
	for first := true; s != ""; first = false {
		if s[0] == ']' && !first {
			if negated {
				set = set.inverted()
			}
			return set, s[1:], true
		}
		if name, after, isClass := cutClass(s); isClass {
			ranges := classRanges(name)
			if ranges == "" {
				break
			}
			for ; ranges != ""; ranges = ranges[2:] {
				set.add(ranges[0], ranges[1])
			}
			s = after
			continue
		}
		var low, high byte
		low, s = cutByte(s)
		set.add(low, low)
		if len(s) >= 2 && s[0] == '-' && s[1] != ']' {
			high, s = cutByte(s[1:])
			set.add(low, high)
		}
	}
	return nil, "", false
}

// cutByte reads a byte, which a backslash may escape, from the start of s.
func cutByte(s string) (byte, string) {
	if s[0] == '\\' && len(s) > 1 {
		return s[1], s[2:]
	}
	return s[0], s[1:]
}

// cutClass reads a class such as [:digit:] from the start of s.
func cutClass(s string) (name, rest string, ok bool) {
	s, ok = strings.CutPrefix(s, "[:")
	if !ok {
		return "", "", false
	}
	name, rest, closed := strings.Cut(s, "]")
	name, ok = strings.CutSuffix(name, ":")
	return name, rest, ok && closed
}

// classRanges returns a class as pairs of first and last byte, or "" if unknown.
func classRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}
