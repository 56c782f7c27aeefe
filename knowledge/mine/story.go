package mine

import (
	"regexp"
	"slices"
	"strings"

	"lingxi/internal/git"
	"lingxi/internal/text"
	"lingxi/knowledge"
)

const (
	maxTitle       = 200
	maxProblemText = 8 << 10
)

// A story is what the messages of a change say about it.
type story struct {
	title  string
	body   string   // without trailers
	parts  []string // the messages of the commits that a merge brought in
	branch string
	links  []knowledge.Link
	// reverts is set for a revert, and target holds the hash and the quoted subject that it names.
	reverts                   bool
	targetHash, targetSubject string
	verdict                   verdict
}

var (
	trailer = regexp.MustCompile(`(?i)^\s*([a-z-]+-(by|on|to):|change-id:|git-svn-id:|cc:|\(cherry picked from|` +
		`see merge request|-{5,}\s*$|(fix(e[sd])?|close[sd]?|resolve[sd]?|refs?):? *\S*#\d+\.?\s*$)`)
	botAuthor    = regexp.MustCompile(`(?i)^((dependabot|renovate|greenkeeper|pre-commit-ci|github-actions|snyk|weblate|transifex)\b|.*(\[bot\]|[ _-]bot <))`)
	backportMark = regexp.MustCompile(`(?i)cherry.picked from|\bback-?port`)
	revertTitle  = regexp.MustCompile(`(?i)^(?:\S+: )?(?:revert(?:ed|s|ing)?|reapply|reland)\b:? *(?:"(.*)")?`)
	revertedHash = regexp.MustCompile(`(?i)\breverts?(?:ed)? (?:commit )?([0-9a-f]{7,64})\b`)
)

// readStory reads a commit's message, and for a merge those of the commits it brought in.
func readStory(commit *git.Commit, brought []*git.Commit) story {
	s := story{branch: branchOf(commit.Message)}
	s.title, s.body = splitMessage(commit.Message)
	messages := []string{commit.Message}
	if len(brought) > 0 {
		for _, part := range brought {
			title, body := splitMessage(part.Message)
			s.parts = append(s.parts, strings.TrimSpace(title+"\n"+body))
			messages = append(messages, part.Message)
		}
		if mergedPullRequest.MatchString(s.title) || strings.HasPrefix(s.title, "Merge ") {
			s.takeTitleFromMerged(brought)
		}
	}
	if match := revertTitle.FindStringSubmatch(s.title); match != nil {
		s.reverts, s.targetSubject = true, match[1]
		if hash := revertedHash.FindStringSubmatch(strings.Join(messages, "\n")); hash != nil {
			s.targetHash = hash[1]
		}
	}
	fixesTicket := false
	for _, message := range messages {
		if s.targetSubject != "" { // what a revert quotes, it does not claim
			message = strings.ReplaceAll(message, s.targetSubject, "")
		}
		mentions := findMentions(message)
		s.links, fixesTicket = addLinks(s.links, parseLinks(message, mentions)...), fixesTicket || fixesAny(mentions)
	}
	s.verdict = judge(s, strings.Join(messages, "\n"), fixesTicket)
	return s
}

// takeTitleFromMerged replaces "Merge ..." with the pull request's title, which forges put
// first in the body, or else with the subject of the first commit merged that claims a fix.
func (s *story) takeTitleFromMerged(brought []*git.Commit) {
	if s.body != "" && !strings.HasPrefix(s.body, "* ") && !strings.Contains(text.FirstLine(s.body), "Conflicts:") {
		s.title, s.body = splitMessage(s.body)
		return
	}
	best := max(slices.IndexFunc(s.parts, func(part string) bool { return claimsFix(text.FirstLine(part)) }), 0)
	s.title, s.body = splitMessage(brought[best].Message)
}

func splitMessage(message string) (title, body string) {
	title, rest, _ := strings.Cut(text.Clip(message, maxProblemText), "\n")
	var kept []string
	for line := range strings.SplitSeq(rest, "\n") {
		if !strings.ContainsAny(line, ":#!(-") || !trailer.MatchString(line) {
			kept = append(kept, line)
		}
	}
	if len(title) > maxTitle {
		kept = slices.Insert(kept, 0, title)
	}
	return text.Clip(strings.TrimSpace(title), maxTitle), strings.TrimSpace(strings.Join(kept, "\n"))
}

// isByBot judges a merge by what it brought in, since bots also merge people's work. A bot's
// backport is a person's change too, and a duplicate if it is already known.
func isByBot(commit *git.Commit, brought []*git.Commit) bool {
	if len(brought) == 0 {
		brought = []*git.Commit{commit}
	}
	return !slices.ContainsFunc(brought, func(c *git.Commit) bool {
		return !botAuthor.MatchString(c.Author) || backportMark.MatchString(c.Message)
	}) &&
		!backportMark.MatchString(commit.Message)
}

// problem picks the best account of what was wrong, and returns the rest of the messages beside it.
func (s story) problem(changelog string, tests []string) (problem knowledge.Problem, rest string) {
	body := s.body
	others := slices.DeleteFunc(slices.Clone(s.parts), func(part string) bool { return part == strings.TrimSpace(s.title+"\n"+s.body) })
	if body == "" {
		body, others = strings.Join(others, "\n"), nil
	}
	paragraphs, source := []string{s.title, body}, knowledge.SourceSubject
	switch {
	case len(strings.Fields(changelog)) >= 3:
		paragraphs, source = []string{changelog, body}, knowledge.SourceChangelog
	case len(strings.Fields(body)) >= 3 || len(body) >= 20:
		source = knowledge.SourceBody
	case len(strings.Fields(s.title)) <= 2 && len(s.title) < 16 && len(tests) > 0:
		paragraphs, source = []string{s.title, strings.Join(tests, "\n")}, knowledge.SourceTests
	}
	whole := strings.TrimSpace(strings.Join(paragraphs, "\n\n"))
	return knowledge.Problem{Text: text.Clip(whole, maxProblemText), Source: source}, text.Clip(strings.Join(others, "\n"), maxProblemText)
}
