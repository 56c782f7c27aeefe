package swedata

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"lingxi/knowledge"
)

// A Prediction is one system's patch for one task.
type Prediction struct {
	ID    string `json:"instance_id"`
	Model string `json:"model_name_or_path"`
	Patch string `json:"model_patch"`
}

// WritePredictions replaces the file at path, in the formats of Write.
func WritePredictions(path string, predictions []Prediction) error {
	return writeRows(path, predictions)
}

// ReadPredictions loads JSON Lines, a JSON array, or one JSON object keyed by task.
func ReadPredictions(path string) ([]Prediction, error) {
	rows, err := readRows(path)
	if err != nil {
		return nil, err
	}
	if len(rows) == 1 {
		rows = unkey(rows[0])
	}
	predictions := make([]Prediction, len(rows))
	seen := map[string]bool{}
	for i, row := range rows {
		if predictions[i], err = row.prediction(); err == nil && seen[predictions[i].ID] {
			err = fmt.Errorf("%s: a second prediction for %s", row.place, predictions[i].ID)
		}
		if err != nil {
			return nil, knowledge.Errorf(knowledge.ErrInvalid, "%s: %w", path, err)
		}
		seen[predictions[i].ID] = true
	}
	return predictions, nil
}

func (r row) prediction() (prediction Prediction, err error) {
	var present struct {
		Patch json.RawMessage `json:"model_patch"`
	}
	if err := r.decode(&prediction); err != nil {
		return prediction, err
	}
	if r.decode(&present) != nil || present.Patch == nil || prediction.ID == "" {
		return prediction, fmt.Errorf("%s: a prediction needs instance_id and model_patch", r.place)
	}
	return prediction, nil
}

// unkey gives the values of an object whose values are all objects, or else the row itself.
func unkey(whole row) []row {
	var keyed map[string]json.RawMessage
	if json.Unmarshal(whole.object, &keyed) != nil {
		return []row{whole}
	}
	var rows []row
	for _, key := range slices.Sorted(maps.Keys(keyed)) {
		if keyed[key][0] != '{' {
			return []row{whole}
		}
		rows = append(rows, row{place: fmt.Sprintf("key %.80q", key), object: keyed[key]})
	}
	return rows
}
