package search

// A feature is one piece of evidence that a file is where an issue's fix belongs.
type feature int

const (
	// BM25 against the snapshot, as a share of the best file's: of the title, of the title and the
	// prose, or of the whole issue.
	titleInFile feature = iota
	titleInPassage
	titleInNames
	proseInFile
	proseInPassage
	rareTermsInFile
	pairsInFile
	termsInPath

	// What the issue names outright, shared among the files that it could mean.
	pathNamed
	moduleNamed
	nameDefined
	memberDefined
	inTrace
	innermostInTrace

	// The votes of the precedents that match.
	bestVote
	secondVote
	recentVotes
	fixVotes
	denseVotes

	// What is likely before reading the issue.
	changes
	recentChanges
	size

	// How likely its neighbours are on the evidence above: in its folder, and in its precedents.
	siblings
	company

	featureCount
)

type features [featureCount]float64

// weights are fitted as in TestFitWeights, except denseVotes, which is set by hand. A refit moves
// them a little, since siblings and company depend on them. Many changes count against a file
// because they bring it votes whatever the issue.
var weights = features{
	titleInFile: 0.58, titleInPassage: 0.61, titleInNames: 0.30, proseInFile: 0.62, proseInPassage: 1.46,
	rareTermsInFile: 0.52, pairsInFile: 0.45, termsInPath: 0.96,
	pathNamed: 2.33, moduleNamed: 0.98, nameDefined: 0.41, memberDefined: 0.58, inTrace: 0.15, innermostInTrace: 1.86,
	bestVote: 1.21, secondVote: 1.12, recentVotes: 1.35, fixVotes: 0.79, denseVotes: 1,
	changes: -0.42, recentChanges: 0.28, size: 0.07,
	siblings: 0.51, company: 1.78,
}

// historyWeights stand in for weights when there is no snapshot.
var historyWeights = features{
	bestVote: 2.28, secondVote: 1.65, recentVotes: 3.50, fixVotes: 1.18, denseVotes: 1,
	changes: -0.46, recentChanges: 0.33,
	siblings: 0.93, company: 1.93,
}

func (f *features) dot(other *features) float64 {
	var sum float64
	for i := range f {
		sum += f[i] * other[i]
	}
	return sum
}
