package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"unicode"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/trace/table"
)

// rowNumbers are the numbers of one row, in microseconds and bytes, or model.Unknown.
type rowNumbers [numericFieldsEnd]int64

var unknownNumbers = func() (f rowNumbers) {
	for i := range f {
		f[i] = model.Unknown
	}
	return f
}()

var (
	errNoArrival              = errors.New("missing; every row needs one")
	errMixedArrivalFormats    = errors.New("write every arrival as seconds from the start, or every one like 2026-01-05 09:00:00")
	errRoundedID              = errors.New("the id has lost digits, as in a spreadsheet, so different queries would merge; export the file again")
	errFractionalMicroseconds = tableFormatError{errors.New("the view has whole microseconds, so this was converted; " +
		"export it as it is, or give each such column's unit, as in --column run_s=execution_time:s")}
	roundedIDPattern = regexp.MustCompile(`^\d[.,]\d+[eE]\+?\d+$`)
)

// newCellError prefixes err with the column and value of a cell. In a table with SQL, a cell with letters may be a
// fragment of it, so its value is omitted.
func (l *layout) newCellError(row *table.Row, cell int, err error) error {
	const maxShownLength = 40
	text := row.GetCell(cell)
	hasSQL := l.HasField(FieldSQLText) || slices.ContainsFunc(l.names, func(name string) bool { return slices.Contains(freeTextColumns, name) })
	if len(text) > maxShownLength || hasSQL && bytes.ContainsFunc(text, unicode.IsLetter) {
		return fmt.Errorf("%s: %w", l.getColumnName(cell), err)
	}
	return fmt.Errorf("%s = %q: %w", l.getColumnName(cell), text, err)
}

func (l *layout) getText(row *table.Row, f Field) []byte {
	if !l.HasField(f) {
		return nil
	}
	return getNameText(row.GetCell(l.cell[f]))
}

// addRow reads one row, and keeps it or counts it as omitted.
func (r *reader) addRow(row *table.Row) error {
	f := unknownNumbers
	var cellErr error
	for _, field := range r.layout.numericFields {
		var err error
		if f[field], err = r.parseField(field, row.GetCell(r.layout.cell[field])); err != nil && cellErr == nil {
			cellErr = r.layout.newCellError(row, r.layout.cell[field], err)
		}
	}
	r.normalizedSQL = appendNormalizedSQL(r.normalizedSQL[:0], r.layout.getText(row, FieldSQLText))
	label := r.getLabel(row)
	k, err := r.getRowKind(row, &f, label != nil)
	switch {
	case k.skipReason != notSkipped:
		r.skipped[k.skipReason]++
		return nil
	case cellErr != nil:
		return cellErr
	case err != nil:
		return err
	}
	if r.layout.source != ownSource || len(r.Columns) > 0 {
		r.deriveFields(row, &f, &k)
	}
	queryID := r.layout.getText(row, FieldID)
	if r.layout.source.HasAttemptRows && roundedIDPattern.Match(queryID) {
		return r.layout.newCellError(row, r.layout.cell[FieldID], errRoundedID)
	}
	if err := r.addMetrics(row); err != nil {
		return err
	}
	if part := r.layout.getText(row, FieldIDPart); len(part) > 0 && len(queryID) > 0 {
		r.scratch = append(append(append(r.scratch[:0], queryID...), '-'), part...)
		queryID = r.scratch
	}
	if r.MergeDuplicates {
		r.keys = append(r.keys, r.getQueryKey(row, queryID, &f))
	}
	r.Rows = append(r.Rows, model.Row{
		Arrival: model.Time(f[FieldArrival]), Wait: model.Time(f[FieldWait]), Run: model.Time(f[FieldRun]), Work: model.Time(f[FieldWork]),
		Lock:   model.Time(max(0, f[FieldLock])),
		Memory: model.Bytes(f[FieldMemory]), Spill: model.Bytes(f[FieldSpill]), ID: r.IDs.AddLabel(queryID),
		Profile: r.profiles.internProfile(k.baseProfile, label), Template: r.getTemplate(row, k), Session: r.sessions.internName(r.layout.getText(row, FieldSession)),
		Queue: k.queue, Cluster: k.cluster, Outcome: k.outcome, Failed: k.failed,
	})
	if f[FieldCPU] >= 0 {
		r.Rows[len(r.Rows)-1].CPU = max(1, model.Time(f[FieldCPU]))
	}
	if f[FieldLost] > 0 {
		r.extractLostAttempt(&r.Rows[len(r.Rows)-1], &f)
	}
	return nil
}

// extractLostAttempt records the lost attempt of row, and removes its time from Run.
func (r *reader) extractLostAttempt(row *model.Row, f *rowNumbers) {
	if f[FieldLock] == model.Unknown && row.Run > 0 {
		row.Lock = min(model.Time(f[FieldLost]), row.Run)
		row.Run -= row.Lock
	}
	run := min(model.Time(f[FieldLost]), row.Lock)
	r.AddLostAttempt(row.ID, model.Attempt{After: min(model.Time(max(0, f[FieldLostAfter])), max(0, row.Wait)+row.Lock-run), Run: run})
}

func (r *reader) parseField(f Field, cell []byte) (int64, error) {
	if convertCell := r.layout.source.ConvertCell; convertCell != nil {
		cell = convertCell(f, cell)
	}
	switch {
	case isBlank(cell) && f == FieldArrival:
		return model.Unknown, errNoArrival
	case isBlank(cell):
		return model.Unknown, nil
	case f < instantFieldsEnd:
		at, err := r.parseInstant(cell, r.layout.unit[f])
		return int64(at), err
	}
	unit, limit := r.layout.unit[f], float64(model.MaxBytes)
	if f < durationFieldsEnd {
		limit = float64(model.MaxTime)
	}
	value, err := r.numbers.parseNumber(cell, unit <= 1)
	value *= unit
	if err != nil {
		var ok bool
		if value, ok = parseWithUnit(string(cell), f < durationFieldsEnd); !ok {
			return model.Unknown, err
		}
	}
	if unit == Microseconds && f < durationFieldsEnd && value != math.Trunc(value) && !slices.ContainsFunc(r.Columns, func(c Column) bool {
		return c.field == f
	}) {
		return model.Unknown, errFractionalMicroseconds
	}
	if value > limit {
		return model.Unknown, fmt.Errorf("over the limit of %.3g; check the unit", limit/unit)
	}
	return int64(value + 0.5), nil
}

// parseInstant reads a timestamp or, in a column that has a unit, a time from the start.
func (r *reader) parseInstant(cell []byte, unit float64) (at model.Time, err error) {
	hasDates := true
	if bytes.IndexByte(cell, ':') >= 0 {
		at, err = r.timestamps.parseTimestamp(cell)
	} else {
		var value float64
		if value, err = r.numbers.parseNumber(cell, false); errors.Is(err, errNotNumber) {
			err = fmt.Errorf("not a time of zero or more from the start, and %w", errNotTimestamp)
		}
		at, hasDates = parseUnixTime(value)
		if !hasDates {
			at = model.Time(value*unit + 0.5)
			if unit == 0 || value*unit > float64(model.MaxTime) {
				err = errNotTimestamp
			}
		}
	}
	if err == nil && len(r.Rows) > 0 && hasDates != r.hasDates {
		return 0, errMixedArrivalFormats
	} else if err == nil {
		r.hasDates = hasDates
	}
	return at, err
}

func (r *reader) getRowKind(row *table.Row, f *rowNumbers, hasLabel bool) (rowKind, error) {
	// From here on, FieldHosts counts executors. The coordinator is taken to be dedicated.
	hostCount := int(min(max(0, f[FieldHosts]), maxClusterNodes))
	f[FieldHosts] = int64(max(1, r.Nodes))
	if hostCount > 0 {
		f[FieldHosts] = int64(max(1, hostCount-1))
		r.ClusterSize, r.IsClusterSizeEstimated = max(r.ClusterSize, int(f[FieldHosts])), true
	}
	memoryEstimate, verb := quantizeSize(max(f[FieldEstimate], multiplyByHosts(f[FieldNodeEstimate], f[FieldHosts]), 0)), getVerb(r.normalizedSQL)
	key := row.GetCellsFrom(r.layout.firstSharedCell)
	if memoryEstimate > 0 || hostCount > 0 || len(verb) > 0 || hasLabel {
		r.scratch = binary.AppendUvarint(append(r.scratch[:0], key...), uint64(memoryEstimate))
		r.scratch = strconv.AppendBool(append(binary.AppendUvarint(r.scratch, uint64(hostCount)), verb...), hasLabel)
		key = r.scratch
	}
	if k, seen := r.kinds[string(key)]; seen {
		return k, nil
	}
	k, err := r.newKind(row, string(verb), model.Bytes(memoryEstimate), hostCount, hasLabel)
	if err == nil && len(r.kinds) < MaxProfiles {
		r.kinds[string(key)] = k
	}
	return k, err
}

func multiplyByHosts(size, hosts int64) int64 {
	return int64(min(float64(size)*float64(hosts), float64(model.MaxBytes)))
}

// quantizeSize rounds a size to four bits, or within 7%, so that estimates do not give every row a profile of its own.
func quantizeSize(size int64) int64 {
	shift := max(0, bits.Len64(uint64(size))-4)
	return (size + 1<<shift>>1) >> shift << shift
}

// deriveFields computes the wait, the run time and the memory from the other fields of a source.
func (r *reader) deriveFields(row *table.Row, f *rowNumbers, k *rowKind) {
	if f[FieldStarted] < f[FieldArrival] {
		f[FieldStarted] = model.Unknown
	}
	if r.layout.source.HasRoundedElapsed && f[FieldEnded] != model.Unknown {
		f[FieldElapsed] = model.Unknown
	}
	f.setDifference(FieldWait, f[FieldArrival], f[FieldStarted])
	f.setDifference(FieldRun, f[FieldStarted], f[FieldEnded])
	f.setDifference(FieldElapsed, f[FieldArrival], f[FieldEnded])
	if f[FieldAdmitted] != model.Unknown {
		r.deriveFromEvents(f, k)
	}
	if r.hasPlanRows() {
		f[FieldRun] = f[FieldElapsed]
	} else if f[FieldRun] == model.Unknown && f[FieldElapsed] != model.Unknown {
		f[FieldRun] = max(0, f[FieldElapsed]-max(0, f[FieldWait])-max(0, f[FieldLock])-max(0, f[FieldClientIdle]))
		if k.admitted {
			f[FieldRun] = max(f[FieldRun], int64(model.Millisecond)) // the other times are rounded, and may add up to the total
		}
	}
	if f[FieldClientIdle] >= int64(minReportedIdleTime) {
		r.addWarning(diagnostic.ImpreciseTrace, "some queries waited %v or more for their clients to fetch, which is not counted as running; "+
			"if result spooling was off they held their admission meanwhile, and the simulated waits will be too short", minReportedIdleTime)
	}
	if r.profiles.bases[k.baseProfile].Trivial {
		f[FieldMemory] = 0
	}
	if f[FieldMemory] == model.Unknown && f[FieldNodePeak] > 0 {
		f[FieldMemory] = min(multiplyByHosts(f[FieldNodePeak], f[FieldHosts])+max(0, f[FieldSpill]), int64(model.MaxBytes))
	}
	if message := r.layout.getText(row, FieldErrorText); len(message) > 0 &&
		(k.failed || k.mayHaveFailed) {
		k.parsedStatus = parsedStatus{failed: true}
		if cancellationPattern.Match(message) {
			k.parsedStatus = parsedStatus{outcome: model.Cancelled}
		}
	}
}

// getTemplate returns the index of a row's template, or 0 for a failed query, whose run time is not typical of it.
func (r *reader) getTemplate(row *table.Row, k rowKind) int32 {
	name := r.layout.getText(row, FieldTemplate)
	if k.failed {
		return 0
	} else if len(name) == 0 && len(r.normalizedSQL) > 0 {
		r.normalizedSQL = appendTemplate(r.normalizedSQL[:0], r.normalizedSQL)
		name = r.normalizedSQL
	}
	return r.templates.internName(name)
}

// getQueryKey returns a hash that all the rows of one query share, or zero if the row has no identifying field.
func (r *reader) getQueryKey(row *table.Row, queryID []byte, f *rowNumbers) uint64 {
	if task := r.layout.getText(row, FieldTask); len(task) > 0 {
		return model.MixSeed(maphash.Bytes(hashSeed, task), maphash.Bytes(hashSeed, r.layout.getText(row, FieldTransaction)))
	} else if len(queryID) > 0 {
		return maphash.Bytes(hashSeed, queryID)
	} else if r.layout.unit[FieldRun] == Microseconds && f[FieldRun] > 0 && f[FieldArrival]%int64(model.Millisecond) != 0 {
		return model.MixSeed(uint64(f[FieldArrival]), uint64(f[FieldRun])) // no two queries agree in both to the microsecond
	}
	return 0
}

func (r *reader) addMetrics(row *table.Row) error {
	for _, m := range r.layout.metrics {
		value, values := math.NaN(), &r.metrics[m.metric]
		if cell := row.GetCell(m.cell); !isBlank(cell) {
			var err error
			if value, err = r.numbers.parseNumber(cell, false); err != nil {
				return r.layout.newCellError(row, m.cell, err)
			}
		}
		*values = append(padValues(*values, len(r.Rows)), float32(min(value, math.MaxFloat32)))
	}
	return nil
}

// padValues pads values with NaN to length n, since a metric's column may be absent from some files.
func padValues(values []float32, n int) []float32 {
	for len(values) < n {
		values = append(values, float32(math.NaN()))
	}
	return values[:n]
}
