package vertica

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

// Vertica's keywords for a value that is not a number.
const (
	none = "none"
	auto = "auto"
	hold = "hold"
)

func isKeyword(text []byte, keyword string) bool {
	return strings.EqualFold(strings.TrimSpace(string(text)), keyword)
}

// A Size is an amount of one node's memory, in bytes or as a percentage. The zero Size is not set.
type Size struct {
	Bytes   model.Bytes
	Percent int
}

// ResolveBytes returns the size in bytes, where a percentage is of whole. Like Vertica, it rounds down to whole KiB.
func (s Size) ResolveBytes(whole model.Bytes) model.Bytes {
	return roundToKiB(s.Bytes + whole*model.Bytes(s.Percent)/100)
}

func roundToKiB(size model.Bytes) model.Bytes { return size - size%model.KiB }

// IsZero reports whether the size is not set.
func (s Size) IsZero() bool { return s == Size{} }

func (s Size) String() string {
	if s.Percent > 0 {
		return fmt.Sprintf("%d%%", s.Percent)
	}
	return s.Bytes.String()
}

// UnmarshalText reads "4GiB", "4G", "25%" or "none".
func (s *Size) UnmarshalText(text []byte) error {
	*s = Size{}
	if isKeyword(text, none) {
		return nil
	}
	if number, isShare := strings.CutSuffix(strings.TrimSpace(string(text)), "%"); isShare {
		percent, err := strconv.Atoi(strings.TrimSpace(number))
		if err != nil || percent < 0 || percent > 100 {
			return errors.New("a share is a whole percentage; use 0% to 100%")
		}
		s.Percent = percent
		return nil
	}
	bytes, err := model.ParseBytes(string(text))
	switch {
	case err != nil:
		return fmt.Errorf("%w, or as a share such as %q", err, "25%")
	case bytes > 0 && bytes < model.KiB:
		return errors.New("less than 1 KiB; check the unit")
	}
	s.Bytes = roundToKiB(bytes)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (s Size) MarshalText() ([]byte, error) {
	if s.Percent > 0 {
		return []byte(s.String()), nil
	}
	return s.Bytes.MarshalText()
}

// maxCount bounds a number of queries or threads. The limit is ours.
const maxCount = 1_000_000

// parseNumber reads a whole number in a range, or keyword, which stands for keywordValue.
func parseNumber[T ~int](target *T, text []byte, minimum, maximum int, keyword string, keywordValue T) error {
	n, err := strconv.Atoi(strings.TrimSpace(string(text)))
	switch {
	case isKeyword(text, keyword):
		*target = keywordValue
	case err != nil || n < minimum || n > maximum:
		return fmt.Errorf("use a whole number from %d to %s, or %q", minimum, textfmt.FormatCount(int64(maximum)), keyword)
	default:
		*target = T(n)
	}
	return nil
}

func formatNumber[T ~int](n T, keyword string, keywordValue T) string {
	if n == keywordValue {
		return keyword
	}
	return strconv.Itoa(int(n))
}

// formatTOMLNumber quotes text unless it is an integer.
func formatTOMLNumber(text string) ([]byte, error) {
	if _, err := strconv.Atoi(text); err != nil {
		text = strconv.Quote(text)
	}
	return []byte(text), nil
}

// A Count is a number of queries or threads, or Auto.
type Count int

// Auto lets Vertica choose.
const Auto Count = 0

func (c Count) String() string { return formatNumber(c, auto, Auto) }

// UnmarshalText reads a number or "auto".
func (c *Count) UnmarshalText(text []byte) error {
	return parseNumber(c, text, 1, maxCount, auto, Auto)
}

// Slots is how many queries may run at once, or Unlimited.
type Slots int

// Unlimited is MAXCONCURRENCY NONE.
const Unlimited Slots = -1

func (s Slots) String() string { return formatNumber(s, none, Unlimited) }

// UnmarshalText reads a number or "none".
func (s *Slots) UnmarshalText(text []byte) error {
	return parseNumber(s, text, 0, maxCount, none, Unlimited)
}

// MarshalTOML writes what UnmarshalText reads.
func (s Slots) MarshalTOML() ([]byte, error) { return formatTOMLNumber(s.String()) }

// A Priority ranks the pools that wait for GENERAL's memory, highest first.
type Priority int

// Hold keeps every query of a pool queued.
const Hold Priority = -999

// systemPriority is the largest absolute priority that SYSQUERY, TM, RECOVERY and METADATA may have.
const systemPriority = 110

func (p Priority) String() string { return formatNumber(p, hold, Hold) }

// UnmarshalText reads a number or "hold". validateLimits checks which pools may exceed MaxPriority.
func (p *Priority) UnmarshalText(text []byte) error {
	if parseNumber(p, text, -systemPriority, systemPriority, hold, Hold) == nil {
		return nil
	}
	return parseNumber(p, text, -MaxPriority, MaxPriority, hold, Hold)
}

// MarshalTOML writes what UnmarshalText reads.
func (p Priority) MarshalTOML() ([]byte, error) { return formatTOMLNumber(p.String()) }

// A Limit is a length of time, or None.
type Limit model.Time

// None is no limit.
const None = Limit(model.Never)

// ToTime returns the limit, or model.Never if it is nil or None.
func (l *Limit) ToTime() model.Time { return model.Time(generic.GetOrDefault(l, None)) }

func (l Limit) String() string {
	if l == None {
		return none
	}
	return model.Time(l).FormatSeconds()
}

// UnmarshalText reads a length of time or "none".
func (l *Limit) UnmarshalText(text []byte) error {
	if isKeyword(text, none) {
		*l = None
		return nil
	}
	if err := (*model.Time)(l).UnmarshalText(text); err != nil {
		return fmt.Errorf("%w, or use %q", err, none)
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (l Limit) MarshalText() ([]byte, error) {
	if l == None {
		return []byte(none), nil
	}
	return model.Time(l).MarshalText()
}

// A RuntimePriority determines a running query's share of the processors and disks.
type RuntimePriority uint8

// The run-time priorities. The default is first.
const (
	Medium RuntimePriority = iota
	High
	Low
)

var runtimePriorityNames = []string{"medium", "high", "low"}

func (r RuntimePriority) String() string { return runtimePriorityNames[r] }

// MarshalText writes the priority's name.
func (r RuntimePriority) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a priority's name in any case.
func (r *RuntimePriority) UnmarshalText(text []byte) error {
	return enum.ParseInto(r, "run-time priority", text, runtimePriorityNames)
}

// An AffinityMode indicates whether other pools may use the cores of a pool's affinity set.
type AffinityMode uint8

// AnyCore is the default mode, which has no set.
const AnyCore AffinityMode = 0

var affinityModeNames = []string{"any", "shared", "exclusive"}

func (m AffinityMode) String() string { return affinityModeNames[m] }

// MarshalText writes the mode's name.
func (m AffinityMode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a mode's name in any case.
func (m *AffinityMode) UnmarshalText(text []byte) error {
	return enum.ParseInto(m, "affinity mode", text, affinityModeNames)
}
