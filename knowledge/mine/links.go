package mine

import (
	"regexp"
	"slices"
	"strings"

	"lingxi/internal/text"
	"lingxi/knowledge"
)

const maxLinks = 30

// refPattern matches one reference. Its groups are: the repository, kind and number of a URL; the
// repository and number of "owner/repo#12" or "#12"; a number spelled otherwise; and a key.
const refPattern = `https?://[^\s/]+/(?:([\w./-]+?)/(?:-/)?)?(issues|pull|merge_requests|ticket)/([1-9]\d{0,7})\b` +
	`|(?:([\w.-]+/[\w.-]+))?#([1-9]\d{0,7})\b` +
	`|\b(?i:gh-|issues? |ticket |bug )([1-9]\d{0,7})\b` +
	`|\b(CVE-\d{4}-\d+|GHSA(?:-\w{4}){3}|[A-Z][A-Z0-9]{1,15}-[1-9]\d{0,6})\b`

var (
	reference = regexp.MustCompile(refPattern)
	// keywordBefore matches the words that make the reference after them a closed one.
	keywordBefore = regexp.MustCompile(`(?i)\b(?:(fix(?:e[sd]|ing)?|bugfix)|clos(?:e[sd]?|ing)|resolv(?:e[sd]?|ing))` +
		`[\s:(\[]*(?:(?:for|the|issues?|bugs?|tickets?|gh|github)[\s:]*)*$`)
	hedgeBefore = regexp.MustCompile(`(?i)(\bnot|n't|\bnever|\bpartial(ly)?|\bpartly|\bpart of|\btowards?)( \w+){0,2} *$`)
	listJoint   = regexp.MustCompile(`^(?i)\s*(,|&|and|, and)?\s*$`)
	stackFrame  = regexp.MustCompile(`^\s*#\d+\s+(0x[0-9a-f]+|\S+ \(.*\) at |\S+ \S+:\d+)`)

	mergedPullRequest   = regexp.MustCompile(`^(?:Merge pull request|Merge PR|Merged PR|Auto merge of|Rollup merge of|Merge) #?(\d+)\b`)
	squashedPullRequest = regexp.MustCompile(`\((?:#|GH-)(\d+)\)\.?$`)
	mergeRequest        = regexp.MustCompile(`(?m)^See merge request \S*(!\d+)$`)
	mergedBranch        = regexp.MustCompile(`^Merge (?:pull request #\d+ from [^/\s]+/(\S+)|(?:remote-tracking )?branch '([^']+)')`)
	branchNumber        = regexp.MustCompile(`(?i)(?:^|/|(?:issue|fix|bug|gh|ticket)s?[-_/#]*)([1-9]\d{1,6})(?:$|[-_/][a-z])`)

	// notKeys are standards and encodings that are spelled like a tracker's keys.
	notKeys = strings.Fields("UTF SHA ISO RFC PEP MD AES CRC HTTP TLS SSL UCS IEEE ECMA GMT UTC X86 CP WIN BSD GPL LGPL " +
		"RSA EC ES IPV JSR JEP CWE ARM MIPS BASE LATIN KOI8 EUC GB NEP SMB HTML JDK")
)

// parseLinks gives each ticket that a message mentions once, in its strongest relation.
func parseLinks(message string, mentions []mention) []knowledge.Link {
	var links []knowledge.Link
	if ref := pullRequestOf(message); ref != "" {
		links = append(links, knowledge.Link{Ref: ref, Relation: knowledge.RelationPullRequest})
	}
	fixesOne := fixesAny(mentions)
	for _, m := range mentions {
		link := knowledge.Link{Ref: m.ref, Relation: knowledge.RelationMentions}
		switch {
		case m.isPullURL && m.verb != verbNone, m.verb == verbCloses && fixesOne:
			link.Relation = knowledge.RelationPullRequest // "Fixes #1, closes #2" closes the proposal
		case m.verb != verbNone, m.leads:
			link.Relation = knowledge.RelationFixes
		}
		links = addLinks(links, link)
	}
	if match := branchNumber.FindStringSubmatch(branchOf(message)); match != nil {
		links = addLinks(links, knowledge.Link{Ref: "#" + match[1], Relation: knowledge.RelationBranch})
	}
	return links
}

type verb int

const (
	verbNone verb = iota
	verbCloses
	verbFixes
)

type mention struct {
	ref       string
	verb      verb
	isPullURL bool
	leads     bool // a key that opens the subject is the change's own ticket
}

func fixesAny(mentions []mention) bool {
	return slices.ContainsFunc(mentions, func(m mention) bool { return m.verb == verbFixes })
}

func findMentions(message string) []mention {
	var mentions []mention
	isSubject := true
	for line := range strings.Lines(message) {
		// The pattern is slow, and all but an advisory's id end in a number.
		end := strings.LastIndexAny(line, "0123456789") + 2
		if strings.Contains(line, "GHSA-") {
			end = len(line)
		}
		if end > 1 && len(mentions) < 4*maxLinks && !stackFrame.MatchString(line) {
			mentions = append(mentions, mentionsIn(line[:min(end, len(line))], isSubject)...)
		}
		isSubject = false
	}
	return mentions
}

func mentionsIn(line string, isSubject bool) []mention {
	var mentions []mention
	previousEnd, previousVerb := 0, verbNone
	for _, at := range reference.FindAllStringSubmatchIndex(line, maxLinks) {
		group := func(n int) string {
			if at[2*n] < 0 {
				return ""
			}
			return line[at[2*n]:at[2*n+1]]
		}
		before := line[previousEnd:at[0]]
		m := mention{isPullURL: group(2) == "pull" || group(2) == "merge_requests"}
		switch key := group(7); {
		case key != "":
			if prefix, _, _ := strings.Cut(key, "-"); slices.Contains(notKeys, prefix) {
				continue
			}
			m.ref, m.leads = key, isSubject && at[0] <= 1
		case strings.HasSuffix(before, "&"): // an HTML entity
			continue
		case group(2) == "merge_requests":
			m.ref = group(1) + "!" + group(3)
		default:
			m.ref = group(1) + group(4) + "#" + group(3) + group(5) + group(6)
		}
		if m.verb = verbBefore(before); previousEnd > 0 && listJoint.MatchString(before) {
			m.verb = previousVerb
		}
		mentions = append(mentions, m)
		previousEnd, previousVerb = at[1], m.verb
	}
	return mentions
}

func verbBefore(before string) verb {
	before = before[max(len(before)-60, 0):]
	at := keywordBefore.FindStringSubmatchIndex(before)
	switch {
	case at == nil || hedgeBefore.MatchString(before[:at[0]]):
		return verbNone
	case at[2] >= 0:
		return verbFixes
	}
	return verbCloses
}

var relationStrength = []knowledge.Relation{
	knowledge.RelationMentions, knowledge.RelationBranch, knowledge.RelationFixes, knowledge.RelationPullRequest,
}

// addLinks keeps one link for each ticket. A number known to be a pull request stays one.
func addLinks(links []knowledge.Link, more ...knowledge.Link) []knowledge.Link {
	for _, link := range more {
		i := slices.IndexFunc(links, func(known knowledge.Link) bool { return known.Ref == link.Ref })
		switch {
		case i < 0 && len(links) < maxLinks:
			links = append(links, link)
		case i >= 0 && slices.Index(relationStrength, link.Relation) > slices.Index(relationStrength, links[i].Relation):
			links[i] = link
		}
	}
	return links
}

// pullRequestOf returns the pull request that a forge says a commit merged or squashed, or "".
func pullRequestOf(message string) string {
	subject := text.FirstLine(message)
	if match := mergedPullRequest.FindStringSubmatch(subject); match != nil {
		return "#" + match[1]
	}
	if strings.HasSuffix(strings.TrimSuffix(subject, "."), ")") {
		if match := squashedPullRequest.FindStringSubmatch(subject); match != nil {
			return "#" + match[1]
		}
	}
	if strings.Contains(message, "See merge request") {
		if match := mergeRequest.FindStringSubmatch(message); match != nil {
			return match[1]
		}
	}
	return ""
}

func branchOf(message string) string {
	if match := mergedBranch.FindStringSubmatch(message); match != nil {
		return match[1] + match[2]
	}
	return ""
}

func firstRef(links []knowledge.Link, relation knowledge.Relation) string {
	for _, link := range links {
		if link.Relation == relation {
			return link.Ref
		}
	}
	return ""
}
