// Package impala reads and writes Impala's admission control XML, and reads its query history.
package impala

import (
	"embed"

	"wlmsim/scenarios/dialect"
	"wlmsim/sim"
	"wlmsim/sim/impala"
)

const engineName = "impala"

//go:embed sql
var historySQL embed.FS

// Dialect is the entry for the registry in package scenarios.
var Dialect = dialect.Dialect{
	Engine:            engineName,
	NewConfig:         func() sim.Config { return new(impala.Config) },
	ReadConfig:        readConfig,
	WriteConfig:       writeConfig,
	HistorySources:    historySources,
	HistorySQL:        historySQL,
	InferConfig:       inferConfig,
	RouteHistory:      routeHistory,
	ConfigDescription: "Impala's fair-scheduler.xml and llama-site.xml, its flags, or Cloudera Manager's pools",
	MatchesFile:       func(file dialect.File) bool { return getFileKind(file) != unknownKind },
	Forms:             []string{importedForm, xmlForm, rollbackForm},
}
