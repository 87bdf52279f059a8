package skill

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// arguments is what the user or the model gave after the name of a skill or a command.
type arguments struct {
	typed string
	words []string
	// used says that a placeholder has taken some of them.
	used bool
}

// splitWords splits arguments as a shell would, but expands nothing. People also
// type prose, so an apostrophe, and a kind of quote that is left open, are plain characters.
func splitWords(typed string) []string { return splitQuoted(typed, `"'`) }

// splitQuoted takes only the characters in quotes for quotation marks.
func splitQuoted(typed, quotes string) []string {
	var (
		words           []string
		word            strings.Builder
		quote           rune // This is the quotation mark that is open, or 0.
		inWord, escaped bool
	)
	for i, r := range typed {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && i+1 < len(typed) && canEscape(quote, typed[i+1]):
			escaped = true
		case r == '\'' && isApostrophe(word.String(), typed[i+1:], quote != 0):
			word.WriteRune(r)
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && strings.ContainsRune(quotes, r):
			quote = r
		case quote == 0 && unicode.IsSpace(r):
			if inWord {
				words = append(words, word.String())
				inWord = false
				word.Reset()
			}
			continue
		default:
			word.WriteRune(r)
		}
		inWord = true
	}
	if quote != 0 {
		return splitQuoted(typed, strings.ReplaceAll(quotes, string(quote), ""))
	}
	if inWord {
		words = append(words, word.String())
	}
	return words
}

// canEscape reports whether a backslash escapes the character c inside the given quotes.
func canEscape(quote rune, c byte) bool {
	if quote == '"' {
		return strings.IndexByte("\"\\$`", c) >= 0
	}
	return quote == 0
}

// isApostrophe tells the ' in don't and users' from the quotes in 'a b' and -m'a b'.
func isApostrophe(word, rest string, quoted bool) bool {
	before, _ := utf8.DecodeLastRuneInString(word)
	after, _ := utf8.DecodeRuneInString(rest)
	if !unicode.IsLetter(before) && !unicode.IsDigit(before) {
		return false
	}
	if quoted {
		return unicode.IsLetter(after)
	}
	return word[0] != '-'
}
