package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"lingxi/internal/index"
	"lingxi/internal/text"
	"lingxi/knowledge"
)

const (
	maxTerms = 256
	maxPairs = 1000
	maxNames = 300
	// titleBoost is how many mentions in the body one in the title is worth.
	titleBoost = 2.0
)

// clues are what the text of an issue gives away.
type clues struct {
	summary    Summary
	terms      []knowledge.Term
	titleTerms []knowledge.Term
	pairs      []index.Key
	names      []name
	paths      []string // paths and dotted names, with slashes
	frames     []frame
	spelling   map[string]string // each term as the issue spells it
}

// A name is a word that may be the name of a definition.
type name struct {
	word, owner string
	inTitle     bool
	isCode      bool // it is written as code, and not only as a word
}

// tidy removes what editors and issue templates add.
func tidy(issue string) string {
	issue = strings.ReplaceAll(strings.TrimPrefix(issue, "\uFEFF"), "\r\n", "\n")
	var kept strings.Builder
	for rest := issue; rest != ""; {
		before, comment, _ := strings.Cut(rest, "<!--")
		kept.WriteString(before)
		var closed bool
		if _, rest, closed = strings.Cut(comment, "-->"); !closed {
			kept.WriteString(comment)
		}
	}
	return strings.TrimSpace(cmp.Or(strings.TrimSpace(kept.String()), issue))
}

func readClues(issue string) clues {
	title := text.Clip(text.FirstLine(issue), 300)
	c := clues{frames: readFrames(issue), spelling: map[string]string{}}
	c.readTokens(issue, len(title))
	c.weighTerms(title, issue)
	c.summary = c.summarise(title, issue)
	return c
}

// weighTerms sets the terms. Repeats count for less and less, so that a pasted log cannot drown the title.
func (c *clues) weighTerms(title, issue string) {
	split := map[string][]string{}
	counts := map[string]float64{}
	var order []string
	var previous index.Key
	seenPairs := map[index.Key]bool{}
	c.pairs = nil
	for word := range index.Words(issue) {
		terms, ok := split[word]
		if !ok {
			terms = index.Split(word)
			split[word] = terms
		}
		for i, term := range terms {
			if counts[term]++; counts[term] == 1 {
				order, c.spelling[term] = append(order, term), term
			}
			if i == 0 && (len(terms) == 1 || word[0] < utf8.RuneSelf) {
				c.spelling[term] = word
			}
		}
		if len(terms) > 0 {
			key := index.KeyOf(terms[0])
			if pair := previous.Then(key); previous != 0 && !seenPairs[pair] && len(c.pairs) < maxPairs {
				seenPairs[pair], c.pairs = true, append(c.pairs, pair)
			}
			previous = key
		}
	}

	c.titleTerms = nil
	inTitle := map[string]bool{}
	for word := range index.Words(title) {
		for _, term := range split[word] {
			if !inTitle[term] {
				inTitle[term], c.titleTerms = true, append(c.titleTerms, knowledge.Term{Text: term, Weight: 1})
			}
		}
	}
	c.terms = make([]knowledge.Term, len(order))
	for i, term := range order {
		c.terms[i] = knowledge.Term{Text: term, Weight: 1 + math.Log(min(counts[term], 12))*0.6}
		if inTitle[term] {
			c.terms[i].Weight += titleBoost
		}
	}
	slices.SortStableFunc(c.terms, func(x, y knowledge.Term) int { return cmp.Compare(y.Weight, x.Weight) })
	c.terms = c.terms[:min(len(c.terms), maxTerms)]
}

// readTokens finds paths and names in the runs of text that could be one, such as "a/b.py" or "A.b".
func (c *clues) readTokens(issue string, titleEnd int) {
	known := map[[2]string]int{}
	inBackticks := false
	for start := 0; start < len(issue); {
		end := start
		for end < len(issue) && isTokenByte(issue[end]) {
			end++
		}
		if end == start {
			inBackticks = inBackticks != (issue[start] == '`')
			start++
			continue
		}
		token := strings.Trim(separators.Replace(issue[start:end]), ".:-/")
		token, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(token, "https://"), "http://"), ":")
		if strings.ContainsAny(token, "./") && len(c.paths) < maxNames && !slices.Contains(c.paths, token) {
			c.paths = append(c.paths, token)
		}
		called := end < len(issue) && issue[end] == '('
		if !strings.Contains(token, "/") {
			c.addNames(token, start < titleEnd, inBackticks || called, known)
		}
		start = end
	}
}

var separators = strings.NewReplacer("::", ".", `\`, "/")

func isTokenByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte(`_.:/\-`, c) >= 0
}

func (c *clues) addNames(token string, inTitle, isCode bool, known map[[2]string]int) {
	owner := ""
	for word := range strings.SplitSeq(token, ".") {
		n := name{word, owner, inTitle, isCode || word != token || looksLikeCode(word)}
		if i, ok := known[[2]string{owner, word}]; ok {
			c.names[i].isCode = c.names[i].isCode || n.isCode
		} else if len(word) > 2 && len(c.names) < maxNames && (n.isCode || inTitle || word[0] <= 'Z') {
			known[[2]string{owner, word}] = len(c.names)
			c.names = append(c.names, n)
		}
		owner = word
	}
}

func looksLikeCode(word string) bool {
	return len(word) > 2 && (strings.Contains(word, "_") || word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word))
}
