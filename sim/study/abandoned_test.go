package study_test

import (
	"fmt"
	"slices"
	"testing"
)

// Only the time around each cancelled query is replayed, so those are spread over a long recording.
func TestCancellationsWithoutTimeoutAreAttributedToUsers(t *testing.T) {
	trace, userCancelledRows := "arrival,run_s,status\n", []int{0, 700, 2999}
	for row := range 3000 {
		switch {
		case slices.Contains(userCancelledRows, row):
			trace += fmt.Sprintf("%d,5,cancelled\n", 100*row)
		case row%1000 == 701:
			trace += fmt.Sprintf("%d,60,cancelled\n", 100*row)
		default:
			trace += fmt.Sprintf("%d,2,completed\n", 100*row)
		}
	}
	x := newReplayExperiment(t, trace, "[cluster]\nnode_type = \"ra3.4xlarge\"\nnodes = 2\n[[config]]\nname = \"base\"\nstatement_timeout = \"60s\"\n")
	var actual []int
	for row, isAbandoned := range x.Load.Replay.Abandoned {
		if isAbandoned {
			actual = append(actual, row)
		}
	}
	if !slices.Equal(actual, userCancelledRows) || x.Replay.Rows.Censored != 3 {
		t.Errorf("actual abandoned rows %v and %d censored, expected %v and 3", actual, x.Replay.Rows.Censored, userCancelledRows)
	}
}
