package search

// A feature is one piece of evidence that a file is where an issue's fix belongs.
type feature int

const (
	// BM25 of the issue, or of its title, against the snapshot; each as a share of the best file's.
	content feature = iota
	contentTitle
	bestPassage
	bestPassageTitle
	wordPairs
	definedTerms
	definedTermsTitle
	pathTerms
	pathTermsTitle

	// What the issue names outright, shared among the files that it could mean.
	pathNamed
	moduleNamed
	nameDefined
	nameDefinedTitle
	memberDefined
	stemNamed
	inTrace
	innermostInTrace

	// The votes of the precedents that match.
	votes
	closeVotes
	bestVote
	denseVotes

	// What is likely before reading the issue.
	changes
	recentChanges
	size
	isPackageIndex

	featureCount
)

type features [featureCount]float64

// weights were fitted by TestFitWeights; docs/retrieval.md says on what.
var weights = features{
	content: 1.5, contentTitle: 1, bestPassage: 1, bestPassageTitle: 0.5, wordPairs: 1.5,
	definedTerms: 0.5, definedTermsTitle: 0.5, pathTerms: 0.5, pathTermsTitle: 0.7,
	pathNamed: 1.5, moduleNamed: 0.5, nameDefined: 0.5, nameDefinedTitle: 1, memberDefined: 0.7, stemNamed: 0.5,
	inTrace: 0.3, innermostInTrace: 1,
	votes: 1, closeVotes: 1, bestVote: 2, denseVotes: 1,
	changes: 0.1, recentChanges: 0.2, size: 0.1, isPackageIndex: -0.3,
}

// historyWeights stand in for weights when there is no snapshot.
var historyWeights = features{votes: 2, closeVotes: 2, bestVote: 4, denseVotes: 1, changes: 0.1, recentChanges: 0.2}

func (f *features) dot(other *features) float64 {
	var sum float64
	for i := range f {
		sum += f[i] * other[i]
	}
	return sum
}
