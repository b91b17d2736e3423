// Package redshift reads and writes Amazon Redshift's WLM config, and reads its query history.
package redshift

import (
	"embed"

	"wlmsim/scenarios/dialect"
	"wlmsim/sim"
	"wlmsim/sim/redshift"
)

const engineName = "redshift"

//go:embed sql
var historySQL embed.FS

// Dialect is the entry for the registry in package scenarios.
var Dialect = dialect.Dialect{
	Engine:            engineName,
	NewConfig:         func() sim.Config { return new(redshift.Config) },
	ReadConfig:        readConfig,
	WriteConfig:       writeConfig,
	HistorySources:    historySources,
	HistorySQL:        historySQL,
	InferConfig:       inferConfig,
	RouteHistory:      routeHistory,
	ConfigDescription: "Redshift's JSON, CloudFormation or Terraform",
	MatchesFile:       isConfigFile,
	Forms:             []string{importedForm, jsonForm, parametersForm, cliForm, terraformForm, cloudFormationForm, rollbackForm},
	NodeTypes:         nodeTypes,
	DefaultNodeType:   "ra3.4xlarge",
	DescribeSizing:    describeSizing,
}

func describeSizing(config sim.Config) string {
	if config.(*redshift.Config).Mode != redshift.Serverless {
		return ""
	}
	return "Serverless has no nodes: this is only the cluster that work is measured on, and serverless.base_rpu sizes the config."
}
