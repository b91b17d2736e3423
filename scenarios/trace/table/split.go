package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

// A splitter splits lines into cells. It substitutes for encoding/csv, which allocates for every row,
// and cannot change its separator or skip a title.
type splitter struct {
	separator byte
	// cells are valid until the next line is read or split.
	cells [][]byte

	unquoted []byte
	cellEnds []int
}

// splitPlain splits at every separator.
func (s *splitter) splitPlain(line []byte) {
	cells, start := s.cells[:0], 0
	for offset := 0; offset < len(line) && len(cells) <= MaxColumns; offset += maskBits {
		for mask := computeByteMask(line[offset:], s.separator); mask != 0; mask &= mask - 1 {
			end := offset + bits.TrailingZeros64(mask)
			cells, start = append(cells, line[start:end]), end+1
		}
	}
	s.cells = append(cells, line[start:])
}

const maskBits = 64

// computeByteMask returns a mask whose bit i is set if text[i] is target, which must not be 0. It compares 8 bytes at a
// time, since a loop over bytes mispredicts a branch at every separator.
func computeByteMask(text []byte, target byte) (mask uint64) {
	const lowBits, low7Bits, gatherFactor = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	var padded [maskBits]byte
	block := &padded
	if len(text) >= maskBits {
		block = (*[maskBits]byte)(text)
	} else {
		copy(padded[:], text)
	}
	for i := 0; i < maskBits; i += 8 {
		difference := binary.LittleEndian.Uint64(block[i:]) ^ lowBits*uint64(target)
		highBits := ^(difference&low7Bits + low7Bits | difference | low7Bits) // set in each byte that is 0
		mask = mask>>8 | highBits*gatherFactor>>56<<56
	}
	return mask
}

var errOpenQuote = errors.New("a quote opens here and is not closed where its cell ends; close it, or export the file again")

// splitQuoted splits as CSV does, and calls readNextLine for the next line of a cell that has several. A quote
// that does not open a cell is ordinary text.
func (s *splitter) splitQuoted(line []byte, readNextLine func() ([]byte, error)) error {
	s.unquoted, s.cellEnds = s.unquoted[:0], s.cellEnds[:0]
	for len(s.cellEnds) <= MaxColumns {
		if opened := bytes.TrimLeft(line, " "); len(opened) > 0 && opened[0] == '"' {
			var err error
			if line, err = s.unquoteCell(opened[1:], readNextLine); err != nil {
				return err
			}
		}
		n := bytes.IndexByte(line, s.separator)
		if n < 0 {
			break
		}
		s.unquoted, line = append(s.unquoted, line[:n]...), line[n+1:]
		s.cellEnds = append(s.cellEnds, len(s.unquoted))
	}
	s.unquoted = append(s.unquoted, line...)
	start := 0
	s.cells = s.cells[:0]
	for _, end := range s.cellEnds {
		s.cells, start = append(s.cells, s.unquoted[start:end]), end
	}
	s.cells = append(s.cells, s.unquoted[start:])
	return nil
}

// unquoteCell keeps the text up to the closing quote, and returns what follows it.
func (s *splitter) unquoteCell(line []byte, readNextLine func() ([]byte, error)) ([]byte, error) {
	for isMultiline := false; ; {
		n := bytes.IndexByte(line, '"')
		if n < 0 {
			if s.unquoted = append(append(s.unquoted, line...), '\n'); len(s.unquoted) > int(MaxLine) {
				return nil, errLongLine
			}
			var err error
			if line, err = readNextLine(); errors.Is(err, io.EOF) {
				return nil, errOpenQuote
			} else if err != nil {
				return nil, err
			}
			isMultiline = true
			continue
		}
		s.unquoted, line = append(s.unquoted, line[:n]...), line[n+1:]
		if len(line) > 0 && line[0] == '"' {
			s.unquoted, line = append(s.unquoted, '"'), line[1:]
			continue
		}
		// An unmatched quote would otherwise consume every row up to the next one.
		if rest := bytes.TrimLeft(line, " "); isMultiline && len(rest) > 0 && rest[0] != s.separator {
			return nil, errOpenQuote
		}
		return line, nil
	}
}

// splitAtBars splits a line of a drawn table at its bars, which are at the given offsets unless the line
// holds wide characters. Bars elsewhere are text.
func (s *splitter) splitAtBars(line []byte, barOffsets []int) {
	start := 0
	s.cells = s.cells[:0]
	for _, bar := range barOffsets {
		if bar >= len(line) || line[bar] != '|' {
			s.splitPlain(line)
			return
		}
		s.cells, start = append(s.cells, line[start:bar]), bar+1
	}
	s.cells = append(s.cells, line[start:])
}
