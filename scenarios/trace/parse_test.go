package trace

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"wlmsim/model"
)

func TestNumbersMatchParseFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		digits := fmt.Sprintf("%019d", random.Int64())[:1+random.IntN(19)]
		decimalIndex := 1 + random.IntN(len(digits))
		for _, text := range []string{digits, digits[:decimalIndex] + "." + digits[decimalIndex:]} {
			expected, _ := strconv.ParseFloat(text, 64)
			if actual, err := new(numberFormat).parseNumber([]byte(text), false); actual != expected || err != nil {
				t.Fatalf("%s is read as %v, %v; expected %v", text, actual, err, expected)
			}
		}
	}
}

func TestTimestampParsingMatchesStandardLayouts(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var format, reference timestampFormat
	fractions, zones := []string{"", ".", ".5", ",5", ".123456", ".1234567891", "7"}, []string{"", "Z", "+02", "-05:30", " UTC", " PM", " EST", "x"}
	for i := range 5000 {
		clock := fmt.Appendf(nil, "%02d:%02d:%02d%s%s", random.IntN(26), random.IntN(62), random.IntN(62), fractions[i/7%len(fractions)], zones[i/11%len(zones)])
		expected, expectedErr := reference.parseClockByLayout(clock)
		if actual, err := format.parseClock(clock); actual != expected || (err == nil) != (expectedErr == nil) {
			t.Fatalf("%s is read as %v, %v; expected %v, %v", clock, actual, err, expected, expectedErr)
		}
	}
}

func TestArrivalsMatchTheStandardFormat(t *testing.T) {
	random, formatter := rand.New(rand.NewPCG(3, 3)), arrivalFormatter{hasDates: true}
	for arrival := -10 * model.Minute; arrival < 10*model.Minute; arrival += model.Time(random.IntN(8)) * model.Second / 4 {
		expected := time.UnixMicro(int64(arrival)).UTC().Format("2006-01-02 15:04:05.999999")
		if actual := string(formatter.appendArrival(nil, arrival)); actual != expected {
			t.Fatalf("%d is written as %s, expected %s", arrival, actual, expected)
		}
	}
}
