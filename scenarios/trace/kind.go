package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/trace/table"
)

// rowKind is the interpretation of one combination of shared cells.
type rowKind struct {
	// baseProfile is an index into profileTable.bases.
	baseProfile    int32
	queue, cluster int16
	parsedStatus
	// admitted and mayHaveFailed are as in RowAttributes.
	admitted, mayHaveFailed bool
	// skipReason is why such rows are omitted, if they are.
	skipReason SkipReason
}

// A Queue is what a vendor's view says of one of the recording's queues.
type Queue struct {
	// Position is its position among the config's queues, from 1, or 0 if that is unknown.
	Position                    int
	Auto, ShortQuery, Superuser bool
	// Priority is that of its latest query that had one.
	Priority string
	// HopAfter is the shortest run that ended in a restart in the queue HopTo, or zero.
	HopAfter model.Time
	HopTo    int16
}

// SharedCells reads the shared cells of one row, and keeps the first error.
type SharedCells struct {
	*layout
	row *table.Row
	err error
	// invalidUTF8Column names a column whose cell is not UTF-8.
	invalidUTF8Column string
	// attributes is here so that it is allocated once, and not for each kind of row.
	attributes RowAttributes
}

// GetText returns the cell of f, or "" if it is absent or null.
func (c *SharedCells) GetText(f Field) string {
	if !c.HasField(f) {
		return ""
	}
	text := getNameText(c.row.GetCell(c.cell[f]))
	if !utf8.Valid(text) {
		c.invalidUTF8Column = c.getColumnName(c.cell[f])
	}
	return strings.ToValidUTF8(string(text), "\ufffd")
}

// GetKeyword returns a cell that holds one of a few words, in lower case.
func (c *SharedCells) GetKeyword(f Field) string {
	if !c.HasField(f) {
		return ""
	}
	if text := c.GetText(f); !isBlank([]byte(text)) {
		return strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(text), " ", "_"), ".0") // as pandas writes a whole number
	}
	return ""
}

func (c *SharedCells) setError(f Field, err error) {
	if c.err == nil {
		c.err = c.newCellError(c.row, c.cell[f], err)
	}
}

// HasBoolean reports whether a boolean is given, and has a value.
func (c *SharedCells) HasBoolean(f Field, value bool) bool {
	word := c.GetKeyword(f)
	if word == "" {
		return false
	}
	actual, known := booleanWords[word]
	if !known {
		c.setError(f, errNotBoolean)
	}
	return known && actual == value
}

// ParseInteger returns the cell of f, and records an error unless it is an integer from minValue to maxValue.
func (c *SharedCells) ParseInteger(f Field, minValue, maxValue float64) float64 {
	if c.GetKeyword(f) == "" {
		return 0
	}
	n, err := strconv.ParseFloat(strings.Replace(c.GetKeyword(f), ",", ".", 1), 64)
	if err != nil || !(n >= minValue && n <= maxValue) || f != FieldMemLimit && n != math.Trunc(n) {
		c.setError(f, fmt.Errorf("not a whole number from %.0f to %.0f; correct it or leave it empty", minValue, maxValue))
		return 0
	}
	return n
}

// newKind interprets a row's shared cells. verb is the first keyword of its SQL, and memoryEstimate is the planner's.
// hostCount includes the coordinator, and is 0 if it is unknown.
func (r *reader) newKind(row *table.Row, verb string, memoryEstimate model.Bytes, hostCount int, hasLabel bool) (rowKind, error) {
	c := &r.sharedCells
	*c = SharedCells{layout: r.layout, row: row}
	for i, filter := range r.Where {
		if !strings.EqualFold(string(row.GetCell(c.firstFilterCell+i)), filter.value) {
			return rowKind{skipReason: skipFiltered}, nil
		}
	}
	attributes := c.readAttributes(verb)
	k := rowKind{parsedStatus: parsedStatus{attributes.Outcome, attributes.Failed}, admitted: attributes.IsAdmitted, mayHaveFailed: attributes.MayHaveFailed, skipReason: attributes.SkipReason}
	if k.skipReason != notSkipped || c.err != nil {
		return k, c.err
	}
	p, queueName, facts := &attributes.Profile, attributes.Queue, attributes.QueueInfo
	if !p.Trivial {
		p.MemoryEstimate, p.MaxHosts = memoryEstimate, cmp.Or(p.MaxHosts, max(0, hostCount-1))
		p.CoordinatorOnly = p.CoordinatorOnly || hostCount == 1
	}
	if p.Class == "" && c.source != ownSource {
		p.Class = GetDefaultClass(p.Statement)
	} else if p.Class == "" {
		if p.UserGroups == nil && !hasLabel {
			p.Queue = queueName
		}
		p.Class, p.UserGroups = cmp.Or(strings.Join(p.UserGroups, ";"), queueName, "all"), append([]string{}, p.UserGroups...)
	}
	k.queue, k.cluster = int16(r.queues.internName([]byte(strings.ToLower(queueName)))), int16(r.clusters.internName([]byte(attributes.Cluster)))
	if int(k.queue) == len(r.QueueInfos) {
		r.Queues, r.QueueInfos = append(r.Queues, queueName), append(r.QueueInfos, facts)
	}
	r.QueueInfos[k.queue].Priority = cmp.Or(facts.Priority, r.QueueInfos[k.queue].Priority)
	r.ClusterSize = cmp.Or(int(c.ParseInteger(FieldClusterSize, 0, maxClusterNodes)), r.ClusterSize)
	r.Serverless = r.Serverless || attributes.IsServerless
	r.classes.internName([]byte(p.Class))
	r.instances.internName([]byte(c.GetText(FieldInstance)))
	k.baseProfile = r.profiles.internBase(p)
	if c.invalidUTF8Column != "" {
		r.warnOfEncoding(c.invalidUTF8Column)
	}
	return k, c.err
}

func (r *reader) warnOfEncoding(column string) {
	r.addWarning(diagnostic.ImpreciseTrace, "the column %s is not UTF-8, so its names may merge, or match no queue; save the file as UTF-8", column)
}

// getLabel returns the label of row, or nil if it has none.
func (r *reader) getLabel(row *table.Row) []byte {
	label := r.layout.getText(row, FieldQueryGroup)
	if len(label) == 0 || string(label) == r.layout.source.DefaultLabel {
		return nil
	} else if !utf8.Valid(label) {
		r.warnOfEncoding(r.layout.getColumnName(r.layout.cell[FieldQueryGroup]))
		return bytes.ToValidUTF8(label, []byte("\ufffd"))
	}
	return label
}

func (c *SharedCells) readProfile(verb string) model.Profile {
	p := model.Profile{
		Class: c.GetText(FieldClass), User: c.GetText(FieldUser), UserGroups: SplitList(c.GetText(FieldUserGroups)), UserRoles: SplitList(c.GetText(FieldUserRoles)),
		Superuser: c.HasBoolean(FieldSuperuser, true), Statement: c.readStatement(verb),
		PythonUDF: c.HasBoolean(FieldPythonUDF, true), MainClusterOnly: c.HasBoolean(FieldMainClusterOnly, true),
		Pool: c.GetText(FieldPool), MTDop: int(c.ParseInteger(FieldThreads, 0, 64)), MemLimit: model.Bytes(c.ParseInteger(FieldMemLimit, 0, model.MaxBytes.ToMB()) * MiB),
	}
	p.Trivial, p.CoordinatorOnly = c.HasBoolean(FieldTrivial, true), c.HasBoolean(FieldCoordinatorOnly, true)
	p.MaxHosts, p.FixedMemory = int(c.ParseInteger(FieldMaxHosts, 0, maxClusterNodes)), c.HasBoolean(FieldFixedMemory, true)
	p.ClientTags, p.SessionPriority = SplitList(c.GetText(FieldClientTags)), int(c.ParseInteger(FieldSessionPriority, 0, math.MaxInt32))
	if n := int(c.ParseInteger(FieldSlotCount, 0, 50)); n > 1 {
		p.SlotCount = n
	}
	return p
}

// readStatement prefers the verb of the SQL to a statement type that covers several kinds, as Vertica's QUERY does.
func (c *SharedCells) readStatement(verb string) model.Statement {
	word := c.GetKeyword(FieldStatement)
	stated, err := parseStatement(cmp.Or(word, "select"))
	if err != nil && c.source == ownSource {
		c.setError(FieldStatement, err)
	}
	if fromSQL, err := parseStatement(verb); err == nil && (word != stated.String() || stated >= model.DDL) {
		return fromSQL
	}
	return stated
}

// RowAttributes are the attributes of a query that many rows have in common.
type RowAttributes struct {
	Profile model.Profile
	Outcome model.Outcome
	// Failed is as in model.Row. MayHaveFailed lets the error text decide between Failed and Outcome.
	Failed, MayHaveFailed bool
	Queue                 string
	QueueInfo             Queue
	// Cluster is empty for the main cluster.
	Cluster string
	// IsAdmitted and HeldSlot are true if the row states that. IsUnqueued is true if it states that there was no queue.
	IsAdmitted, HeldSlot, IsUnqueued bool
	IsServerless                     bool
	SkipReason                       SkipReason
}

// readAttributes reads the vendor-neutral fields, and then applies the rules of the source.
func (c *SharedCells) readAttributes(verb string) *RowAttributes {
	status, known := statusWords[c.GetKeyword(FieldStatus)]
	switch {
	case !known && c.GetKeyword(FieldStatus) != "":
		c.setError(FieldStatus, errUnknownStatus)
	case c.HasBoolean(FieldExecuting, true):
		status = parsedStatus{outcome: model.Unfinished}
	case c.HasBoolean(FieldAborted, true), c.HasBoolean(FieldSucceeded, false):
		status = parsedStatus{outcome: model.Cancelled}
	}
	row := &c.attributes
	*row = RowAttributes{Profile: c.readProfile(verb), Outcome: status.outcome, Failed: status.failed, Queue: c.GetText(FieldQueue)}
	row.IsUnqueued = c.HasField(FieldQueue) && row.Queue == ""
	if !slices.Contains([]string{"", "main", "primary", "default"}, c.GetKeyword(FieldCluster)) {
		row.Cluster = c.GetText(FieldCluster)
	}
	if c.source.InterpretRow != nil {
		c.source.InterpretRow(c, row)
	}
	switch {
	case c.HasBoolean(FieldCached, true):
		row.SkipReason = skipCacheHit
	case c.source.Engine == "" || c.source.AdmitsEveryStatement || row.SkipReason != notSkipped:
	case slices.Contains(unadmittedStatements, c.GetKeyword(FieldStatement)), !row.HeldSlot && slices.Contains(unadmittedStatements, verb),
		row.IsUnqueued && row.Profile.Statement >= model.DDL:
		row.SkipReason = SkipNoSlot
	}
	return row
}
