package servertest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"wlmsim/sim/trino"
)

// tpchSchema is the scale at which every template takes under a second on two cores.
const tpchSchema = "sf0.3"

// setupStatements have one parameter, tpchSchema.
var setupStatements = []string{
	`CREATE TABLE memory.default.lineitem AS SELECT orderkey, partkey, suppkey, quantity, extendedprice, discount, returnflag, shipdate FROM tpch."%s".lineitem`,
	`CREATE TABLE memory.default.orders AS SELECT orderkey, custkey, totalprice, orderdate, orderpriority FROM tpch."%s".orders`,
	`CREATE TABLE memory.default.customer AS SELECT custkey, nationkey, acctbal, mktsegment FROM tpch."%s".customer`,
	`CREATE TABLE blackhole.default.sink AS SELECT regionkey FROM tpch."%s".region`,
	`CREATE TABLE blackhole.default.feed WITH (split_count = 1, pages_per_split = 3, rows_per_page = 100, page_processing_delay = '250ms')
	AS SELECT regionkey FROM tpch."%s".region`,
}

// templatesByClass has the SQL of each class. A load holds a slot and uses almost no CPU.
var templatesByClass = map[string][]string{
	"dash": {
		"SELECT mktsegment, count(*), avg(acctbal) FROM customer GROUP BY 1",
		"SELECT orderpriority, sum(totalprice) FROM orders WHERE orderdate >= DATE '1998-01-01' GROUP BY 1",
	},
	"adhoc": {
		"SELECT returnflag, sum(quantity), avg(extendedprice * (1 - discount)) FROM lineitem WHERE shipdate < DATE '1997-06-01' GROUP BY 1",
		"SELECT nationkey, sum(totalprice) FROM orders JOIN customer USING (custkey) GROUP BY 1",
	},
	"etl": {
		"SELECT orderpriority, sum(extendedprice) FROM lineitem JOIN orders USING (orderkey) GROUP BY 1",
		"SELECT max(total) FROM (SELECT partkey, sum(extendedprice * discount) AS total FROM lineitem GROUP BY 1)",
	},
	"load": {"INSERT INTO blackhole.default.sink SELECT * FROM blackhole.default.feed"},
}

// A classStream is the queries of one class. Its rate follows from utilization, so that the load suits any machine.
type classStream struct {
	class string
	// utilization is the sum of the queries' uncontended times over blockLength.
	utilization float64
	// burstSize queries arrive at once. If clientCount is set, that many users each send a query when their last has ended.
	burstSize, clientCount int
}

// A workload is streams, and a plausible first config whose root has the workload's name.
type workload struct {
	name    string
	streams []classStream
	config  trino.Config
}

var workloads = []workload{{
	name:    "batch",
	streams: []classStream{{"dash", 0.2, 1, 0}, {"adhoc", 0.15, 1, 0}, {"etl", 0.35, 4, 0}},
	config:  trino.Config{Groups: []trino.Group{newGroup("batch", 3, 1000)}, Selectors: []trino.Selector{{Group: "batch"}}},
}, {
	name:    "clients",
	streams: []classStream{{"dash", 0.2, 3, 0}, {"adhoc", 0.3, 0, 3}, {"etl", 0.35, 0, 2}},
	config:  trino.Config{Groups: []trino.Group{newGroup("clients", 3, 1000)}, Selectors: []trino.Selector{{Group: "clients"}}},
}, {
	name:    "teams",
	streams: []classStream{{"dash", 0.15, 5, 0}, {"adhoc", 0.25, 2, 0}, {"etl", 0.25, 1, 0}, {"load", 0.6, 3, 0}},
	config:  trino.Config{Groups: []trino.Group{newGroup("teams", 3, 1000, newGroup("${USER}", 3, 1000))}, Selectors: []trino.Selector{{Group: "teams.${USER}"}}},
}}

// maxThinkTime bounds a client's mean think time. wlmsim ends a client's job after 20 idle think times, which is then
// less than the gap between two blocks of a recording, so the replay starts each block at its recorded time.
const maxThinkTime = 1200 * time.Millisecond

// A session sends its steps one after another.
type session struct {
	class, user string
	steps       []sessionStep
}

// A sessionStep sends sql after a delay from the end of the previous step, or from the start of the block.
type sessionStep struct {
	delay time.Duration
	sql   string
}

// planSessions draws the queries of one block. workByClass has each class's mean uncontended time in seconds.
func (w *workload) planSessions(random *rand.Rand, blockLength time.Duration, workByClass map[string]float64) (sessions []session) {
	for _, s := range w.streams {
		templates, work := templatesByClass[s.class], workByClass[s.class]
		queryCount := max(2, s.clientCount, int(math.Round(s.utilization*blockLength.Seconds()/work)))
		for client := range s.clientCount {
			// If contention doubles each query's time, idleTime for each step fills the block. The first step takes a
			// random fraction of what exceeds maxThinkTime.
			stepCount, steps := queryCount/s.clientCount, []sessionStep{}
			idleTime := max(0, blockLength/time.Duration(stepCount)-time.Duration(2*work*float64(time.Second)))
			thinkTime := min(idleTime, maxThinkTime)
			for i := range stepCount {
				steps = append(steps, sessionStep{time.Duration((0.5 + random.Float64()) * float64(thinkTime)), templates[i%len(templates)]})
			}
			steps[0].delay += time.Duration(random.Float64() * float64(stepCount) * float64(idleTime-thinkTime))
			sessions = append(sessions, session{s.class, fmt.Sprint(s.class, client), steps})
		}
		// Each burst arrives at a random time in its own interval of the block.
		for first := 0; s.clientCount == 0 && first < queryCount; first += s.burstSize {
			fraction := min(1, (float64(first)+random.Float64()*float64(s.burstSize))/float64(queryCount))
			for i := first; i < min(queryCount, first+s.burstSize); i++ {
				delay := time.Duration(fraction*float64(blockLength)) + time.Duration(i-first)*10*time.Millisecond
				sessions = append(sessions, session{s.class, s.class, []sessionStep{{delay, templates[i%len(templates)]}}})
			}
		}
	}
	return sessions
}
