package trace

import (
	"bufio"
	"fmt"
	"io"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// LogHeader is the prefix of a Log's first line. No other trace has its last column, so it distinguishes a log, which
// may be overwritten, from a recording, which may not.
const LogHeader = commonHeader + "response_s"

// A Log is a sim.Observer that writes a row for each query as it ends, in the trace format, so that
// a simulated run can be read back as a recording.
type Log struct {
	// Origin is subtracted from arrivals. Queries that arrive before it are not written.
	Origin model.Time

	out      *bufio.Writer
	load     *workload.Load
	profiles []encodedProfile
	layout   *sim.Layout
	line     []byte
	lost     sim.PerTask[model.Attempt]
}

// NewLog makes a log of a run of load. Call Close when the run is over.
func NewLog(w io.Writer, load *workload.Load) *Log {
	return &Log{out: bufio.NewWriterSize(w, 1<<16), load: load}
}

// BeginRun implements sim.Observer.
func (l *Log) BeginRun(layout *sim.Layout) {
	var header string
	header, l.profiles = encodeProfiles(l.load.ListProfiles())
	l.layout = layout
	l.writeLine([]byte(LogHeader + "," + lostHeader + header))
}

// ObserveEvent implements sim.Observer.
func (l *Log) ObserveEvent(event sim.Event) {
	switch task := event.Task; {
	case event.Kind == sim.Started && task.Restarts == 0:
		l.lost.GetRecord(task).After = event.Now - task.Arrival
	case event.Kind == sim.Started:
		l.lost.GetRecord(task).Run = task.Run
	case event.Kind == sim.Done:
		if task.Arrival >= l.Origin {
			l.addRow(task, *l.lost.GetRecord(task))
		}
		*l.lost.GetRecord(task) = model.Attempt{}
	}
}

func (l *Log) addRow(task *sim.Task, lost model.Attempt) {
	var cluster string
	if group := task.Grant.Group; group != 0 {
		cluster = fmt.Sprintf("%s-%d", l.layout.Groups[group].Set, group)
	}
	line := appendSeconds(appendText(l.line[:0], l.load.GetLabel(&task.Query)), task.Arrival-l.Origin)
	line = appendCommon(line, &commonCells{
		&l.profiles[task.Profile], l.load.GetTemplate(&task.Query), l.load.GetSession(&task.Query), l.layout.Queues[task.Queue].Name, cluster,
		task.Outcome.String(),
		task.GetWaitTime(), task.Run, task.Memory, task.Demand.Spilled,
	})
	l.writeLine(append(appendLost(appendSeconds(line, task.GetResponseTime()), lost), l.profiles[task.Profile].optional...))
}

// writeLine leaves any error for Close: the writer keeps the first.
func (l *Log) writeLine(line []byte) {
	l.line = endLine(line)
	_, _ = l.out.Write(l.line)
}

// Close writes what is buffered and reports any error in writing.
func (l *Log) Close() error { return l.out.Flush() }
