package model_test

import (
	"testing"

	"wlmsim/model"
	"wlmsim/model/textfmt"
)

func TestParseTime(t *testing.T) {
	for text, expected := range map[string]model.Time{
		"90s": 90e6, "1h30m": 5400e6, " 2 Days ": 2 * model.Day, "1.5 min": 90e6, "250ms": 250e3, "0": 0, "1e3s": 1e9,
	} {
		if actual, err := model.ParseTime(text); actual != expected || err != nil {
			t.Errorf("%q: actual %d, %v; expected %d", text, actual, err, expected)
		}
		marshalled, _ := expected.MarshalText()
		if actual, _ := model.ParseTime(string(marshalled)); actual != expected {
			t.Errorf("%q parses to %d, expected %d", marshalled, actual, expected)
		}
	}
	for _, text := range []string{"", "30", "-5s", "1h30", "5 parsecs", "NaN", "1e400s", "1,5s", "99999d"} {
		if actual, err := model.ParseTime(text); err == nil {
			t.Errorf("%q: actual %d, expected an error", text, actual)
		}
	}
}

func TestParseBytesAndRates(t *testing.T) {
	for text, expected := range map[string]model.Bytes{
		"4GiB": 4 << 30, "4 gb": 4 << 30, "1.5M": 3 << 19, "7B": 7, "0": 0, "4": -1, "-1GiB": -1, "4GiBs": -1, "9999TiB": -1,
	} {
		if actual, err := model.ParseBytes(text); (err != nil) != (expected < 0) || err == nil && actual != expected {
			t.Errorf("%q: actual %d, %v; expected %d", text, actual, err, expected)
		}
	}
	for text, expected := range map[string]model.Rate{
		"7200/h": 2, "3 / 10s": 0.3, "60/min": 1, "0/s": 0, "120": -1, "-1/s": -1, "nan/s": -1, "1/0s": -1, "1e9/s": -1,
	} {
		var actual model.Rate
		if err := actual.UnmarshalText([]byte(text)); (err != nil) != (expected < 0) || err == nil && actual != expected {
			t.Errorf("%q: actual %v, %v; expected %v", text, actual, err, expected)
		}
	}
}

func TestNumberFormatting(t *testing.T) {
	for _, c := range []struct{ actual, expected string }{
		{(250 * model.Millisecond).String(), "250 ms"},
		{(2 * model.Minute).String(), "2 min"},
		{(90 * model.Second).String(), "90 s"},
		{(33320 * model.Second).FormatOffset(), "9h15m20s"},
		{(1536 * model.MiB).String(), "1.5 GiB"},
		{textfmt.FormatCount(-1234567), "-1,234,567"},
		{textfmt.FormatPercent(0.0001), "<0.1%"},
		{textfmt.FormatPercent(0.996), "99.6%"},
		{textfmt.SanitizeText("a\x1b[2J\nb"), "a\uFFFD[2J b"},
		{textfmt.EscapeFormula("=1+1"), "'=1+1"},
		{textfmt.EscapeFormula("-2.5"), "-2.5"},
		{textfmt.UnescapeFormula(textfmt.EscapeFormula("'@x")), "'@x"},
	} {
		if c.actual != c.expected {
			t.Errorf("actual %q, expected %q", c.actual, c.expected)
		}
	}
}

func TestAppendSecondsIsExact(t *testing.T) {
	for time, expected := range map[model.Time]string{
		0: "0", 1: "0.000001", 10e6: "10", 100_500_000: "100.5", 1_020_300: "1.0203", -250e3: "-0.25", model.MaxTime + 1: "3155760000.000001",
	} {
		if actual := string(time.AppendSeconds([]byte("0,"))); actual != "0,"+expected {
			t.Errorf("%d µs: actual %q, expected %q", int64(time), actual[2:], expected)
		}
	}
}
