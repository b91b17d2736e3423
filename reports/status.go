package reports

import (
	"fmt"
	"slices"
	"strconv"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/status"
)

type statusJSON struct {
	At     float64           `json:"at_s"`
	IsPeak bool              `json:"busiest"`
	Queues []queueStatusJSON `json:"queues"`
}

type queueStatusJSON struct {
	ServiceClass     int            `json:"service_class,omitempty"`
	Name             string         `json:"name"`
	SlotsInUse       int            `json:"slots_in_use"`
	Slots            int            `json:"slots"`
	Running          int            `json:"running"`
	RunningScaling   int            `json:"running_on_scaling"`
	MinMemory        float64        `json:"least_mb_per_slot_per_slice"`
	MaxMemory        float64        `json:"most_mb_per_slot_per_slice"`
	Timeout          float64        `json:"timeout_s"`
	Scaling          bool           `json:"scaling"`
	Idle             float64        `json:"idle_s"`
	Queued           int            `json:"queued"`
	WaitingFor       map[string]int `json:"waiting_for,omitempty"`
	Committing       int            `json:"committing"`
	Completed        int64          `json:"completed_on_main"`
	CompletedScaling int64          `json:"completed_on_scaling"`
}

func listShownStatuses(snapshot status.Snapshot) []status.Queue {
	return slices.DeleteFunc(slices.Clone(snapshot.Queues), func(q status.Queue) bool { return q.BuiltIn && !q.IsUsed() })
}

// getSnapshots returns the queue snapshots of the result at index config.
func (s *studyReport) getSnapshots(config int) []status.Snapshot {
	if s.Observations == nil {
		return nil
	}
	return s.Observations[config].Snapshots
}

func (s *studyReport) listStatusJSON(config int) (snapshots []statusJSON) {
	for _, snapshot := range s.getSnapshots(config) {
		out := statusJSON{At: s.toWindowSeconds(snapshot.At), IsPeak: snapshot.IsPeak}
		for _, q := range listShownStatuses(snapshot) {
			waits := map[string]int{}
			for _, wait := range q.Waits {
				waits[wait.ResourceName] = wait.Queries
			}
			out.Queues = append(out.Queues, queueStatusJSON{
				q.ServiceClass, q.Name, q.SlotsInUse, q.Slots, q.Running, q.RunningAdded, q.MinMemory.ToMB(), q.MaxMemory.ToMB(),
				q.Timeout.ToSeconds(), q.Scales, q.Idle.ToSeconds(), q.Queued, waits, q.Committing, q.Completed, q.CompletedAdded,
			})
		}
		snapshots = append(snapshots, out)
	}
	return snapshots
}

// buildStatusRows returns every snapshot of the study as one flat table.
func (s *studyReport) buildStatusRows() render.Table {
	t := render.Table{Labels: 1, Header: []string{
		"config", "at_s", "service_class", "queue", "slots_in_use", "slots", "running", "running_on_scaling", "least_mb_per_slot_per_slice",
		"most_mb_per_slot_per_slice", "timeout_s", "scaling", "idle_s", "queued", "committing", "completed_on_main", "completed_on_scaling",
	}}
	for config, r := range s.Results {
		for _, snapshot := range s.listStatusJSON(config) {
			for _, q := range snapshot.Queues {
				t.AddRow(r.Name, formatUnrounded(snapshot.At), strconv.Itoa(q.ServiceClass), q.Name, strconv.Itoa(q.SlotsInUse), strconv.Itoa(q.Slots),
					strconv.Itoa(q.Running), strconv.Itoa(q.RunningScaling), formatUnrounded(q.MinMemory), formatUnrounded(q.MaxMemory),
					formatUnrounded(q.Timeout), strconv.FormatBool(q.Scaling), formatUnrounded(q.Idle), strconv.Itoa(q.Queued),
					strconv.Itoa(q.Committing), strconv.FormatInt(q.Completed, 10), strconv.FormatInt(q.CompletedScaling, 10))
			}
		}
	}
	return t
}

// addStatus adds a table for each snapshot of a result, and says what its queries wait for.
func (s *studyReport) addStatus(report *render.Report, config int) {
	for _, snapshot := range s.getSnapshots(config) {
		caption := "Queue status at " + (snapshot.At - s.Scenario.GetWindowStart()).FormatOffset()
		if s.Scenario.GetTimeOfDay(s.Scenario.GetWindowStart()) != 0 {
			clock, _ := s.Scenario.GetTimeOfDay(snapshot.At).MarshalText()
			caption += fmt.Sprintf(" (%s)", clock)
		}
		if snapshot.IsPeak {
			caption += ", the busiest instant"
		}
		if s.Replications > 1 {
			caption += " of the first replication"
		}
		queues := listShownStatuses(snapshot)
		report.AddParagraph(caption + ":")
		report.AddTable(buildStatusTable(queues))
		report.AddList(describeQueueStatuses(queues)...)
	}
}

// buildStatusTable has the columns of Redshift's service classes only if a queue has a service class or scales.
func buildStatusTable(queues []status.Queue) render.Table {
	hasServiceClasses := slices.ContainsFunc(queues, func(q status.Queue) bool { return q.ServiceClass > 0 || q.Scales })
	t := render.Table{Labels: 1, Header: []string{"queue", "slots in use", "running", "queued", "memory per slice", "idle", "completed"}}
	if hasServiceClasses {
		t = render.Table{Labels: 2, Header: []string{
			"class", "queue", "slots in use", "running", "queued", "per slot per slice", "timeout", "scaling", "idle",
			"done on main", "on scaling",
		}}
	}
	for _, q := range queues {
		slots, memory := "-", formatOrDash(q.MaxMemory)
		if q.Slots > 0 {
			slots = fmt.Sprintf("%d of %d", q.SlotsInUse, q.Slots)
		}
		if minMemory := q.MinMemory.String(); q.MaxMemory > 0 && minMemory != memory {
			memory = minMemory + " to " + memory
		}
		running := textfmt.FormatCount(int64(q.Running))
		queued := textfmt.FormatCount(int64(q.Queued))
		completed := textfmt.FormatCount(q.Completed)
		if !hasServiceClasses {
			t.AddRow(q.Name, slots, running, queued, memory, formatOrDash(q.Idle), completed)
			continue
		}
		scaling := "off"
		if q.Scales {
			scaling = "on"
		}
		t.AddRow(formatOrDash(q.ServiceClass), q.Name, slots, running, queued, memory, formatOrDash(q.Timeout), scaling, formatOrDash(q.Idle), completed,
			textfmt.FormatCount(q.CompletedAdded))
	}
	return t
}

func formatOrDash[T int | model.Time | model.Bytes](value T) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprint(value)
}

func describeQueueStatuses(queues []status.Queue) (points []string) {
	for _, q := range queues {
		var parts []string
		for _, wait := range q.Waits {
			parts = append(parts, fmt.Sprintf("%s waiting for %s", textfmt.FormatCount(int64(wait.Queries)), wait.ResourceName))
		}
		if free := q.Slots - q.SlotsInUse; q.Queued > 0 && free > 0 {
			parts[len(parts)-1] += ", beside " + textfmt.FormatPlural(free, "free slot")
		}
		if q.RunningAdded > 0 {
			parts = append(parts, textfmt.FormatCount(int64(q.RunningAdded))+" running on scaling clusters")
		}
		if q.Committing > 0 {
			parts = append(parts, textfmt.FormatCount(int64(q.Committing))+" committing")
		}
		if parts != nil {
			points = append(points, fmt.Sprintf("%s: %s.", q.Name, textfmt.JoinList(parts)))
		}
	}
	return points
}
