package mine

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lingxi/internal/text"
	"lingxi/knowledge"
)

// fixThreshold is the weight of signals at which a change counts as a fix.
const fixThreshold = 3

// A verdict is what is known of a change's kind: settled outright, or else weighed.
type verdict struct {
	settled knowledge.Kind
	weight  int
	signals []string
}

func (v *verdict) add(holds bool, weight int, signal string) {
	if holds {
		v.weight += weight
		v.signals = append(v.signals, signal)
	}
}

func settled(kind knowledge.Kind, signal string) verdict {
	return verdict{settled: kind, signals: []string{signal}}
}

var (
	// ticketPrefix is what precedes the description in "Fixed #12 -- ", "[3.2.x] " and "LANG-12: ".
	ticketPrefix = regexp.MustCompile(`^(\[[^\]]*\]\s*|(?i:(fix(e[sd])?|refs?|close[sd]?)?:?\s*#\d+[\s,.:-]*)|[A-Z]+-\d+[\s:.-]+)+`)
	typePrefix   = regexp.MustCompile(`^([\w./,-]{1,40})(\([^)]*\))?!?:\s+`)

	fixWord      = regexp.MustCompile(`(?i)(^|[^\w-])((bug|hot)?fix(e[sd]|ing)?|bug)($|[^\w-])|修复|修正`)
	notFixWord   = regexp.MustCompile(`(?i)\bfixed (width|size|point|length|number|rate)|\bquick fix(es)?\b|(\bnot|n't) (\w+ )?fix\w*|\bpartial(ly)? fix\w*`)
	featureVerb  = regexp.MustCompile(`(?i)^(add(s|ed|ing)?|implement\w*|introduc\w+|support\w*|allow\w*|enabl\w+|expos\w+|deprecat\w+|new|feature)\b|^(新增|添加)`)
	choreOpening = regexp.MustCompile(`(?i)^(?:refactor|renam|clean(ed)? ?up|bump|reformat|` +
		`(fix\w* )?(some |the |a |up )?(doc(s|umentation)?|comments?|whitespace|formatting|indentation|style|tests?|ci|build|(compiler )?warnings?)\W*($|in |for ))`)

	defectWords = newLexicon(`crash*, regression, leak, leaks, leaking, overflow*, underflow, race, deadlock*, segfault*, panic, panics,
hang, hangs, incorrect*, wrong*, broken, corrupt*, vulnerab*, infinite loop, infinite recursion, off by one, use after free,
double free, out of bounds, null pointer, null deref*, npe`)
	cautionWords = newLexicon(`prevent, prevents, prevented, avoid, avoids, avoided, correct, corrects, corrected, correctly, properly,
handle, handles, handled, ensure, ensures, ensured, guard, restore, restores, restored, repair*, resolve, resolves, resolved,
don't, do not, no longer, missing, fail*`)
	choreWords = newLexicon(`typo, typos, spelling, misspell*, grammar, docstring, docstrings, doctest, doctests, lint, linter, linting,
pep8, pep 8, flake8, pyflakes, isort, mypy error*, mypy finding*, clippy, rustfmt, gofmt, eslint, clang-format,
using black, with black, by black, run black, apply black, run ruff, apply ruff, run prettier, apply prettier,
code style, code styling, code formatting, coding style, style issue*, style fix*, style nit*, styling issue*, styling fix*`)

	reportTrailer = regexp.MustCompile(`(?im)^(reported-by|bug|fixes): |\bregress\w* (in|from|since|introduced)\b|\bCVE-\d{4}|\bGHSA-`)
	fixBranch     = regexp.MustCompile(`(?i)(^|[^a-z])(bug|hot)?(fix|bug)([^a-z]|$)`)

	kindsByType = map[string]knowledge.Kind{
		"fix": knowledge.KindFix, "bug": knowledge.KindFix, "bugfix": knowledge.KindFix, "hotfix": knowledge.KindFix,
		"fixed": knowledge.KindFix, "security": knowledge.KindFix,
		"feat": knowledge.KindFeature, "feature": knowledge.KindFeature, "enh": knowledge.KindFeature,
		"improvement": knowledge.KindFeature, "deprecation": knowledge.KindFeature, "added": knowledge.KindFeature,
		"doc": knowledge.KindOther, "docs": knowledge.KindOther, "chore": knowledge.KindOther, "style": knowledge.KindOther,
		"refactor": knowledge.KindOther, "test": knowledge.KindOther, "tests": knowledge.KindOther, "ci": knowledge.KindOther,
		"perf": knowledge.KindOther, "maint": knowledge.KindOther, "trivial": knowledge.KindOther,
	}
)

// judge weighs what the messages say. The subject outranks the rest, since a feature's
// description often lists the fixes made on the way.
func judge(s story, messages string, fixesTicket bool) verdict {
	closesTicket := firstRef(s.links, knowledge.RelationFixes) != ""
	if s.reverts {
		if closesTicket {
			return settled(knowledge.KindFix, "revert that closes an issue")
		}
		return settled(knowledge.KindOther, "revert")
	}

	description, declared := describeSubject(s.title)
	switch {
	case isChore(description) && !defectWords.occursIn(description) && (!fixesTicket || !claimsFixOfCode(description)):
		return settled(knowledge.KindOther, "subject describes upkeep")
	case declared != "":
		return settled(declared, "subject's type prefix")
	case featureVerb.MatchString(description) && !defectWords.occursIn(description) && !cautionWords.occursIn(description) && !claimsFix(description):
		return settled(knowledge.KindFeature, "subject announces a feature")
	}

	var v verdict
	v.add(claimsFix(description), 3, "subject says fix")
	v.add(defectWords.occursIn(description), 3, "subject names a defect")
	v.add(fixesTicket, 3, "fixes an issue")
	if v.weight >= fixThreshold {
		return v // the rest could add nothing, and is slow to look for
	}
	v.add(cautionWords.occursIn(description), 2, "subject guards against something")
	v.add(reportTrailer.MatchString(messages), 2, "answers a report")
	v.add(fixBranch.MatchString(s.branch), 2, "branch is named as a fix")
	v.add(slices.ContainsFunc(s.parts, func(part string) bool { return claimsFix(text.FirstLine(part)) }), 2, "a merged commit says fix")
	v.add(defectWords.occursIn(s.body), 1, "body names a defect")
	v.add(closesTicket && !fixesTicket, 1, "closes a ticket")
	return v
}

// describeSubject strips tickets and scope from a subject, and returns the kind that its prefix declares.
func describeSubject(title string) (description string, declared knowledge.Kind) {
	description = ticketPrefix.ReplaceAllString(title, "")
	if match := typePrefix.FindStringSubmatch(description); match != nil {
		return description[len(match[0]):], kindsByType[strings.ToLower(match[1])]
	}
	return description, ""
}

// claimsFix reports whether a subject says that it mends something other than typos, tests or style.
func claimsFix(subject string) bool {
	return claimsFixOfCode(subject) && !isChore(subject)
}

func isChore(subject string) bool {
	return choreWords.occursIn(subject) || choreOpening.MatchString(subject)
}

func claimsFixOfCode(subject string) bool {
	if lower := strings.ToLower(subject); !strings.Contains(lower, "fix") && !strings.Contains(lower, "bug") && !strings.Contains(lower, "修") {
		return false // which spares the patterns most subjects
	}
	return fixWord.MatchString(notFixWord.ReplaceAllString(subject, ""))
}

// fragmentName matches changelog fragments such as "123.bugfix.rst" and "LANG-9.feature".
var fragmentName = regexp.MustCompile(`^(?:(\d+)|[\w+-]+)\.([a-z]+)(?:\.\d+)?(?:\.[a-z]+)?$`)

// fragment reads what a changelog fragment's name says: its ticket and the kind of change.
func fragment(file knowledge.File) (ref string, kind knowledge.Kind) {
	match := fragmentName.FindStringSubmatch(path.Base(file.Path))
	if match == nil || file.Status != knowledge.StatusAdded || kindsByType[match[2]] == "" {
		return "", ""
	}
	if match[1] != "" {
		ref = "#" + match[1]
	}
	return ref, kindsByType[match[2]]
}

var fixEntry = regexp.MustCompile(`(?i)^\W*(\S+:? )?(bug ?)?fix(e[sd])?\b`)

// conclude adds what the changed files say. Tests only strengthen other signals.
func (v verdict) conclude(changelog string, declared knowledge.Kind, hasTests bool) (knowledge.Kind, []string) {
	if declared != "" && !slices.Contains(v.signals, "revert") {
		v = settled(declared, "changelog fragment's type")
	}
	if v.settled != "" {
		return v.settled, v.signals
	}
	v.add(fixEntry.MatchString(changelog), 3, "changelog says fix")
	v.add(hasTests && v.weight > 0, 1, "comes with tests")
	if v.weight >= fixThreshold {
		return knowledge.KindFix, v.signals
	}
	return knowledge.KindOther, nil
}
