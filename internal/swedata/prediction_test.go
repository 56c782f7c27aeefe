package swedata

import (
	"slices"
	"strings"
	"testing"
)

func TestReadPredictions(t *testing.T) {
	const a, b = `{"instance_id":"a","model_name_or_path":"m","model_patch":"diff"}`, `{"instance_id":"b","model_patch":null}`
	want := []Prediction{{"a", "m", "diff"}, {"b", "", ""}}
	for _, content := range []string{a + "\r\n\r\n" + b, "[" + a + "," + b + "]", `{"b": ` + b + `, "a": ` + a + "}"} {
		if got, err := ReadPredictions(save(t, "p.json", content)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %v, %v", content, got, err)
		}
	}
	for content, want := range map[string]string{
		a + "\n" + a:                         "line 2: a second prediction for a",
		`{"instance_id":"a","patch":"diff"}`: "needs instance_id and model_patch",
	} {
		if _, err := ReadPredictions(save(t, "p.json", content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", content, err, want)
		}
	}
}
