package model_test

import (
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
)

func TestNamesKeepTheirIndices(t *testing.T) {
	expected := []string{"", "a", "", strings.Repeat("é", 200), "a"}
	var names model.Names
	for _, name := range expected[1:] {
		names.AddName([]byte(name))
	}
	if actual := names.ListTexts(); !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
