package impala

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model/textfmt"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/impala"
)

// A poolWriter writes one config as Impala's two files.
type poolWriter struct {
	config *impala.Config
	// pools have their full names.
	pools []impala.Pool
	notes []string
}

func (w *poolWriter) addNote(format string, args ...any) {
	if note := textfmt.SanitizeText(fmt.Sprintf(format, args...)); !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

const (
	// importedForm is the imported files with the change made, or xmlForm if there are none.
	importedForm = "imported"
	// xmlForm is Impala's two files. They are the imported ones if those were XML.
	xmlForm = "xml"
	// rollbackForm is the imported files as they were.
	rollbackForm = "rollback"
)

func newPoolWriter(config *impala.Config) *poolWriter {
	w := &poolWriter{config: config}
	for _, pool := range slices.Concat(config.Pools, config.EntryPools) {
		pool.Name = impala.QualifyName(pool.Name)
		w.pools = append(w.pools, pool)
	}
	for _, set := range config.GroupSets {
		set = set.WithDefaults()
		set.Name = set.GetFullName()
		w.pools = append(w.pools, set.Pool)
	}
	w.declareDefaultPool()
	return w
}

func (w *poolWriter) findPool(name string) *impala.Pool {
	if i := slices.IndexFunc(w.pools, func(p impala.Pool) bool { return p.Name == name }); i >= 0 {
		return &w.pools[i]
	}
	return nil
}

func (w *poolWriter) hasPoolUnder(name string) bool {
	return slices.ContainsFunc(w.pools, func(p impala.Pool) bool { return strings.HasPrefix(p.Name+".", name+".") })
}

func writeConfig(target dialect.Target, form string) (export *dialect.Export, err error) {
	baseline, hasBaseline := target.Baseline.(*impala.Config)
	switch {
	case form != rollbackForm:
	case len(target.Original) > 0:
		target.Config, err = readOriginalConfig(target)
	case hasBaseline:
		target.Config = baseline
	default:
		err = target.NewRollbackError()
	}
	if err != nil {
		return nil, err
	}
	w := newPoolWriter(target.Config.(*impala.Config))
	if diagnostics := w.config.ValidatePlacement(); diagnostics != nil {
		return nil, fmt.Errorf("config %q: %s: %s", target.Name, diagnostics[0].Key, diagnostics[0].Message)
	}
	if form != rollbackForm {
		w.noteScaling(target)
		w.noteFlags(baseline)
	} else if len(w.config.GroupSets) > 0 {
		w.addNote("Autoscaling is in neither file, so undo any change to it in the warehouse.")
	}
	for _, pool := range w.pools {
		if textfmt.SanitizeText(pool.Name) != pool.Name {
			return nil, fmt.Errorf("config %q: the name %q holds a control character, which XML cannot; rename it", target.Name, pool.Name)
		}
		w.noteMembers(&pool, target)
	}
	export = new(dialect.Export)
	if len(target.Original) > 0 && (form != xmlForm || getFileKind(target.Original[0]) == xmlKind) {
		export.Files, err = w.patchOriginal(target)
	} else {
		export.Files = w.encodeFiles()
		w.addNote("These files are only the WLM part: they hold what wlmsim models, and no other element or property. Merge them into yours, and keep a copy to roll back.")
	}
	export.Notes = w.notes
	return export, err
}

// readOriginalConfig returns the config of target's original files.
func readOriginalConfig(target dialect.Target) (*impala.Config, error) {
	result, err := readConfig(target.Original)
	if err != nil {
		return nil, fmt.Errorf("config %q: its original files no longer read: %w", target.Name, err)
	}
	return result.Config.(*impala.Config), nil
}

// noteMembers adds a note with the users and groups that must request pool, except those that are in it in the baseline.
func (w *poolWriter) noteMembers(pool *impala.Pool, target dialect.Target) {
	members := slices.Concat(pool.Users, pool.UserGroups)
	if baseline, hasBaseline := target.Baseline.(*impala.Config); hasBaseline {
		for _, old := range baseline.Pools {
			members = slices.DeleteFunc(members, func(name string) bool {
				return old.HasName(pool.Name) && (slices.Contains(old.Users, name) || slices.Contains(old.UserGroups, name))
			})
		}
	}
	if len(members) > 0 {
		w.addNote("The files do not say who asks for a pool: have the sessions of %s SET REQUEST_POOL=%s.", textfmt.JoinList(members), pool.Name)
	}
}

// listScalingSettings returns a set's autoscaling settings under the names of Cloudera's API.
func listScalingSettings(set impala.GroupSet) []string {
	set = set.WithDefaults()
	return strings.Fields(fmt.Sprintf("execGroupSize=%d minExecutorGroups=%d maxExecutorGroups=%d "+
		"triggerScaleUpDelay=%s triggerScaleDownDelay=%s autoSuspendTimeoutSeconds=%s disableAutoSuspend=%t", set.Executors, *set.MinGroups, *set.MaxGroups,
		set.ScaleUpDelay.AppendSeconds(nil), set.ScaleDownDelay.AppendSeconds(nil), set.AutoSuspendTimeout.AppendSeconds(nil), set.DisableAutoSuspend))
}

// noteScaling names the autoscaling settings to change. Those that equal the baseline's are left out, as they may be assumed values.
func (w *poolWriter) noteScaling(target dialect.Target) {
	baseline, hasBaseline := target.Baseline.(*impala.Config)
	for _, set := range w.config.GroupSets {
		settings, name := listScalingSettings(set), set.WithDefaults().Name
		if !hasBaseline && len(target.Original) > 0 {
			w.addNote("Autoscaling is in neither file. %s was simulated with %s; these are guesses unless you set them.", name, strings.Join(settings, ", "))
			continue
		}
		if hasBaseline {
			if i := slices.IndexFunc(baseline.GroupSets, func(s impala.GroupSet) bool { return s.HasName(set.Name) }); i >= 0 {
				old := listScalingSettings(baseline.GroupSets[i])
				settings = slices.DeleteFunc(settings, func(setting string) bool { return slices.Contains(old, setting) })
			}
		}
		if len(settings) > 0 {
			w.addNote("Autoscaling is in neither file. In the warehouse, give %s %s.", name, strings.Join(settings, ", "))
		}
	}
	if !hasBaseline {
		return
	}
	for _, old := range baseline.GroupSets {
		if w.findPool(old.GetFullName()) == nil {
			w.addNote("Remove the executor group set %s in the warehouse too; the files alone do not stop its executors.", old.WithDefaults().Name)
		}
	}
}

// listStartupSettings returns the settings of group sets that are in impalad's flags, and in neither file.
func listStartupSettings(c *impala.Config) []string {
	return []string{
		fmt.Sprintf("--admission_control_slots=%d", c.Slots), // 0 is the number of cores
		fmt.Sprintf("--balance_queries_across_executor_groups=%t", c.BalanceQueries),
		fmt.Sprintf("the default query option COMPUTE_PROCESSING_COST=%t", c.ComputeProcessingCost),
		fmt.Sprintf("the default query option QUERY_CPU_COUNT_DIVISOR=%v", cmp.Or(c.CPUCountDivisor, 1)),
	}
}

// noteFlags names the start-up settings that differ from those of baseline, or from Impala's defaults if it is nil.
func (w *poolWriter) noteFlags(baseline *impala.Config) {
	old := listStartupSettings(cmp.Or(baseline, new(impala.Config)))
	changed := slices.DeleteFunc(listStartupSettings(w.config), func(setting string) bool { return slices.Contains(old, setting) })
	if len(changed) > 0 && len(w.config.GroupSets) > 0 {
		w.addNote("Start Impala with %s. Changing a flag needs a restart of every impalad, which fails the queries that are running.", textfmt.JoinList(changed))
	}
}
