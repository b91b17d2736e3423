package servertest

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"

	"wlmsim/reports/chart"
)

// writeChart draws a panel for each complete result, in which each class has its predictions beside its measured runs.
func writeChart(t *testing.T, results []*workloadResult, directory string) {
	resultChart := chart.Chart{
		Name: "trino-accuracy", Title: "Predicted against measured on a real Trino server", Columns: 2,
		Caption: "Dots are predicted class means with their 90% prediction intervals. Each cross is a later run that the model never saw.",
		Y:       chart.Axis{Label: "mean response", Seconds: true, Log: true},
	}
	for _, r := range results {
		if r.isComplete() {
			resultChart.Panels = append(resultChart.Panels, r.buildPanel())
		}
	}
	var image bytes.Buffer
	requireSuccess(t, resultChart.WritePNG(&image))
	writeFile(t, filepath.Join(directory, resultChart.Name+".png"), image.Bytes())
}

func (r *workloadResult) buildPanel() chart.Panel {
	// Within a class, the four series are seriesSpacing apart.
	const seriesSpacing = 0.17
	panel := chart.Panel{Title: fmt.Sprintf("Experiment %d: %s", r.experiment, r.name), X: &chart.Axis{Categories: r.listClasses()}}
	for configIndex, config := range []string{firstConfig, winnerConfig} {
		predicted := chart.Line{Name: config + ", predicted", Colour: configIndex, Style: chart.Dots}
		measured := chart.Line{Name: config + ", measured", Colour: configIndex, Style: chart.Crosses}
		for classIndex, class := range r.listClasses() {
			x, p := float64(classIndex)+seriesSpacing*(2*float64(configIndex)-1.5), r.predictions[configClass{config, class}]
			predicted.X, predicted.Y = append(predicted.X, x), append(predicted.Y, p.mean)
			predicted.Low, predicted.High = append(predicted.Low, p.low), append(predicted.High, p.high)
			for _, mean := range r.listMeasuredMeans(config, class) {
				measured.X, measured.Y = append(measured.X, x+seriesSpacing), append(measured.Y, mean)
			}
		}
		panel.Lines = append(panel.Lines, predicted, measured)
	}
	return panel
}
