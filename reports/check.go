package reports

import (
	"fmt"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim"
)

// A CheckedConfig is a config that passed validation.
type CheckedConfig struct {
	Name, Engine string
	Config       sim.Config
	// Cluster is nil if it is not known.
	Cluster *model.Cluster
}

func (c *CheckedConfig) listCells() []model.ReportCell {
	if explainer, ok := c.Config.(sim.Explainer); ok {
		return explainer.ExplainSettings(c.Cluster)
	}
	return nil
}

type checkedConfigsJSON struct {
	Configs  []checkedJSON `json:"configs"`
	Notes    []string      `json:"notes"`
	Warnings []string      `json:"warnings"`
}

type checkedJSON struct {
	Name    string `json:"name"`
	Engine  string `json:"engine"`
	Cluster string `json:"cluster,omitempty"`
	// Tables has each setting by table, row and column.
	Tables map[string]map[string]map[string]string `json:"tables"`
}

// BuildCheckReport lists the settings of configs, with their defaults.
func BuildCheckReport(title string, configs []CheckedConfig, notes []string, warnings diagnostic.List) *render.Report {
	r := &render.Report{Title: title, Warnings: warnings}
	r.Rows = render.Table{Labels: 5, Header: []string{"config", "table", "row", "setting", "value"}}
	data := checkedConfigsJSON{Notes: append([]string{}, notes...), Warnings: warnings.FormatLines()}
	if len(warnings) == 0 {
		r.AddVerdict("No rule is broken, and there is no lint warning.")
	} else {
		r.AddVerdict(fmt.Sprintf("No rule is broken; %s to read.", textfmt.FormatPlural(len(warnings), "warning")))
	}
	r.AddList(notes...)
	if len(configs) > 1 {
		r.AddSummary(func() {
			r.AddParagraph(fmt.Sprintf("There are %d configs; --config NAME shows one of them.", len(configs)))
		})
	}
	for _, c := range configs {
		described := checkedJSON{Name: c.Name, Engine: c.Engine, Tables: map[string]map[string]map[string]string{}}
		heading := fmt.Sprintf("%s (%s)", c.Name, c.Engine)
		if c.Cluster != nil {
			described.Cluster = c.Cluster.String()
			heading += " on " + described.Cluster
		}
		r.AddHeading(heading)
		cells := c.listCells()
		r.AddCells(cells)
		for _, f := range cells {
			r.Rows.AddRow(c.Name, f.Table, f.Row, f.Column, f.String())
			getOrAddMap(getOrAddMap(described.Tables, f.Table), f.Row)[f.Column] = f.String()
		}
		data.Configs = append(data.Configs, described)
	}
	r.JSON = data
	return r
}

// getOrAddMap returns the map at key, and adds an empty one if there is none.
func getOrAddMap[V any](outer map[string]map[string]V, key string) map[string]V {
	if outer[key] == nil {
		outer[key] = map[string]V{}
	}
	return outer[key]
}
