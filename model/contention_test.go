package model_test

import (
	"testing"

	"wlmsim/model"
)

func TestExplicitDefaultContentionHasNoEffect(t *testing.T) {
	clusters := []model.Cluster{
		{Nodes: 2, Cores: 4, Slices: 2}, {Nodes: 2, Cores: 12, Slices: 4}, {Nodes: 1, Cores: 2, Slices: 2}, {Nodes: 4, Cores: 48, Slices: 16},
	}
	for _, base := range clusters {
		implicit := model.ContentionModel{Base: base}
		explicit := model.ContentionModel{Base: base, Contention: new(implicit.ApplyToCluster(base).Contention)}
		for _, other := range clusters {
			if actual, expected := explicit.ApplyToCluster(other), implicit.ApplyToCluster(other); actual != expected {
				t.Errorf("from %+v to %+v: actual %+v, expected %+v", base, other, actual, expected)
			}
		}
	}
}
