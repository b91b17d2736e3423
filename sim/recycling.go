package sim

import "sync"

// runBuffers are the parts of an engine that a later run can reuse. A search has thousands of short runs, which would
// otherwise spend a fifth of their time to allocate tasks and to compute the same rates again.
type runBuffers struct {
	// tasks is every task of a slab, reset for reuse.
	tasks []*Task
	// rates is that of the first group.
	rates rateCache
}

var recycledBuffers sync.Pool

// reuseBuffers takes the buffers of an earlier run, if there are any. They change no result.
func (e *Engine) reuseBuffers() {
	buffers, isAvailable := recycledBuffers.Get().(*runBuffers)
	if !isAvailable {
		return
	}
	e.slab.free, e.slab.allocatedCount = buffers.tasks, int32(len(buffers.tasks))
	if rates := &e.groups[0].rates; rates.clusterModel == buffers.rates.clusterModel {
		rates.entries, rates.rates = buffers.rates.entries, buffers.rates.rates
	}
}

// recycleBuffers ends the use of an engine whose tasks have all ended.
func (e *Engine) recycleBuffers() {
	const maxTaskCount = 1 << 12
	if e.slab.allocatedCount <= maxTaskCount {
		recycledBuffers.Put(&runBuffers{e.slab.free, e.groups[0].rates})
	}
}
