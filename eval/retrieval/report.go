package retrieval

import (
	"slices"

	"lingxi/eval/report"
	"lingxi/internal/stats"
)

// A Report is what Run measured.
type Report struct {
	// Backtest is set when the queries were the history's own messages, which are easier than issues:
	// they were written after the fix, in its words.
	Backtest bool      `json:"backtest"`
	Tasks    int       `json:"tasks"`
	Lingxi   Scores    `json:"lingxi"`
	Baseline Scores    `json:"baseline"` // BM25 over commit messages
	Outcomes []Outcome `json:"outcomes"`
	Skipped  []Skip    `json:"skipped"`
	// Notes name the optional stages that failed.
	Notes []string `json:"notes"`
}

// Scores are shares from 0 to 1.
type Scores struct {
	// Hit@k: one of the top k precedents changes a file that the fix changes.
	Hit1  report.Estimate `json:"hit_at_1"`
	Hit3  report.Estimate `json:"hit_at_3"`
	Hit20 report.Estimate `json:"hit_at_20"`
	MRR   report.Estimate `json:"mrr"`
	// FunctionHit3 asks for the same definition as well as the same file.
	FunctionHit3 report.Estimate `json:"function_hit_at_3"`
	// Acc@k: every file that the fix changes is among the top k suspects.
	Acc1 report.Estimate `json:"acc_at_1"`
	Acc3 report.Estimate `json:"acc_at_3"`
	Acc5 report.Estimate `json:"acc_at_5"`
	// Silent: no precedent was returned.
	Silent report.Estimate `json:"silent"`
}

// An Outcome is how one task went.
type Outcome struct {
	ID       string `json:"id"`
	Repo     string `json:"repo"`
	Lingxi   Ranks  `json:"lingxi"`
	Baseline Ranks  `json:"baseline"`
}

// Ranks count from 1, and are 0 for a miss.
type Ranks struct {
	File     int  `json:"file"`     // of the first precedent in a right file
	Function int  `json:"function"` // of the first in a right definition
	Suspects int  `json:"suspects"` // of the last right file
	Silent   bool `json:"silent"`
}

// A Skip counts the tasks that were left out for one reason.
type Skip struct {
	Reason string `json:"reason"`
	Tasks  int    `json:"tasks"`
}

func (r *Report) skip(reason string, tasks int) {
	if i := slices.IndexFunc(r.Skipped, func(s Skip) bool { return s.Reason == reason }); i >= 0 {
		r.Skipped[i].Tasks += tasks
	} else {
		r.Skipped = append(r.Skipped, Skip{reason, tasks})
	}
}

func (r *Report) summarise() {
	r.Tasks = len(r.Outcomes)
	var ours, baseline []Ranks
	for _, outcome := range r.Outcomes {
		ours, baseline = append(ours, outcome.Lingxi), append(baseline, outcome.Baseline)
	}
	r.Lingxi, r.Baseline = score(ours), score(baseline)
}

func score(all []Ranks) Scores {
	share := func(holds func(Ranks) bool) report.Estimate {
		count := 0
		for _, ranks := range all {
			if holds(ranks) {
				count++
			}
		}
		return report.Estimate(stats.Wilson(count, len(all)))
	}
	within := func(rank, k int) bool { return 1 <= rank && rank <= k }
	hit := func(k int) report.Estimate { return share(func(r Ranks) bool { return within(r.File, k) }) }
	acc := func(k int) report.Estimate { return share(func(r Ranks) bool { return within(r.Suspects, k) }) }

	reciprocals := make([]float64, len(all))
	for i, ranks := range all {
		if ranks.File > 0 {
			reciprocals[i] = 1 / float64(ranks.File)
		}
	}
	mrr := stats.Mean(reciprocals)
	return Scores{
		Hit1: hit(1), Hit3: hit(3), Hit20: hit(depth), MRR: report.Estimate{Value: mrr.Value, Low: max(mrr.Low, 0), High: min(mrr.High, 1)},
		FunctionHit3: share(func(r Ranks) bool { return within(r.Function, 3) }),
		Acc1:         acc(1), Acc3: acc(3), Acc5: acc(5),
		Silent: share(func(r Ranks) bool { return r.Silent }),
	}
}
