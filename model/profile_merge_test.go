package model

import (
	"math/rand"
	"reflect"
	"slices"
	"testing"
	"testing/quick"
)

func TestMergeProfilesKeepsProfilesThatDifferInAnyField(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Profile]()) {
		profiles := make([]Profile, 2)
		for value := reflect.ValueOf(&profiles[1]).Elem().FieldByIndex(field.Index); value.IsZero(); {
			drawn, _ := quick.Value(field.Type, random)
			value.Set(drawn)
		}
		if merged, _ := MergeProfiles(profiles, func(int, *Profile) {}); len(merged) != 2 {
			t.Errorf("profiles that differ in %s were merged", field.Name)
		}
	}
}

func TestMergeProfilesMergesWhatSimplifyMakesEqual(t *testing.T) {
	profiles := []Profile{{Class: "a", QueryGroup: "1"}, {Class: "b", QueryGroup: "2"}, {Class: "a", QueryGroup: "3"}}
	merged, indices := MergeProfiles(profiles, func(_ int, p *Profile) { p.QueryGroup = "" })
	if len(merged) != 2 || merged[1].Class != "b" || !slices.Equal(indices, []int32{0, 1, 0}) || profiles[0].QueryGroup != "1" {
		t.Errorf("actual profiles %+v, indices %v and input %+v; expected classes a and b, indices [0 1 0] and an unchanged input", merged, indices, profiles)
	}
}
