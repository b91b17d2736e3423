package sim

import (
	"wlmsim/model"
)

// rateCache computes the rates of a group's classes. They depend only on the classes and their sizes, so it memoises
// them in a direct-mapped table, by a 64-bit hash of those.
type rateCache struct {
	clusterModel model.ClusterModel
	// bySize has the rate for each number of tasks while there is a single class.
	bySize []rate
	// Each of entries points to consecutive rates, one for each class. Both are allocated on first use.
	entries      []rateCacheEntry
	rates        []rate
	modelClasses []*model.RateClass
}

type rateCacheEntry struct {
	stateHash uint64
	offset    int
}

// The table starts small, for short runs, and doubles whenever the rates outgrow it.
const minCacheEntries, maxCacheEntries, ratesPerCacheEntry = 1 << 7, 1 << 13, 4

// extendSingleClassRates extends bySize to the present size of c, which must be the only class.
func (r *rateCache) extendSingleClassRates(c *rateClass) {
	for len(r.bySize) <= c.taskCount {
		c.modelClass.Size = float64(max(1, len(r.bySize)))
		r.clusterModel.ComputeSpeeds([]*model.RateClass{&c.modelClass})
		r.bySize = append(r.bySize, rate{c.modelClass.Speed, 1 / c.modelClass.Speed})
	}
}

// getRates returns the rate of each of classes, whose processorScheduler.stateHash is given.
func (r *rateCache) getRates(classes []*rateClass, stateHash uint64) []rate {
	if index := stateHash >> 32 & uint64(len(r.entries)-1); index < uint64(len(r.entries)) && r.entries[index].stateHash == stateHash {
		return r.rates[r.entries[index].offset:][:len(classes)]
	}
	return r.computeRates(classes, stateHash)
}

func (r *rateCache) computeRates(classes []*rateClass, stateHash uint64) []rate {
	if len(r.rates) >= ratesPerCacheEntry*len(r.entries) {
		if r.rates = r.rates[:0]; len(r.entries) < maxCacheEntries {
			r.entries = make([]rateCacheEntry, max(minCacheEntries, 2*len(r.entries)))
		} else {
			clear(r.entries)
		}
	}
	modelClasses, rates, offset := r.modelClasses[:0], r.rates, len(r.rates)
	for _, c := range classes {
		c.modelClass.Size = float64(c.taskCount)
		modelClasses = append(modelClasses, &c.modelClass)
	}
	r.clusterModel.ComputeSpeeds(modelClasses)
	for _, c := range modelClasses {
		rates = append(rates, rate{c.Speed, 1 / c.Speed})
	}
	r.modelClasses, r.rates = modelClasses, rates
	r.entries[stateHash>>32&uint64(len(r.entries)-1)] = rateCacheEntry{stateHash, offset}
	return rates[offset:]
}
