package redshift

import "wlmsim/model"

// nodeTypes has hardware from AWS's management guide. Prices are on demand in us-east-1 as quoted in
// March 2026 (undated for RG), and a scenario may override them.
var nodeTypes = model.NodeCatalog{
	newNodeType("dc2.large", 2, 15, 2, 1, 32, 600, 0.25),
	newNodeType("dc2.8xlarge", 32, 244, 16, 2, 128, 7500, 4.80),
	newNodeType("ra3.large", 2, 16, 2, 1, 16, 0, 0.543),
	newNodeType("ra3.xlplus", 4, 32, 2, 1, 32, 650, 1.086),
	newNodeType("ra3.4xlarge", 12, 96, 4, 2, 64, 2000, 3.26),
	newNodeType("ra3.16xlarge", 48, 384, 16, 2, 128, 8000, 13.04),
	newNodeType("rg.large", 2, 16, 2, 1, 16, 0, 0.3801),
	newNodeType("rg.xlarge", 4, 32, 2, 2, 16, 0, 0.7602),
	newNodeType("rg.4xlarge", 16, 128, 8, 2, 32, 0, 3.04267),
	newNodeType("rg.12xlarge", 48, 384, 16, 2, 128, 0, 9.128),
	newNodeType("ds2.xlarge", 4, 31, 2, 1, 32, 400, 0.85),
	newNodeType("ds2.8xlarge", 36, 244, 16, 2, 128, 3300, 6.80),
}

func newNodeType(name string, cores int, memoryGiB model.Bytes, slices, minNodes, maxNodes int, diskMB model.Bytes, usd float64) model.Cluster {
	return model.Cluster{
		NodeType: name, Cores: cores, Memory: memoryGiB * model.GiB, Slices: slices, MinNodes: minNodes, MaxNodes: maxNodes,
		DiskPerSecond: diskMB * 1e6, PricePerHour: &usd,
	}
}
