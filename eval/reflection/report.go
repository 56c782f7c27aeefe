package reflection

import (
	"maps"
	"math"
	"slices"

	"lingxi/llm"
)

// A Report is the outcome of a run.
type Report struct {
	Arm        Arm       `json:"arm"`
	Model      string    `json:"model,omitempty"`
	Format     Format    `json:"format,omitempty"`
	PromptHash string    `json:"prompt_hash,omitempty"`
	Languages  []Score   `json:"languages"`
	Total      Score     `json:"total"`
	Usage      llm.Usage `json:"usage"`
	Cases      []Result  `json:"cases"`
}

// A Score has the benchmark's metrics, as percentages of the scored cases to one decimal.
type Score struct {
	Language string `json:"language"`
	Scored   int    `json:"scored"`
	Skipped  int    `json:"skipped"`
	// Pass1 passed at the first attempt, and Pass2 at either.
	Pass1 float64 `json:"pass_at_1"`
	Pass2 float64 `json:"pass_at_2"`
	// FixWeight is the share of Pass2 that the second attempt earned.
	FixWeight float64 `json:"fix_weight"`
	// WellFormed had no reply that could not be applied.
	WellFormed float64 `json:"well_formed"`
}

func (r Runner) report(results []Result) Report {
	report := Report{Arm: r.Arm, Languages: []Score{}, Total: score("all", results), Cases: append([]Result{}, results...)}
	if r.Arm == ByModel && r.Model != nil {
		report.Model, report.Format, report.PromptHash = r.Model.Info().Name, r.Format, promptHash()
	}
	byLanguage := map[string][]Result{}
	for _, result := range results {
		byLanguage[result.Language] = append(byLanguage[result.Language], result)
		report.Usage = report.Usage.Plus(result.Usage)
	}
	for _, language := range slices.Sorted(maps.Keys(byLanguage)) {
		report.Languages = append(report.Languages, score(language, byLanguage[language]))
	}
	return report
}

func score(language string, results []Result) Score {
	scored := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Skipped != "" })
	rate := func(counts func(Result) bool) float64 {
		hits := 0.0
		for _, result := range scored {
			if counts(result) {
				hits++
			}
		}
		return percent(hits, float64(len(scored)))
	}
	s := Score{
		Language: language, Scored: len(scored), Skipped: len(results) - len(scored),
		Pass1:      rate(func(r Result) bool { return r.Outcomes[0] }),
		Pass2:      rate(func(r Result) bool { return slices.Contains(r.Outcomes, true) }),
		WellFormed: rate(func(r Result) bool { return r.Malformed == 0 }),
	}
	s.FixWeight = percent(s.Pass2-s.Pass1, s.Pass2) // from the rounded rates, as the benchmark has it
	return s
}

func percent(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return math.RoundToEven(1000*part/whole) / 10
}
