package index

import (
	"cmp"
	"slices"
	"strings"

	"lingxi/knowledge"
)

// A Field is one kind of text in a document, with its BM25 parameters. Pivot stands in for the
// average length: being fixed, it keeps a document's weights independent of all other documents,
// and so of the future.
type Field struct {
	Name       string
	Weight     float32
	Saturation float32 // k1
	Slope      float32 // b
	Pivot      float32
}

// Weigh appends the weight of each distinct key. It sorts keys.
func (f Field) Weigh(weights []Weighted, keys []Key) []Weighted {
	slices.Sort(keys)
	norm := f.Saturation * (1 - f.Slope + f.Slope*float32(len(keys))/f.Pivot)
	for start, end := 0, 0; start < len(keys); start = end {
		for end < len(keys) && keys[end] == keys[start] {
			end++
		}
		count := float32(end - start)
		weights = append(weights, Weighted{keys[start], f.Weight * count * (f.Saturation + 1) / (count + norm)})
	}
	return weights
}

// A Passage is the text that a document has in one field.
type Passage struct {
	Field Field
	Text  string
}

var (
	titleField     = Field{"title", 1.2, 1.2, 0.3, 8}
	problemField   = Field{"problem text", 0.7, 1.2, 0.75, 40}
	pathField      = Field{"paths", 0.6, 1.2, 0.75, 8}
	symbolField    = Field{"changed symbols", 0.7, 1.2, 0.75, 8}
	sourceField    = Field{"changed lines", 0.45, 1.2, 0.75, 100}
	testField      = Field{"tests", 0.9, 1.2, 0.75, 120}
	knowledgeField = Field{"knowledge", 0.5, 1.2, 0.75, 150}
)

// Passages is all that is searched of a precedent. Record may be nil.
func Passages(document knowledge.Document, record *knowledge.Record) []Passage {
	evidence := document.Evidence
	passages := []Passage{
		{titleField, document.Title},
		{problemField, strings.TrimPrefix(document.Problem.Text, document.Title) + "\n" + document.Message},
		{pathField, strings.Join(evidence.Paths(knowledge.RoleSource), " ")},
		{symbolField, strings.Join(evidence.Symbols(), " ")},
		{sourceField, document.SourceWords},
		{testField, strings.Join(evidence.Tests, " ") + " " + document.TestWords},
	}
	if record != nil {
		passages = append(passages, Passage{knowledgeField, knowledgeText(record)})
	}
	return passages
}

// knowledgeText is the part of a record that describes the problem, as a new issue would.
func knowledgeText(record *knowledge.Record) string {
	k := record.Knowledge
	return strings.Join(slices.Concat(k.AppliesWhen, k.RootCauseSteps,
		[]string{k.BugCategory, k.Feature, k.FixPattern, record.Findings.RootCause, record.Findings.Behaviour}), "\n")
}

// Vector is a precedent as a sparse vector. Its score for a query is the sum, over the query's
// terms, of the term's weight there, its IDF and its weight here.
func (a *Analyser) Vector(document knowledge.Document, record *knowledge.Record) []Weighted {
	var weights []Weighted
	var keys []Key
	for _, passage := range Passages(document, record) {
		keys = a.Append(keys[:0], passage.Text)
		weights = passage.Field.Weigh(weights, keys)
	}
	slices.SortStableFunc(weights, func(x, y Weighted) int { return cmp.Compare(x.Key, y.Key) })
	merged := weights[:0]
	for _, term := range weights {
		if last := len(merged) - 1; last >= 0 && merged[last].Key == term.Key {
			merged[last].Weight += term.Weight
		} else {
			merged = append(merged, term)
		}
	}
	for i, term := range merged {
		merged[i].Weight = float32(steps(term.Weight)) / weightSteps // as Postings will hold it
	}
	return merged
}
