package trace

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"wlmsim/model"
	"wlmsim/model/textfmt"
)

// profileColumns name the cells that formatProfileCells gives.
var profileColumns = []string{
	"class", "user", "user_groups", "query_group", "statement", "user_roles", "slot_count", "python_udf", "superuser", "pool",
	"mem_limit_mb", "mt_dop", "memory_estimate_mb", "client_tags", "session_priority", "trivial", "coordinator_only", "max_hosts", "fixed_memory",
	"main_cluster_only",
}

func formatProfileCells(p *model.Profile) [20]string {
	formatNumber := func(x float64) string {
		if x == 0 {
			return ""
		}
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	formatFlag := func(set bool) string {
		if set {
			return "true"
		}
		return ""
	}
	return [...]string{
		p.Class, p.User, strings.Join(p.UserGroups, ";"), p.QueryGroup, p.Statement.String(), strings.Join(p.UserRoles, ";"),
		formatNumber(float64(p.SlotCount)), formatFlag(p.PythonUDF), formatFlag(p.Superuser), p.Pool,
		formatNumber(p.MemLimit.ToMB()), formatNumber(float64(p.MTDop)), formatNumber(p.MemoryEstimate.ToMB()),
		strings.Join(p.ClientTags, ";"), formatNumber(float64(p.SessionPriority)),
		formatFlag(p.Trivial), formatFlag(p.CoordinatorOnly), formatNumber(float64(p.MaxHosts)), formatFlag(p.FixedMemory), formatFlag(p.MainClusterOnly),
	}
}

// An encodedProfile is the cells of a profile in CSV: its class, its sender, and the optional columns that end the row.
type encodedProfile struct{ class, sender, optional []byte }

// encodeProfiles omits the optional columns that no profile uses, and names the others.
func encodeProfiles(profiles []model.Profile) (optionalHeader string, all []encodedProfile) {
	const firstOptionalColumn = 5
	used := make([]bool, len(profileColumns))
	for i := range profiles {
		for column, cell := range formatProfileCells(&profiles[i]) {
			used[column] = used[column] || cell != ""
		}
	}
	encodeCells := func(cells []string) (e encodedProfile) {
		for column, cell := range cells {
			switch {
			case column == 0:
				e.class = appendText(nil, cell)
			case column < firstOptionalColumn:
				e.sender = appendText(e.sender, cell)
			case used[column]:
				e.optional = appendText(e.optional, cell)
			}
		}
		return e
	}
	for i := range profiles {
		cells := formatProfileCells(&profiles[i])
		all = append(all, encodeCells(cells[:]))
	}
	return string(encodeCells(profileColumns).optional), all
}

// commonHeader starts both a trace and a log. appendCommon adds its cells that follow the arrival.
const commonHeader = "id,arrival,class,template,user,user_groups,query_group,statement,session,queue,cluster,status,wait_s,run_s,memory_mb,spill_mb,"

type commonCells struct {
	profile                                   *encodedProfile
	template, session, queue, cluster, status string
	wait, run                                 model.Time
	memory, spill                             model.Bytes
}

func appendCommon(line []byte, c *commonCells) []byte {
	line = append(appendText(append(line, c.profile.class...), c.template), c.profile.sender...)
	for _, text := range [...]string{c.session, c.queue, c.cluster, c.status} {
		line = appendText(line, text)
	}
	return appendMB(appendMB(appendSeconds(appendSeconds(line, c.wait), c.run), c.memory), c.spill)
}

// appendText, and each append function below it, adds a cell of CSV and its comma. encoding/csv would
// need a string for every number.
func appendText(line []byte, text string) []byte {
	if text == "" {
		return append(line, ',')
	}
	text = textfmt.EscapeFormula(text)
	for _, c := range []byte(text) {
		if c <= ',' && (c == ',' || c == '"' || c == '\r' || c == '\n') {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			break
		}
	}
	return append(append(line, text...), ',')
}

func appendSeconds(line []byte, t model.Time) []byte {
	if t != model.Unknown {
		line = t.AppendSeconds(line)
	}
	return append(line, ',')
}

const lostHeader = "lost_s,lost_after_s,"

func appendLost(line []byte, lost model.Attempt) []byte {
	if lost.Run == 0 {
		return append(line, ",,"...)
	}
	return appendSeconds(appendSeconds(line, lost.Run), lost.After)
}

func appendMB(line []byte, size model.Bytes) []byte {
	if size == 0 {
		line = append(line, '0')
	} else if size != model.Unknown {
		line = strconv.AppendFloat(line, size.ToMB(), 'f', -1, 64)
	}
	return append(line, ',')
}

// appendMetric adds an empty cell for NaN.
func appendMetric(line []byte, value float32) []byte {
	if value >= 0 {
		line = strconv.AppendFloat(line, float64(value), 'f', -1, 32)
	}
	return append(line, ',')
}

// An arrivalFormatter formats instants as timestamps in UTC if hasDates is true, and otherwise as seconds.
type arrivalFormatter struct {
	hasDates bool
	// minuteText caches the text of lastMinute, which consecutive rows mostly share.
	lastMinute model.Time
	minuteText []byte
}

// appendArrival adds an instant, with no comma.
func (f *arrivalFormatter) appendArrival(line []byte, at model.Time) []byte {
	if !f.hasDates {
		return at.AppendSeconds(line)
	}
	seconds := (at%model.Minute + model.Minute) % model.Minute
	if minute := at - seconds; minute != f.lastMinute || f.minuteText == nil {
		f.lastMinute, f.minuteText = minute, time.UnixMicro(int64(minute)).UTC().AppendFormat(f.minuteText[:0], "2006-01-02 15:04:")
	}
	if line = append(line, f.minuteText...); seconds < 10*model.Second {
		line = append(line, '0')
	}
	return seconds.AppendSeconds(line)
}

// endLine turns the last comma into the end of the line.
func endLine(line []byte) []byte { return append(line[:len(line)-1], '\n') }

// WriteRecording writes a recording in wlmsim's own format.
func WriteRecording(ctx context.Context, w io.Writer, r *model.Recording) error {
	out := bufio.NewWriterSize(w, 1<<16)
	optionalHeader, profiles := encodeProfiles(r.Profiles)
	metrics := slices.Sorted(maps.Keys(r.Metrics))
	hasWork := slices.ContainsFunc(r.Rows, func(row model.Row) bool { return row.Work != model.Unknown })
	line := []byte(commonHeader + "lock_s," + optionalHeader)
	if hasWork {
		line = appendText(line, "work_s")
	}
	hasCPU := slices.ContainsFunc(r.Rows, func(row model.Row) bool { return row.CPU > 0 })
	if hasCPU {
		line = appendText(line, "cpu_s")
	}
	if len(r.Lost) > 0 {
		line = append(line, lostHeader...)
	}
	for _, name := range metrics {
		line = appendText(line, name)
	}
	metricValues := make([][]float32, len(metrics))
	for i, name := range metrics {
		metricValues[i] = r.Metrics[name]
	}
	var start model.Time
	if !r.Start.IsZero() {
		start = model.Time(r.Start.UnixMicro())
	}
	arrivals := arrivalFormatter{hasDates: !r.Start.IsZero()}
	for i := range r.Rows {
		if _, err := out.Write(endLine(line)); err != nil || i%(1<<16) == 0 && ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		row := &r.Rows[i]
		line = append(arrivals.appendArrival(appendText(line[:0], r.IDs.GetText(row.ID)), start+row.Arrival), ',')
		line = appendCommon(line, &commonCells{
			&profiles[row.Profile], r.Templates[row.Template], r.Sessions.GetText(row.Session), r.Queues[row.Queue],
			r.Clusters[row.Cluster], row.GetStatus(),
			row.Wait, row.Run, row.Memory, row.Spill,
		})
		line = append(appendSeconds(line, row.Lock), profiles[row.Profile].optional...)
		if hasWork {
			line = appendSeconds(line, row.Work)
		}
		if hasCPU {
			line = appendSeconds(line, cmp.Or(row.CPU, model.Unknown))
		}
		if len(r.Lost) > 0 {
			line = appendLost(line, r.Lost[row.ID])
		}
		for _, values := range metricValues {
			line = appendMetric(line, values[i])
		}
	}
	_, _ = out.Write(endLine(line)) // Flush reports any error
	return out.Flush()
}
