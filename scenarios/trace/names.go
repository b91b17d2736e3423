package trace

import (
	"bytes"
	"hash/maphash"

	"wlmsim/model"
	"wlmsim/model/textfmt"
)

// nameTable gives each distinct text an index, and the empty text 0. A trace can have millions of
// sessions, for which this takes a third of the memory that a map would.
type nameTable struct {
	model.Names
	// slots is an open-addressed table: the high half of a text's hash, then its index.
	slots []uint64
}

var hashSeed = maphash.MakeSeed()

func (n *nameTable) internName(text []byte) int32 {
	if len(text) == 0 {
		return 0
	}
	if 4*n.GetCount() >= 3*len(n.slots) {
		n.growTable()
	}
	hash, mask := maphash.Bytes(hashSeed, text)>>32, uint64(len(n.slots)-1)
	i := hash & mask
	for ; n.slots[i] != 0; i = (i + 1) & mask {
		if slot := n.slots[i]; slot>>32 == hash && bytes.Equal(n.GetBytes(int32(slot)), text) {
			return int32(slot)
		}
	}
	n.slots[i] = hash<<32 | uint64(n.GetCount())
	n.AddName(text)
	return int32(n.slots[i])
}

func (n *nameTable) growTable() {
	old := n.slots
	n.slots = make([]uint64, max(64, 2*len(old)))
	mask := uint64(len(n.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			i := slot >> 32 & mask
			for n.slots[i] != 0 {
				i = (i + 1) & mask
			}
			n.slots[i] = slot
		}
	}
}

// getNameText returns a cell as a name: empty for a null, and without the apostrophe that escapes a formula.
// A name could be "NA" or "None", so only a database's own spellings of null count.
func getNameText(cell []byte) []byte {
	switch {
	case len(cell) == 0 || string(cell) == "NULL" || string(cell) == `\N` || string(cell) == "[NULL]" || string(cell) == "(null)":
		return nil
	case cell[0] == '\'':
		return cell[len(cell)-len(textfmt.UnescapeFormula(string(cell))):]
	}
	return cell
}
