package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wlmsim/model"
)

const bufferSize = 256 << 10

// refusedFormats are unsupported formats, by their magic bytes, each with the fix.
var refusedFormats = []struct{ magic, advice string }{
	{"PK\x03\x04", "an Excel workbook or a zip archive; unpack it, or export the query's result again as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; export the query's result again as CSV"},
	{"\xfd7zXZ", "compressed with xz; decompress it, or use gzip or zstd"},
	{"BZh9", "compressed with bzip2; decompress it, or use gzip or zstd"},
	{"PAR1", "Parquet that is compressed again or comes through a pipe; give the plain file"},
}

var jsonStartPattern = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[\[\]{])`)

// OpenFile opens path for reading. For StandardInput it returns os.Stdin, which closeFile leaves open.
func OpenFile(path string) (file *os.File, closeFile func(), err error) {
	if path == StandardInput {
		return os.Stdin, func() {}, nil
	}
	file, err = os.Open(path)
	return file, func() { _ = file.Close() }, err
}

// readFile detects the format from the content, since file extensions are unreliable.
func (s *sink) readFile(path string) error {
	file, closeFile, err := OpenFile(path)
	if err != nil {
		return err
	}
	defer closeFile()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	raw := &countingReader{Reader: file}
	content := bufio.NewReaderSize(raw, 64<<10)
	s.progress = func() float64 {
		if info.Size() == 0 {
			return 0
		}
		return float64(int64(raw.count)-int64(content.Buffered())) / float64(info.Size())
	}
	switch {
	case hasPrefix(content, "PAR1") && info.Mode().IsRegular():
		return s.readParquet(file, info.Size())
	case hasPrefix(content, "\x1f\x8b"):
		inner, err := gzip.NewReader(content)
		if err != nil {
			return wrapDamageError(err)
		}
		return s.readContent(bufio.NewReader(&expansionLimiter{countingReader{Reader: inner}, raw, content}))
	case hasPrefix(content, "\x28\xb5\x2f\xfd"):
		inner, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(uint64(256*model.MiB)))
		if err != nil {
			return wrapDamageError(err)
		}
		defer inner.Close()
		return s.readContent(bufio.NewReader(&expansionLimiter{countingReader{Reader: inner}, raw, content}))
	}
	return s.readContent(content)
}

func (s *sink) readContent(content *bufio.Reader) error {
	for _, format := range refusedFormats {
		if hasPrefix(content, format.magic) {
			return errors.New("this is " + format.advice)
		}
	}
	const tarMagic, tarMagicOffset = "ustar", 257
	if head, _ := content.Peek(tarMagicOffset + len(tarMagic)); len(head) > tarMagicOffset && string(head[tarMagicOffset:]) == tarMagic {
		return errors.New("this is a tar archive; unpack it, and give the files or their directory")
	}
	decoded := &countingReader{Reader: content}
	if first, _ := content.Peek(1); len(first) > 0 && first[0] >= utf8.RuneSelf { // ASCII starts no byte-order mark
		decoded.Reader = transform.NewReader(content, unicode.BOMOverride(transform.Nop))
	}
	text := bufio.NewReaderSize(decoded, bufferSize)
	getFileProgress := s.progress
	s.progress = func() float64 {
		return getFileProgress() * (1 - float64(text.Buffered())/float64(max(1, decoded.count)))
	}
	head, err := text.Peek(bufferSize)
	switch prefix := head[:min(len(head), 64)]; {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.Count(prefix, []byte{0}) > len(prefix)/3:
		return errors.New("this is not text, or is UTF-16 with no byte-order mark; save it as UTF-8")
	case jsonStartPattern.Match(head):
		return s.readJSON(text)
	}
	lines := &lineReader{text: text, end: '\n'}
	if bytes.Count(head, []byte{'\r'}) > 2*bytes.Count(head, []byte{'\n'}) {
		lines.end = '\r'
	}
	return s.readText(lines)
}

func hasPrefix(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic)) // the next read meets any error again
	return string(head) == magic
}

func wrapDamageError(err error) error {
	return fmt.Errorf("the file is damaged or cut short (%w); copy or export it again", err)
}

// countingReader counts the bytes that pass, up to MaxText.
type countingReader struct {
	io.Reader
	count model.Bytes
}

func (r *countingReader) Read(p []byte) (int, error) {
	if r.count > MaxText {
		return 0, fmt.Errorf("larger than the limit of %v; export fewer days, or leave out the SQL text", MaxText)
	}
	n, err := r.Reader.Read(p)
	r.count += model.Bytes(n)
	return n, err
}

// expansionLimiter reads from a decompressor, and stops one that gives far more than any table would.
type expansionLimiter struct {
	countingReader
	raw *countingReader
	// buffer holds the part of raw that the decompressor has yet to read.
	buffer *bufio.Reader
}

func (e *expansionLimiter) Read(p []byte) (int, error) {
	if e.count > 2*model.MiB && e.count > MaxExpansion*(e.raw.count-model.Bytes(e.buffer.Buffered())) {
		return 0, fmt.Errorf("it decompresses to more than the limit of %d times its size; if it is a real export, decompress it first",
			MaxExpansion)
	}
	n, err := e.countingReader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && e.count <= MaxText {
		err = wrapDamageError(err)
	}
	return n, err
}

// A lineReader gives lines without their ends. Each is valid until the next is read.
type lineReader struct {
	text     *bufio.Reader
	end      byte
	number   int
	longLine []byte
	// isUnterminated is true if the last line that was read had no line end.
	isUnterminated bool
}

func (r *lineReader) readLine() ([]byte, error) {
	line, err := r.text.ReadSlice(r.end)
	r.number++
	if err != nil {
		for r.longLine = append(r.longLine[:0], line...); errors.Is(err, bufio.ErrBufferFull); r.longLine = append(r.longLine, line...) {
			if len(r.longLine) > int(MaxLine) {
				return nil, &LineError{Line: r.number, Message: errLongLine.Error()}
			}
			line, err = r.text.ReadSlice(r.end)
		}
		if line = r.longLine; err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return nil, err
		}
		r.isUnterminated = err != nil
	}
	// An unfinished download into a preallocated file leaves a run of zeros.
	const nulRun = "\x00\x00\x00\x00\x00\x00\x00\x00"
	if r.isUnterminated && bytes.HasSuffix(line, []byte(nulRun)) {
		return nil, &LineError{Line: r.number, Message: "the rest of the file is NUL bytes, as an unfinished download leaves it; copy it again"}
	}
	for n := len(line); n > 0 && (line[n-1] == '\n' || line[n-1] == '\r'); n-- {
		line = line[:n-1]
	}
	return line, nil
}
