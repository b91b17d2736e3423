package render

import (
	"strings"
	"testing"

	"wlmsim/reports/chart"
)

func TestWriteHTMLEscapesChartCaptionAndAddsEnlargeCheckbox(t *testing.T) {
	report := Report{Charts: []chart.Chart{{Title: "<b>title", Caption: `"><script>`}}}
	var output strings.Builder
	if err := report.WriteHTML(&output, Page{ChartImages: [][]byte{nil}}); err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{
		`<figcaption><strong>&lt;b&gt;title.</strong> &#34;&gt;&lt;script&gt;<label><input type="checkbox">`,
		`<img alt="&lt;b&gt;title. &#34;&gt;&lt;script&gt;"`,
	} {
		if !strings.Contains(output.String(), expected) {
			t.Errorf("WriteHTML output does not contain %q", expected)
		}
	}
}
