package workload

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"wlmsim/model"
)

// retryDelay is the minimum time that a client waits after a query that did not complete. Without it, a client
// with no think time would be rejected in an infinite loop at one instant.
const retryDelay = model.Second

// A clientPool is what the clients of one class share.
type clientPool struct {
	*schedule
	// baseCount is the number of clients that are active when the schedule's factor is 1.
	baseCount float64
	// cycleEnds has the cumulative lengths of a sample of cycles, each a think time and the mean work. It is nil
	// without a think time.
	cycleEnds []float64
}

// A client sends one query at a time. It has random streams of its own, so that its nth query is
// the same under every config.
type client struct {
	queryGenerator
	pool        *clientPool
	thinkRandom random
	seed        uint64
	index       int
}

// countClients returns how many of a closed-loop class's clients are ever active.
func (l *Load) countClients(class *Class) float64 {
	return roundClientCount(float64(class.Clients) * l.getScale() * l.newSchedule(class).findPeakFactor())
}

// roundClientCount rounds count to the nearest whole number, but not down to zero.
func roundClientCount(count float64) float64 {
	if count > 0 {
		return max(1, math.Round(count))
	}
	return 0
}

// addClients starts a class's clients and returns their first queries.
func (s *Source) addClients(l *Load, class *Class, seed, firstID uint64, profile int32) stream {
	const cycleCount = 4096
	shared := newClassSamplers(class)
	pool := &clientPool{schedule: l.newSchedule(class), baseCount: float64(class.Clients) * l.getScale()}
	if shared.think.mean > 0 {
		pool.cycleEnds = make([]float64, cycleCount)
		shared.think.fillSamples(new(newRandom(seed, forCycles)), pool.cycleEnds)
		floats.AddConst(min(shared.work.mean, shared.work.cap), pool.cycleEnds)
		floats.CumSum(pool.cycleEnds, pool.cycleEnds)
	}
	var first []model.Query
	for i := range int(l.countClients(class)) {
		clientSeed := model.MixSeed(model.MixSeed(seed, forClients), uint64(i))
		c := client{newQueryGenerator(shared, clientSeed, firstID|uint64(i)<<numberBits, profile), pool, newRandom(clientSeed, forArrivals), clientSeed, i}
		c.chain = int32(len(s.clients) + 1)
		if query, ok := c.createQuery(pool.from, true); ok {
			first = append(first, query)
		}
		s.clients = append(s.clients, c)
	}
	sortByAge(first)
	return &sliceStream{first}
}

func (c *client) getFollowUp(last *model.Query, end model.Time, outcome model.Outcome) (model.Query, bool) {
	var drawn [1]float64
	c.think.fillSamples(&c.thinkRandom, drawn[:])
	think := model.Time(drawn[0] + 0.5)
	if outcome != model.Completed {
		think = max(think, retryDelay)
	}
	return c.createQuery(max(end+think, last.Arrival+1), false)
}

// createQuery returns the query that the client sends at the instant at, or as soon after it as the client is active.
// isJoining is true if the client was inactive until then.
func (c *client) createQuery(at model.Time, isJoining bool) (model.Query, bool) {
	for at < c.pool.until {
		switch factor, change := c.pool.getFactor(at); {
		case float64(c.index) >= roundClientCount(c.pool.baseCount*factor):
			at, isJoining = change, true
		case isJoining:
			at, isJoining = at+c.drawResidualCycle(at), false
		default:
			next := [1]model.Query{{Arrival: at}}
			c.fillQueries(next[:])
			return next[0], true
		}
	}
	return model.Query{}, false
}

// drawResidualCycle returns the time from a uniformly random instant of a client's steady state to its next query. A
// client that joins at now waits for that long, so that the class has its steady rate at once.
func (c *client) drawResidualCycle(now model.Time) model.Time {
	ends := c.pool.cycleEnds
	if ends == nil {
		return 0
	}
	generator := newRandom(model.MixSeed(c.seed, forCycles), uint64(now))
	instant := generator.sampleUniform() * ends[len(ends)-1]
	i, _ := slices.BinarySearch(ends, instant)
	return model.Time(ends[i] - instant)
}
