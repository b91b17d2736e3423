package chart

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image/png"
	"io"
	"slices"

	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// GetSignature returns text near the start of a chart's files. It holds the chart's
// name, so a file that wlmsim may replace can be distinguished from a renamed copy.
func GetSignature(name string) string { return fmt.Sprintf("wlmsim chart %q", name) }

// WritePNG writes the chart to w as a raster image.
func (c *Chart) WritePNG(w io.Writer) error {
	const dpi, headerEnd = 120, 33 // the PNG magic number and its IHDR chunk
	s := c.computeLayout(embeddedFont)
	canvas := vgimg.NewWith(vgimg.UseWH(width, s.getHeight()), vgimg.UseDPI(dpi))
	s.drawChart(canvas)
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, canvas.Image()); err != nil {
		return err
	}
	_, err := w.Write(slices.Insert(file.Bytes(), headerEnd, encodeTextChunk("Software", GetSignature(c.Name))...))
	return err
}

// encodeTextChunk returns a tEXt chunk (PNG specification, 11.3.3), which image/png cannot write.
func encodeTextChunk(keyword, text string) []byte {
	body := []byte("tEXt" + keyword + "\x00" + text)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(body)-len("tEXt"))), body...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(body))
}

// WriteSVG writes the chart to w as a vector image, with its text in text elements.
func (c *Chart) WriteSVG(w io.Writer) error {
	s := c.computeLayout(viewerFonts)
	canvas := vgsvg.New(width, s.getHeight())
	whole := draw.New(canvas)
	fillRectangle(whole, backgroundColour, whole.Rectangle)
	s.drawChart(canvas)
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil {
		return err
	}
	svg := bytes.Replace(file.Bytes(), []byte("<svg"), []byte("<!-- "+GetSignature(c.Name)+" -->\n<svg"), 1)
	// Arial and Helvetica have the same widths, for viewers without the font that was measured.
	svg = bytes.ReplaceAll(svg, []byte("font-family:Liberation Sans;"), []byte("font-family:Liberation Sans,Arial,Helvetica,sans-serif;"))
	_, err := w.Write(svg)
	return err
}
