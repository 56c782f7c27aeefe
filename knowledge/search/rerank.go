package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lingxi/internal/text"
)

// rerank has a judge or a cross-encoder reconsider the shortlist. If it fails, the built-in order stands.
func (r *run) rerank(ctx context.Context, contenders []contender, top int) ([]contender, error) {
	listed, err := r.read(ctx, r.diversify(contenders, max(shortlist, top)))
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	stage, reconsider := "the reranker", r.crossEncode
	if r.Judge != nil {
		stage, reconsider = "the model's judgement", r.judge
	}
	reranked, err := reconsider(ctx, slices.Clone(listed), top)
	if err != nil {
		r.skip(stage, err)
		if !r.isRelated() {
			return nil, nil
		}
		return listed, nil
	}
	return r.diversify(reranked, top), nil
}

// crossEncode adjusts merit by rank, since a cross-encoder's scale is its own.
func (r *run) crossEncode(ctx context.Context, contenders []contender, _ int) ([]contender, error) {
	gists := make([]string, len(contenders))
	for i, c := range contenders {
		gists[i] = text.Clip(Gist(*c.entry), 600)
	}
	// Together the two must fit the 512 tokens that small cross-encoders take.
	scores, err := r.Reranker.Rerank(ctx, text.Clip(r.summary.text(), 500), gists)
	if err != nil {
		return nil, err
	}
	order := make([]int, len(contenders))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(scores[y], scores[x]) })
	for rank, i := range order {
		contenders[i].merit *= 20 / float64(20+rank)
		if rank < DefaultTop {
			contenders[i].reason = fmt.Sprintf("the reranker places it %d of %d", rank+1, len(order))
		}
	}
	return contenders, nil
}

type judgement struct {
	Helpful []struct {
		Change    int    `json:"change" jsonschema:"minimum=1" jsonschema_description:"The change's number"`
		Reason    string `json:"reason" jsonschema_description:"In one sentence, what it shares with the new issue"`
		Mechanism string `json:"mechanism" jsonschema:"enum=same,enum=related"`
	} `json:"helpful"`
}

// judge keeps only the contenders that the model finds helpful.
func (r *run) judge(ctx context.Context, contenders []contender, top int) ([]contender, error) {
	data := struct {
		Issue      string
		Candidates []string
		Most       int
	}{Issue: fit(r.query.Text, r.Judge, 4), Most: top + 2}
	for _, c := range contenders {
		data.Candidates = append(data.Candidates, fit(Gist(*c.entry), r.Judge, 2*len(contenders)))
	}
	verdict, err := ask(ctx, r.Judge, "search_judge", data, func(_ context.Context, verdict *judgement) error {
		for _, helpful := range verdict.Helpful {
			if helpful.Change > len(contenders) {
				return fmt.Errorf("there is no change %d: they run from 1 to %d", helpful.Change, len(contenders))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var kept []contender
	for rank, helpful := range verdict.Helpful {
		c := contenders[helpful.Change-1]
		if slices.ContainsFunc(kept, func(k contender) bool { return k.ID == c.ID }) {
			continue
		}
		c.merit, c.reason = 10/float64(10+rank), fmt.Sprintf("judged %s by the model: %s", helpful.Mechanism, text.Clip(helpful.Reason, 300))
		if helpful.Mechanism != "same" {
			c.merit /= 2
		}
		kept = append(kept, c)
	}
	return kept, nil
}
