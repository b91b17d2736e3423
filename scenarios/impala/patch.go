package impala

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/impala"
)

// A configChange is the difference between the config of the original files and the one to export.
type configChange struct{ deployed, next *poolWriter }

func (c *configChange) isRemovedPool(name string) bool {
	return c.deployed.findPool(name) != nil && c.next.findPool(name) == nil
}

// isRemovedTree reports whether the queue with a full name had pools at or under it, and has none left.
func (c *configChange) isRemovedTree(name string) bool {
	return name != impala.Root && c.deployed.hasPoolUnder(name) && !c.next.hasPoolUnder(name)
}

func (c *configChange) changesPlacement() bool {
	return !reflect.DeepEqual(c.next.buildPlacement(), c.deployed.buildPlacement())
}

// encodeCanonical returns the scheduler and site files in a form that is the same for configs that Impala treats alike.
func (w *poolWriter) encodeCanonical() [2]string {
	sorted := poolWriter{config: w.config, pools: slices.Clone(w.pools)}
	slices.SortFunc(sorted.pools, func(a, b impala.Pool) int { return strings.Compare(a.Name, b.Name) })
	var site strings.Builder
	for _, pool := range append(sorted.pools, impala.Pool{Limits: w.config.Undeclared}) {
		for i := range properties {
			values := optionPattern.FindAllString(properties[i].formatValue(&pool.Limits), -1)
			fmt.Fprintln(&site, pool.Name, slices.Sorted(slices.Values(values)))
		}
	}
	return [2]string{newXMLEditor(nil).formatElement(sorted.buildScheduler(), "", false), site.String()}
}

// isApplied reports whether files describe the config to export.
func (c *configChange) isApplied(files []dialect.File) bool {
	result, err := readConfig(files)
	return err == nil && newPoolWriter(result.Config.(*impala.Config)).encodeCanonical() == c.next.encodeCanonical()
}

// patchOriginal returns the original files with the config applied to them.
func (w *poolWriter) patchOriginal(target dialect.Target) ([]dialect.File, error) {
	deployed, err := readOriginalConfig(target)
	if err != nil {
		return nil, err
	}
	c := &configChange{newPoolWriter(deployed), w}
	if slices.ContainsFunc(target.Original, func(f dialect.File) bool { return bytes.Contains(f.Text, []byte(omissionMarker)) }) {
		w.addNote("A credential was left out where the export says %q; copy it back from your own file.", omissionMarker)
	}
	if c.deployed.encodeCanonical() == w.encodeCanonical() {
		w.addNote("The files are as they were imported.")
		return target.Original, nil
	}
	for _, rewritesAccess := range []bool{false, true} {
		if files, missing := c.patchFiles(target.Original, rewritesAccess); c.isApplied(slices.Concat(files, missing)) {
			files = append(files, c.selectChangedFiles(missing)...)
			w.noteDeploymentSteps(target.Original)
			w.addNote(`To roll back, deploy the imported files again; the form "rollback" prints them.`)
			return files, nil
		}
	}
	return nil, fmt.Errorf("config %q: the imported files cannot express this config; export the form %q for a new %s and %s",
		target.Name, xmlForm, schedulerFile, siteFile)
}

// patchFiles patches each of originals. If only one of the two XML files is among them, missing is the other, generated.
func (c *configChange) patchFiles(originals []dialect.File, rewritesAccess bool) (files, missing []dialect.File) {
	roots := map[string]bool{}
	for _, file := range originals {
		switch getFileKind(file) {
		case clouderaKind:
			file.Text = c.patchCloudera(file.Text, rewritesAccess)
		case flagsKind:
			if len(originals) == 1 {
				file.Text = c.patchFlags(file.Text)
			}
		default:
			root := (&poolReader{Collector: configfile.NewCollector(file)}).parseXML(file)
			roots[root.getName()] = true
			if root.getName() == siteRoot {
				file.Text = c.patchSite(file, root)
			} else {
				file.Text = c.patchScheduler(file, root, rewritesAccess)
			}
		}
		files = append(files, file)
	}
	if len(roots) == 1 {
		missing = slices.DeleteFunc(c.next.encodeFiles(), func(f dialect.File) bool { return (f.Path == siteFile) == roots[siteRoot] })
	}
	return files, missing
}

// selectChangedFiles returns the generated files whose settings differ from the deployed ones.
func (c *configChange) selectChangedFiles(generated []dialect.File) (changed []dialect.File) {
	for _, file := range generated {
		if i := slices.Index([]string{schedulerFile, siteFile}, file.Path); c.deployed.encodeCanonical()[i] != c.next.encodeCanonical()[i] {
			c.next.addNote("%s was not imported, so the one here is only the WLM part: merge it into yours.", file.Path)
			changed = append(changed, file)
		}
	}
	return changed
}

// noteDeploymentSteps adds a note on how to deploy files in the format of originals.
func (w *poolWriter) noteDeploymentSteps(originals []dialect.File) {
	switch kind := getFileKind(originals[0]); {
	case kind == clouderaKind:
		w.addNote("Set this as the Impala service's %s, and then refresh the dynamic resource pools. It needs no restart.", clouderaSetting)
		if slices.ContainsFunc(w.pools, func(p impala.Pool) bool { return p.MinQueryMemory+p.MaxQueryMemory > 0 || p.ClampMemLimit != nil }) {
			w.addNote("The keys and the unit of the query memory limits and the clamp are unconfirmed, so check those values on the pools' page afterwards.")
		}
	case kind == flagsKind && len(originals) == 1:
		w.addNote("Flags take effect when every impalad restarts, which fails the queries that are running.")
	default:
		w.addNote("Copy the files to every coordinator. Impala reloads them without a restart, and running queries keep what they were admitted with.")
	}
}
