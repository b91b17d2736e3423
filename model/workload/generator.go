package workload

import (
	"hash/fnv"
	"math"

	"wlmsim/model"
)

func getClassSeed(seed uint64, class *Class) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(class.Class))
	return model.MixSeed(seed, hash.Sum64())
}

// classSamplers are the distributions of a class, which its clients share.
type classSamplers struct {
	work, memory, think sampler
	memoryExponent      float64
	sampleBuffer        []float64 // buffer for one batch
}

func newClassSamplers(class *Class) *classSamplers {
	return &classSamplers{class.Work.newSampler(), class.Memory.newSampler(), class.Think.newSampler(), class.MemoryFollowsWork, nil}
}

// queryGenerator draws the queries of one class, or of one client.
type queryGenerator struct {
	*classSamplers
	workRandom, memoryRandom random
	nextID                   uint64
	profile, chain           int32
}

func newQueryGenerator(s *classSamplers, seed, firstID uint64, profile int32) queryGenerator {
	return queryGenerator{
		classSamplers: s, nextID: firstID, profile: profile,
		workRandom: newRandom(seed, forWork), memoryRandom: newRandom(seed, forMemory),
	}
}

// fillQueries draws everything but the arrival of each query.
func (m *queryGenerator) fillQueries(queries []model.Query) {
	if len(m.sampleBuffer) < 3*len(queries) {
		m.sampleBuffer = make([]float64, 3*len(queries))
	}
	works, memories := m.sampleBuffer[:len(queries)], m.sampleBuffer[len(queries):][:len(queries)]
	m.work.fillSamples(&m.workRandom, works)
	m.memory.fillSamples(&m.memoryRandom, memories)
	if m.memoryExponent != 0 && m.work.mean > 0 {
		factors := m.sampleBuffer[2*len(queries):][:len(queries)]
		for i, work := range works {
			factors[i] = math.Log(work / m.work.mean)
		}
		applyExp(factors, 0, m.memoryExponent)
		for i, factor := range factors {
			memories[i] = min(memories[i]*factor, float64(model.MaxBytes))
		}
	}
	id, profile, chain := m.nextID, m.profile, m.chain
	for i := range queries {
		q := &queries[i]
		q.Work, q.Memory = model.Time(works[i]+0.5), model.Bytes(memories[i]+0.5)
		q.ID, q.Profile, q.Chain = id+uint64(i), profile, chain
	}
	m.nextID += uint64(len(queries))
}
