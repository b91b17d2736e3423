package redshift

import (
	"wlmsim/model"
	"wlmsim/sim"
)

// slotAllocator is one queue's fixed slots on one cluster, each with a fixed share of memory.
type slotAllocator struct {
	free, cluster, queue int32
	slotMemory           model.Bytes
}

// planAllocators gives every queue its slots on every cluster.
func (w *wlm) planAllocators() {
	w.allocators = make([]slotAllocator, 0, len(w.layout.Groups)*len(w.queues))
	for cluster := range w.layout.Groups {
		for i := range w.layout.Queues {
			q := &w.layout.Queues[i]
			w.allocators = append(w.allocators, slotAllocator{int32(q.Slots), int32(cluster), int32(i), q.Memory / model.Bytes(max(1, q.Slots))})
		}
	}
}

func (w *wlm) getAllocator(cluster, queue int32) *slotAllocator {
	return &w.allocators[int(cluster)*len(w.queues)+int(queue)]
}

// tryAllocate takes slots and sets grant, if that many are free.
func (a *slotAllocator) tryAllocate(grant *sim.Grant, slots int32) bool {
	if a.free < slots {
		return false
	}
	a.free -= slots
	grant.Queue, grant.Group, grant.Slots, grant.Memory, grant.Weight = a.queue, a.cluster, slots, a.slotMemory*model.Bytes(slots), 1
	return true
}

// isBlocked reports whether an earlier query of this admission round waits for the slots of queue.
func isBlocked(queue int32, t *sim.PolicyContext) bool {
	return t.BlockedResourceMask&(1<<(queue&63)) != 0
}

// refuseSlots blocks the later queries of queue, and returns why its first one waits.
func (w *wlm) refuseSlots(queue int32, t *sim.PolicyContext) sim.WaitReason {
	if t.BlockedResourceMask |= 1 << (queue & 63); w.selectBaseAllocator(queue).free > 0 {
		return waitsForSlots
	}
	return waitsForSlot
}
