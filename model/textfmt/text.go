// Package textfmt formats numbers and lists for display, and escapes user text for terminals, shells and spreadsheets.
package textfmt

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// SanitizeText replaces control characters, with which text could send terminal escapes or break a line.
func SanitizeText(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r == '\r':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// EscapeFormula keeps a spreadsheet from running text as a formula, by the apostrophe that marks text there.
func EscapeFormula(text string) string {
	if !isFormula(text) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}

// UnescapeFormula reverses EscapeFormula.
func UnescapeFormula(text string) string {
	if strings.HasPrefix(text, "'") && isFormula(text) {
		return text[1:]
	}
	return text
}

// isFormula reports whether the first character after any apostrophes starts a formula.
func isFormula(text string) bool {
	for _, c := range []byte(text) {
		if c != '\'' {
			return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r'
		}
	}
	return false
}

// QuoteShellWord makes text one word of a POSIX shell.
func QuoteShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// TruncateText shortens a user's text to fit in a message.
func TruncateText(text string) string {
	const maxLength = 80
	if runes := []rune(text); len(runes) > maxLength {
		return string(runes[:maxLength]) + "…"
	}
	return text
}

// JoinList joins words as a sentence does: "a, b and c".
func JoinList(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

var unsafeArgumentPattern = regexp.MustCompile(`^$|[^\w./,:=@%+-]`)

// QuoteShellArgument returns text as one word of a POSIX shell, quoted only if it needs to be.
func QuoteShellArgument(text string) string {
	if unsafeArgumentPattern.MatchString(text) {
		return QuoteShellWord(text)
	}
	return text
}
