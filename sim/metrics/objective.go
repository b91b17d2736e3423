package metrics

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/enum"
	"wlmsim/model/textfmt"
)

// Total is the scope of an objective about all queries.
const Total = "total"

// JobDuration is the measure of an objective about whole jobs.
const JobDuration = "job_duration"

// An Objective is a bound on one figure, such as "adhoc.response.p95 < 60s".
type Objective struct {
	Text string
	// Scope is a class, or Total.
	Scope string
	// Measure is wait, run, response, job_duration, throughput, completed, queued, spilled or cost.
	Measure   string
	Statistic Statistic
	// IsLowerBound is set when the figure must be above Limit, and Inclusive when it may equal it.
	IsLowerBound, Inclusive bool
	// Limit is in seconds, queries per second, a share of one, or dollars.
	Limit float64
}

var (
	objectivePattern = regexp.MustCompile(`(?s)^\s*(.*\S)\s*([<>]=?)\s*([^<>=]*?)\s*$`)
	timeMeasures     = []string{"wait", "run", "response", JobDuration}
	otherMeasures    = []string{"throughput", "completed", "queued", "spilled", "cost"}
)

// NeedsFullDetail reports whether a summary with ResponsesOnly lacks the objective's figure.
func (o Objective) NeedsFullDetail() bool {
	return !slices.Contains([]string{"response", "completed", "spilled", "cost"}, o.Measure)
}

// MarshalText writes the objective as it was given.
func (o Objective) MarshalText() ([]byte, error) { return []byte(o.Text), nil }

// UnmarshalText reads SCOPE.MEASURE[.STATISTIC], a comparison and a limit. It reads from the right,
// because a class's name may be any text. Without a scope the objective is about all queries.
func (o *Objective) UnmarshalText(text []byte) error {
	form := objectivePattern.FindStringSubmatch(string(text))
	if form == nil {
		return fmt.Errorf("not an objective; write it like %q", "adhoc.response.p95 < 60s")
	}
	*o = Objective{Text: strings.TrimSpace(form[0]), Scope: Total, IsLowerBound: form[2][0] == '>', Inclusive: len(form[2]) == 2}
	parts := strings.Split(form[1], ".")
	popPart := func() (last string) {
		if len(parts) > 0 {
			last, parts = strings.ToLower(parts[len(parts)-1]), parts[:len(parts)-1]
		}
		return last
	}
	if o.Measure = popPart(); !slices.Contains(otherMeasures, o.Measure) {
		statistic, statisticErr := enum.ParseName("statistic", o.Measure, statisticNames)
		measure, measureErr := enum.ParseName("measure", popPart(), timeMeasures)
		if statisticErr != nil && measureErr != nil {
			return fmt.Errorf("unknown measure; end the name in one like response.p95, wait.mean or run.max, or in one of %s",
				strings.Join(otherMeasures, ", "))
		} else if err := errors.Join(statisticErr, measureErr); err != nil {
			return err
		}
		o.Measure, o.Statistic = timeMeasures[measure], Statistic(statistic)
	}
	if len(parts) > 0 {
		o.Scope = strings.Join(parts, ".")
	}
	return o.parseLimit(form[3])
}

func (o *Objective) parseLimit(text string) (err error) {
	switch o.Measure {
	case "throughput":
		var rate model.Rate
		err = rate.UnmarshalText([]byte(text))
		o.Limit = float64(rate)
	case "completed", "queued", "spilled":
		percent, hasPercentSign := strings.CutSuffix(text, "%")
		o.Limit, err = strconv.ParseFloat(strings.TrimSpace(percent), 64)
		if o.Limit /= 100; err != nil || !hasPercentSign || !(o.Limit >= 0 && o.Limit <= 1) {
			return fmt.Errorf("%s is a share of queries; write the limit like 5%%", o.Measure)
		}
	case "cost":
		if o.Limit, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64); err != nil || !(o.Limit >= 0) || o.Scope != Total {
			return fmt.Errorf("cost is in dollars for a whole run; write it like %q", "cost < $100")
		}
	default:
		if o.IsLowerBound {
			return errors.New("a time must have an upper limit; use <")
		}
		var limit model.Time
		limit, err = model.ParseTime(text)
		o.Limit = limit.ToSeconds()
	}
	return err
}

// A Check is an objective evaluated against a summary.
type Check struct {
	Objective
	// Value is infinite if it falls among queries that did not complete, and NaN if none arrived.
	Value float64
	Met   bool
	// Unknown is true, and Met false, if the uncertainty of the model allows either outcome.
	Unknown bool
}

// IsTime reports whether the objective bounds a wait, run or response time, or a job duration.
func (o Objective) IsTime() bool { return slices.Contains(timeMeasures, o.Measure) }

// CheckSummary evaluates the objective. A query that did not complete counts as infinitely slow, and an
// objective about a class that sent no query is not met, since nothing shows that it would be.
func (o Objective) CheckSummary(s *Summary) Check {
	value := o.measureValue(s)
	met := value < o.Limit
	if o.IsLowerBound {
		met = value > o.Limit
	}
	return Check{Objective: o, Value: value, Met: met || o.Inclusive && value == o.Limit}
}

func (o Objective) measureValue(s *Summary) float64 {
	if o.Measure == "cost" {
		return s.GetCost()
	}
	stats := s.FindClass(o.Scope)
	if stats == nil && o.Scope == Total {
		stats = &s.Total
	}
	if stats == nil || stats.CountArrived() == 0 {
		return math.NaN()
	}
	switch o.Measure {
	case "throughput":
		// An offered rate that equals the limit must not miss it by a rounding error.
		if value := s.computeSustainedThroughput(stats); math.Abs(value-o.Limit) > 1e-9*o.Limit {
			return value
		}
		return o.Limit
	case "completed":
		return DivideOrZero(float64(stats.Ended[model.Completed]), float64(stats.Ended[model.Completed]+stats.CountLost()))
	case "queued":
		return stats.GetShare(stats.Queued)
	case "spilled":
		return stats.GetShare(stats.Spilled)
	case "wait":
		return o.Statistic.ComputeWithFailures(&stats.Wait, stats.CountLost())
	case JobDuration:
		jobs := stats.GetJobs()
		if jobs.Count == 0 {
			return math.NaN()
		}
		return o.Statistic.ComputeWithFailures(jobs.Duration, jobs.LostCount)
	case "run":
		return o.Statistic.ComputeWithFailures(&stats.Run, stats.CountLost())
	default:
		return o.Statistic.ComputeWithFailures(&stats.Response, stats.CountLost())
	}
}

// FormatValue formats the value in the objective's own unit.
func (c Check) FormatValue() string {
	switch {
	case math.IsNaN(c.Value) && c.Measure == JobDuration:
		return "no job ends in the window"
	case math.IsNaN(c.Value):
		return "no queries"
	case math.IsInf(c.Value, 1):
		return "did not complete"
	case c.Measure == "throughput":
		if _, period, _ := strings.CutLast(c.Text, "/"); period != "" {
			var unit model.Rate
			if unit.UnmarshalText([]byte("1/"+period)) == nil {
				return textfmt.FormatNumber(c.Value/float64(unit)) + "/" + strings.TrimSpace(period)
			}
		}
		return model.Rate(c.Value).String()
	case c.Measure == "cost":
		return textfmt.FormatDollars(c.Value)
	case c.IsTime():
		return model.FromSeconds(c.Value).String()
	}
	return textfmt.FormatPercent(c.Value)
}
