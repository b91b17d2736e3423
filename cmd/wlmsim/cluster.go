package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wlmsim/model"
	"wlmsim/scenarios"
)

// clusterFlags describe the cluster of a vendor's config, which the config itself does not.
type clusterFlags struct {
	cmd *cobra.Command
	model.Cluster
}

func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	c, flags := &clusterFlags{cmd: cmd}, cmd.Flags()
	flags.StringVar(&c.NodeType, "node-type", "", "the cluster's node `TYPE`, such as "+scenarios.GetDialect("").DefaultNodeType)
	flags.IntVar(&c.Nodes, "nodes", 0, "how many nodes the cluster has")
	flags.IntVar(&c.Cores, "cores", 0, "cores of one node, in place of a node type's")
	flags.IntVar(&c.Slices, "slices", 0, "slices of one node, in place of a node type's")
	flags.Func("memory", "`SIZE` of one node's memory, in place of a node type's",
		func(text string) error { return c.Memory.UnmarshalText([]byte(text)) })
	flags.Func("wlm-memory", "`SIZE` of the memory that queries may have on one node",
		func(text string) error { return c.WLMMemory.UnmarshalText([]byte(text)) })
	return c
}

func (c *clusterFlags) isGiven() bool { return c.Cluster != model.Cluster{} }

// validateFlags returns an error for a value that is out of range.
func (c *clusterFlags) validateFlags() error {
	const maxNodes, maxCores = 10_000, 1_000_000
	for _, flag := range []struct {
		name         string
		value, limit int
	}{{"nodes", c.Nodes, maxNodes}, {"cores", c.Cores, maxCores}, {"slices", c.Slices, maxCores}} {
		if c.cmd.Flags().Changed(flag.name) && (flag.value < 1 || flag.value > flag.limit) {
			return fmt.Errorf("--%s %d: use 1 to %d", flag.name, flag.value, flag.limit)
		}
	}
	if _, err := scenarios.ListNodeTypes().FindNodeType(c.NodeType); err != nil && c.NodeType != "" {
		return fmt.Errorf("--node-type %q: %w", c.NodeType, err)
	}
	return nil
}

// buildCluster returns the cluster with its node type filled in, which the flags must describe in full.
func (c *clusterFlags) buildCluster() (*model.Cluster, error) {
	if err := c.validateFlags(); err != nil || !c.isGiven() {
		return nil, err
	}
	cluster, diagnostics := model.Cluster{}.ApplyOverride(c.Cluster, scenarios.ListNodeTypes())
	var errs []error
	for _, p := range diagnostics {
		errs = append(errs, fmt.Errorf("--%s: %s", strings.ReplaceAll(p.Key, "_", "-"), p.Message))
	}
	return &cluster, errors.Join(errs...)
}
