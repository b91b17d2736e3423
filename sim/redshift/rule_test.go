package redshift_test

import (
	"testing"

	"wlmsim/sim/redshift"
)

func FuzzPredicate(f *testing.F) {
	for _, seed := range []string{"query_execution_time > 50", "QUERY_QUEUE_TIME<2m", "query_priority = High", "io_skew>1.30"} {
		// The target skips text that does not parse, so it checks nothing unless these do.
		if err := new(redshift.Predicate).UnmarshalText([]byte(seed)); err != nil {
			f.Errorf("UnmarshalText(%q): %v", seed, err)
		}
		f.Add(seed)
	}
	for _, seed := range []string{"join_row_count >= 1e9", "cpu_skew = nan", ">"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second redshift.Predicate
		if first.UnmarshalText([]byte(text)) != nil {
			return
		}
		written, err := first.MarshalText()
		if err != nil {
			t.Fatalf("MarshalText of %+v: %v", first, err)
		}
		if err := second.UnmarshalText(written); err != nil || second != first {
			t.Errorf("%q was read as %+v, and then from %q as %+v; error %v", text, first, written, second, err)
		}
	})
}
