package redact

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Only gitleaks' rule file is used. Its detector compiles every rule up front, and links archive
// readers, a template library and a terminal toolkit.
type ruleSet struct {
	Allowlist *allowlist
	Rules     []*rule
}

type rule struct {
	Regex       *pattern
	Path        string
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []*allowlist
}

type allowlist struct {
	Condition   string
	RegexTarget string
	Regexes     []*pattern
	Stopwords   []string
}

// urlPasswords is the one common leak that gitleaks has no rule for.
const urlPasswords = `
[[rules]]
regex = '''://[\w.%+-]{0,64}:([\w.%+!~*=-]{8,128})@[\w.-]+'''
entropy = 3
keywords = ["://"]
`

var loadRules = sync.OnceValue(func() ruleSet {
	var set ruleSet
	if _, err := toml.Decode(gitleaks.DefaultConfig+urlPasswords, &set); err != nil {
		panic("the embedded secret rules do not parse: " + err.Error())
	}
	// Text has no file name, so what depends on one cannot apply.
	set.Rules = slices.DeleteFunc(set.Rules, func(r *rule) bool { return r.Path != "" })
	for _, r := range set.Rules {
		r.Allowlists = slices.DeleteFunc(r.Allowlists, func(a *allowlist) bool { return a.Condition == "AND" })
		r.Allowlists = append(r.Allowlists, set.Allowlist)
	}
	return set
})

// A pattern is a regular expression that is compiled when first used.
type pattern struct {
	source   string
	compiled func() *regexp.Regexp
}

func (p *pattern) UnmarshalText(source []byte) error {
	p.source = string(source)
	p.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(p.source) })
	return nil
}

// Rules for "name = value" open with this, which is slow to match. Such a match stays near its keyword.
const (
	assignmentOpening = `[\w.-]{0,50}?`
	assignmentBefore  = 50
	assignmentAfter   = 100
)

// regions returns the parts of a text in which the rule could match.
func (r *rule) regions(lower string) []span {
	var regions []span
	for _, keyword := range r.Keywords {
		for from := 0; ; {
			offset := strings.Index(lower[from:], keyword)
			if offset < 0 {
				break
			}
			if !strings.Contains(r.Regex.source, assignmentOpening) {
				return []span{{0, len(lower)}}
			}
			at := from + offset
			from = at + len(keyword)
			regions = append(regions, span{max(at-assignmentBefore, 0), wordEnd(lower, from+assignmentAfter)})
		}
	}
	return merge(regions)
}

// wordEnd moves a position past the next blank, so that no value is cut in two.
func wordEnd(text string, at int) int {
	const longestValue = 4096
	at = min(at, len(text))
	rest := text[at:min(at+longestValue, len(text))]
	if blank := strings.IndexAny(rest, " \t\n"); blank >= 0 {
		return at + blank + 1
	}
	return at + len(rest)
}

func (r *rule) find(text string, region span) []span {
	var secrets []span
	for _, groups := range r.Regex.compiled().FindAllStringSubmatchIndex(text[region.start:region.end], -1) {
		match, secret := r.locate(groups, region.start)
		if entropy(text[secret.start:secret.end]) <= r.Entropy {
			continue
		}
		if !slices.ContainsFunc(r.Allowlists, func(a *allowlist) bool { return a.allows(text, match, secret) }) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// locate finds the secret in a match: the group that the rule names, else the first that is not empty.
func (r *rule) locate(groups []int, offset int) (match, secret span) {
	match = span{offset + groups[0], offset + groups[1]}
	for g := max(r.SecretGroup, 1); 2*g < len(groups); g++ {
		if groups[2*g] < groups[2*g+1] {
			return match, span{offset + groups[2*g], offset + groups[2*g+1]}
		}
	}
	return match, match
}

func (a *allowlist) allows(text string, match, secret span) bool {
	value := text[secret.start:secret.end]
	target := value
	switch a.RegexTarget {
	case "match":
		target = text[match.start:match.end]
	case "line":
		rest, _, _ := strings.Cut(text[match.start:], "\n")
		target = text[strings.LastIndexByte(text[:match.start], '\n')+1:match.start] + rest
	}
	value = strings.ToLower(value)
	return slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(value, word) }) ||
		slices.ContainsFunc(a.Regexes, func(p *pattern) bool { return p.compiled().MatchString(target) })
}

// entropy is Shannon's, in bits per byte.
func entropy(text string) float64 {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	var bits float64
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
