package redshift

import "wlmsim/sim"

// countBaseClusters returns how many clusters are always up: the main one, and the secondary of a Multi-AZ deployment.
// They are the first groups of the layout, and the scaling clusters follow.
func (c *Config) countBaseClusters() int32 {
	if c.MultiAZ {
		return 2
	}
	return 1
}

// selectBaseAllocator returns the slots of queue on the base cluster that has more of them free.
func (w *wlm) selectBaseAllocator(queue int32) *slotAllocator {
	main := w.getAllocator(0, queue)
	if w.config.MultiAZ {
		if secondary := w.getAllocator(1, queue); secondary.free > main.free {
			return secondary
		}
	}
	return main
}

// tryReserveBase grants task auto WLM's memory on a base cluster, and tries the one with fewer running queries first.
func (w *wlm) tryReserveBase(task *sim.Task, r *record) bool {
	if !w.config.MultiAZ {
		return w.auto.tryReserve(task, r, 0)
	}
	first := int32(0)
	if w.auto.pools[1].running < w.auto.pools[0].running {
		first = 1
	}
	return w.auto.tryReserve(task, r, first) || w.auto.tryReserve(task, r, 1-first)
}
