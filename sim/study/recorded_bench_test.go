package study_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"wlmsim/scenarios"
	"wlmsim/scenarios/trace"
)

// generateMillionRows returns a trace of 24 columns in which 200 templates differ in length and in how much
// concurrent queries slow them, with about four queries running at once.
func generateMillionRows() []byte {
	var out bytes.Buffer
	out.WriteString("id,arrival,class,template,user,user_groups,query_group,statement,session,queue,cluster,status,wait_s,run_s,spill_mb," +
		"database,application,host,rows,bytes,blocks,steps,compile_s,region\n")
	random, arrival := rand.New(rand.NewPCG(1, 2)), time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	for i := range 1_000_000 {
		relativeLoad := 1 + 0.9*math.Sin(float64(i)/100)
		arrival = arrival.Add(time.Duration(random.ExpFloat64() / relativeLoad * float64(time.Second)))
		template := random.IntN(1 + random.IntN(200))
		run := (0.5 + float64(template%7)/3) * math.Exp(0.2*random.NormFloat64()) * (1 + relativeLoad*float64(template%3))
		fmt.Fprintf(&out,
			"%d,%s,class%d,t%d,user%d,,,select,%d,default,,completed,0,%.4f,%d,sales,looker,10.0.0.1,1200,48000,17,9,0.02,east\n",
			i, arrival.Format("2006-01-02 15:04:05.000000"), template%3, template, template%40, i/3+i%3*5, run, max(0, random.IntN(5000)-4900))
	}
	return out.Bytes()
}

// BenchmarkCalibrateAndReplay reports the time to calibrate and replay a trace over the time to read it.
func BenchmarkCalibrateAndReplay(b *testing.B) {
	path := writeTraceFile(b, generateMillionRows())
	measureDuration := func(run func()) time.Duration {
		runtime.GC()
		start := time.Now()
		run()
		return time.Since(start)
	}
	var readTime, totalTime time.Duration
	for b.Loop() {
		readTime += measureDuration(func() {
			if _, _, err := trace.ReadRecording(b.Context(), path, trace.Options{Sources: scenarios.ListHistorySources()}); err != nil {
				b.Fatal(err)
			}
		})
		totalTime += measureDuration(func() {
			s := parseRecordedScenario(b, path, "base", smallCluster+formatSingleQueueConfig("base", 30, ""))
			if runCandidates(b, s); s.Load.GetIntensityFunc(true) == nil {
				b.Fatal("the templates were given no intensities, so this is not the slowest kind of replay")
			}
		})
	}
	b.ReportMetric(float64(totalTime-readTime)/float64(readTime), "x-reading")
}
