package model

import (
	"encoding/binary"
	"slices"
)

// Labels packs millions of short strings into one buffer.
type Labels struct{ packed []byte }

// A Label is a string kept in Labels. The zero Label is the empty string.
type Label uint32

// AddLabel keeps a copy of text.
func (l *Labels) AddLabel(text []byte) Label {
	if len(text) == 0 {
		return 0
	}
	label := Label(len(l.packed) + 1)
	l.packed = append(binary.AppendUvarint(l.packed, uint64(len(text))), text...)
	return label
}

// GetSize returns the memory that the labels take. It must stay under 4 GiB.
func (l *Labels) GetSize() Bytes { return Bytes(len(l.packed)) }

// ReserveSize reserves capacity for labels of size bytes in total.
func (l *Labels) ReserveSize(size Bytes) {
	l.packed = slices.Grow(l.packed, max(0, int(size)-len(l.packed)))
}

// GetText returns the text that AddLabel was given.
func (l *Labels) GetText(label Label) string { return string(l.GetBytes(label)) }

// GetBytes is GetText without a copy. The result must not be modified.
func (l *Labels) GetBytes(label Label) []byte {
	if label == 0 {
		return nil
	}
	rest := l.packed[label-1:]
	length, width := binary.Uvarint(rest)
	return rest[width:][:length]
}

// Names packs millions of short strings by index, without a pointer for each. Index 0 is the empty string.
type Names struct {
	texts  Labels
	labels []Label // from index 1
}

// AddName keeps a copy of text under the next index.
func (n *Names) AddName(text []byte) { n.labels = append(n.labels, n.texts.AddLabel(text)) }

// GetCount returns the number of indices, with 0.
func (n *Names) GetCount() int { return len(n.labels) + 1 }

// GetSize is Labels.GetSize for the texts.
func (n *Names) GetSize() Bytes { return n.texts.GetSize() }

// GetBytes returns the name at index, which must not be modified.
func (n *Names) GetBytes(index int32) []byte {
	if index == 0 {
		return nil
	}
	return n.texts.GetBytes(n.labels[index-1])
}

// GetText is GetBytes as a string.
func (n *Names) GetText(index int32) string { return string(n.GetBytes(index)) }

// ListTexts returns the names by index.
func (n *Names) ListTexts() []string {
	texts := make([]string, n.GetCount())
	for i := range texts {
		texts[i] = n.GetText(int32(i))
	}
	return texts
}
