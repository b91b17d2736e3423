package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
)

func newSQLCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql ENGINE",
		Short: "Print the query that exports a warehouse's history for import",
		Long: `Print the query that exports all that wlmsim can use of a warehouse's history, and no SQL text.
ENGINE is one of:
  ` + strings.Join(scenarios.ListHistoryQueries(), ", ") + `.
A name that ends in -groups gives the users' groups, for import --groups.`,
		Example:   fmt.Sprintf("  wlmsim sql %[1]s\n  wlmsim sql %[1]s --days 1 > history.sql", scenarios.GetDialect("").Engine),
		Args:      requireArguments(1, 1),
		ValidArgs: scenarios.ListHistoryQueries(),
	}
	days := cmd.Flags().Int("days", 7, "how many days back to export")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		const maxDays = 3650
		if *days < 1 || *days > maxDays {
			return fmt.Errorf("--days %d: use 1 to %d", *days, maxDays)
		}
		text, err := scenarios.GetHistoryQuery(args[0], *days)
		if err != nil {
			return fmt.Errorf("%q: %w", args[0], err)
		}
		return a.printFiles([]dialect.File{{Text: []byte(text)}})
	}
	return cmd
}
