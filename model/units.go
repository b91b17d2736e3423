package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"wlmsim/model/textfmt"
)

// Bytes is an amount of memory or disk.
type Bytes int64

// Sizes. As in the warehouses' own views, MB and GB mean these powers of 1024 too.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
	// MaxBytes is the largest size that any input may state.
	MaxBytes = 1024 * TiB
)

var sizeNames = []string{"B", "KiB", "MiB", "GiB", "TiB"}

// ToMB returns b in units of 1024 × 1024 bytes.
func (b Bytes) ToMB() float64 { return float64(b) / float64(MiB) }

// ParseBytes reads a size such as "512MiB", "4 GB" or "6G". Only zero needs no unit.
func ParseBytes(text string) (Bytes, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	part := quantityPattern.FindStringSubmatch(text)
	if part == nil || len(part[0]) != len(text) {
		return 0, fmt.Errorf("not a size of zero or more; write it like %q or %q", "512MiB", "4GiB")
	}
	value, _ := strconv.ParseFloat(part[1], 64)
	for power, letter := range []string{"b", "k", "m", "g", "t"} {
		if unit := part[2]; unit == letter || unit == letter+"b" || unit == letter+"ib" || text == "0" {
			if value = math.Ldexp(value, 10*power); value > float64(MaxBytes) {
				return 0, fmt.Errorf("larger than the limit of %v; check the unit", MaxBytes)
			}
			return Bytes(value + 0.5), nil
		}
	}
	return 0, fmt.Errorf("a size needs a unit (KiB, MiB, GiB or TiB), as in %q", part[1]+"GiB")
}

// UnmarshalText reads what ParseBytes does.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = ParseBytes(string(text))
	return err
}

// MarshalText writes b exactly, in the largest unit that divides it.
func (b Bytes) MarshalText() ([]byte, error) {
	power := 0
	for ; b != 0 && b%KiB == 0 && power < len(sizeNames)-1; power++ {
		b /= KiB
	}
	return fmt.Appendf(nil, "%d%s", b, sizeNames[power]), nil
}

// String formats b to about three digits.
func (b Bytes) String() string { return FormatSize(float64(b)) }

// FormatSize formats a number of bytes, which may be a sum too large for Bytes, to about three digits.
func FormatSize(bytes float64) string {
	power := 0
	for ; math.Abs(bytes) >= 1024 && power < len(sizeNames)-1; power++ {
		bytes /= 1024
	}
	return textfmt.FormatNumber(bytes) + " " + sizeNames[power]
}

// Rate is a number of events per second.
type Rate float64

// MaxRate is the highest rate that any input may state.
const MaxRate Rate = 1e6

// UnmarshalText reads a rate such as "120/h" or "3/10m".
func (r *Rate) UnmarshalText(text []byte) error {
	count, per, _ := strings.Cut(strings.ToLower(string(text)), "/")
	value, err := strconv.ParseFloat(strings.TrimSpace(count), 64)
	period, known := timeUnits[strings.TrimSpace(per)]
	if !known {
		period, _ = ParseTime(per)
	}
	switch rate := Rate(value / period.ToSeconds()); {
	case err != nil || period == 0 || !(rate >= 0):
		return fmt.Errorf("a rate is a count of zero or more with a unit (/s, /m or /h), as in %q", "120/h")
	case rate > MaxRate:
		return fmt.Errorf("above the limit of %.0f/s; check the unit", MaxRate)
	default:
		*r = rate
		return nil
	}
}

// MarshalText writes r per hour.
func (r Rate) MarshalText() ([]byte, error) {
	return append(strconv.AppendFloat(nil, float64(r)*3600, 'g', 12, 64), "/h"...), nil
}

// String formats r to about three digits, per second if that is ten or more and else per hour.
func (r Rate) String() string {
	if math.Abs(float64(r)) >= 10 {
		return textfmt.FormatNumber(float64(r)) + "/s"
	}
	return textfmt.FormatNumber(float64(r)*3600) + "/h"
}
