// Package vertica reads and writes Vertica's resource pool SQL, and reads its query history.
package vertica

import (
	"embed"

	"wlmsim/scenarios/dialect"
	"wlmsim/sim"
	"wlmsim/sim/vertica"
)

const engineName = "vertica"

//go:embed sql
var historySQL embed.FS

// Dialect is the entry for the registry in package scenarios.
var Dialect = dialect.Dialect{
	Engine:            engineName,
	NewConfig:         func() sim.Config { return new(vertica.Config) },
	ReadConfig:        readConfig,
	WriteConfig:       writeConfig,
	HistorySources:    historySources,
	HistorySQL:        historySQL,
	InferConfig:       inferConfig,
	RouteHistory:      routeHistory,
	ConfigDescription: "Vertica's CREATE RESOURCE POOL script or v_catalog.resource_pools",
	MatchesFile:       func(file dialect.File) bool { return poolStatement.Match(file.Text) || isCatalogTable(file.Text) },
	Forms:             []string{migrateForm, createForm, alterForm, rollbackForm},
}
