package trace

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"wlmsim/model"
)

// A numberFormat is how one file writes numbers. Since 1.234 and 1,234 can each be read two ways,
// the format is detected from the cells that can be read only one way.
type numberFormat struct {
	// decimal is the decimal mark, or zero while no cell has shown it.
	decimal   byte
	separator byte
}

var (
	errNotNumber         = errors.New("not a number of zero or more; correct it or leave it empty")
	errAmbiguousNumber   = tableFormatError{errors.New("the comma could mark decimals or thousands; write numbers like 1234.5")}
	errMixedDecimalMarks = errors.New("the decimal mark differs from that of earlier rows; write numbers like 1234.5")

	groupSeparatorRemover  = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "")
	spaceGroupedPattern    = regexp.MustCompile(`^\d{1,3}(?:[ \x{a0}\x{202f}'’]\d{3})+(?:[.,]\d*)?$`)
	ambiguousNumberPattern = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	decimalPointPattern    = regexp.MustCompile(`^\+?(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:[eE][+-]?\d+)?$`)
	decimalCommaPattern    = regexp.MustCompile(`^\+?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][+-]?\d+)?$`)
	intervalPattern        = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)
)

// isBlank reports whether a cell is empty, or is a client's way of writing a null.
func isBlank(cell []byte) bool {
	return len(cell) == 0 || cell[0]-'0' > 9 && isNullWord(cell)
}

func isNullWord(cell []byte) bool {
	switch string(cell) {
	case "NULL", "null", "Null", "(null)", "[NULL]", "<null>", `\N`, "NA", "N/A", "n/a", "#N/A", "None", "NaT", "-":
		return true
	}
	return false
}

// detectDecimalMark takes the decimal mark from a cell that shows it.
func (s *numberFormat) detectDecimalMark(cell []byte) {
	if s.decimal != 0 || !bytes.ContainsAny(cell, ".,") {
		return
	}
	if withPoint := decimalPointPattern.Match(cell); withPoint != decimalCommaPattern.Match(cell) {
		if s.decimal = ','; withPoint {
			s.decimal = '.'
		}
	}
}

// powersOfTen are exact, and so is a mantissa of fewer digits than there are powers.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseDigits returns the value of the digits that start text, appended to those of prefix, and the rest of text.
func parseDigits(prefix int64, text []byte) (value int64, rest []byte) {
	for i, c := range text {
		if c-'0' > 9 {
			return prefix, text[i:]
		}
		prefix = 10*prefix + int64(c-'0')
	}
	return prefix, nil
}

// parseNumber reads a number that is not blank. isWhole is true if the column has no use for fractions.
func (s *numberFormat) parseNumber(cell []byte, isWhole bool) (float64, error) {
	allowsPoint := s.decimal == '.' || s.decimal == 0 && !isWhole
	// The quotient of two exact values is correctly rounded, so this equals strconv.ParseFloat in a third of the time.
	if mantissa, rest := parseDigits(0, cell); len(rest) < len(cell) && len(cell) < len(powersOfTen) {
		if len(rest) == 0 {
			return float64(mantissa), nil
		}
		if mantissa, suffix := parseDigits(mantissa, rest[1:]); rest[0] == '.' && len(suffix) == 0 && allowsPoint {
			return float64(mantissa) / powersOfTen[len(rest)-1], nil
		}
	}
	if len(cell) > 0 && cell[0]-'0' < 10 && (allowsPoint || bytes.IndexByte(cell, '.') < 0) {
		if value, err := strconv.ParseFloat(string(cell), 64); err == nil && bytes.IndexByte(cell, 'x') < 0 {
			return value, nil
		}
	}
	if spaceGroupedPattern.Match(cell) {
		cell = []byte(groupSeparatorRemover.Replace(string(cell)))
	}
	s.detectDecimalMark(cell)
	decimal := s.decimal
	if decimal == 0 && ambiguousNumberPattern.Match(cell) {
		mark := cell[len(cell)-4]
		switch {
		case isWhole && mark == ',':
			decimal = '.'
		case s.separator == ';':
			decimal = ','
		case mark == ',':
			return 0, errAmbiguousNumber
		}
	}
	text, pattern := strings.ReplaceAll(string(cell), ",", ""), decimalPointPattern
	if decimal == ',' {
		text, pattern = strings.ReplaceAll(strings.ReplaceAll(string(cell), ".", ""), ",", "."), decimalCommaPattern
	}
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case pattern.Match(cell) && err == nil:
		return value, nil
	case err == nil && (decimalPointPattern.Match(cell) || decimalCommaPattern.Match(cell)):
		return 0, errMixedDecimalMarks
	}
	return 0, errNotNumber
}

// parseWithUnit reads a duration or a size that states its unit: 1.5s, 0:01:30, 2GiB.
func parseWithUnit(text string, isDuration bool) (float64, bool) {
	if !isDuration {
		size, err := model.ParseBytes(text)
		return float64(size), err == nil
	}
	length, err := model.ParseTime(intervalPattern.ReplaceAllString(text, "${1}h${2}m${3}s"))
	return float64(length), err == nil
}
