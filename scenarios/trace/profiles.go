package trace

import (
	"encoding/binary"
	"strconv"

	"wlmsim/model"
)

// A profileTable numbers the profiles of a trace in order of first appearance. A trace can have a new label on every few
// rows, so each profile is only a base profile and a label until listProfiles builds it.
type profileTable struct {
	// bases are profiles without their recorded labels. baseKeys has the cells of each.
	bases    []model.Profile
	baseKeys nameTable
	// keys has, for each profile, the index of its base and then its label.
	keys   nameTable
	buffer []byte
}

const baseIndexSize = 4

// internBase returns the index of p among the bases.
func (t *profileTable) internBase(p *model.Profile) int32 {
	t.buffer = strconv.AppendBool(appendText(t.buffer[:0], p.Queue), p.UserGroups == nil)
	for _, cell := range formatProfileCells(p) {
		t.buffer = appendText(t.buffer, cell)
	}
	index := t.baseKeys.internName(t.buffer) - 1
	if int(index) == len(t.bases) {
		t.bases = append(t.bases, *p)
	}
	return index
}

// internProfile returns the index of the profile that is a base with label. A label of the base itself takes precedence.
func (t *profileTable) internProfile(baseIndex int32, label []byte) int32 {
	if t.buffer = binary.LittleEndian.AppendUint32(t.buffer[:0], uint32(baseIndex)); t.bases[baseIndex].QueryGroup == "" {
		t.buffer = append(t.buffer, label...)
	}
	return t.keys.internName(t.buffer) - 1
}

func (t *profileTable) countProfiles() int { return t.keys.GetCount() - 1 }

func (t *profileTable) getSize() model.Bytes { return max(t.keys.GetSize(), t.baseKeys.GetSize()) }

func (t *profileTable) listProfiles() []model.Profile {
	profiles := make([]model.Profile, t.countProfiles())
	for i := range profiles {
		key := t.keys.GetBytes(int32(i + 1))
		if profiles[i] = t.bases[binary.LittleEndian.Uint32(key)]; len(key) > baseIndexSize {
			profiles[i].QueryGroup = string(key[baseIndexSize:])
		}
	}
	return profiles
}
