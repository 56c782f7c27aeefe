package tracker

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lingxi/knowledge"
)

// change makes a precedent from links spelled "relation ref".
func change(title string, links ...string) knowledge.Precedent {
	p := knowledge.Precedent{ID: "p", Title: title, Commit: "c0", Base: "b0", Date: march(20)}
	for _, link := range links {
		relation, ref, _ := strings.Cut(link, " ")
		p.Links = append(p.Links, knowledge.Link{Ref: ref, Relation: knowledge.Relation(relation)})
	}
	return p
}

func landedIn(commit string) knowledge.Precedent {
	p := change("")
	p.Steps = []knowledge.Step{{Commit: commit}, {Commit: p.Commit}}
	return p
}

var shopTickets = []Ticket{
	{Ref: "#1", Project: "acme/shop", Title: "Crash", Body: "It crashes.", Labels: []string{"type: bug"}, Closed: march(21)},
	{Ref: "#2", Project: "acme/shop", Title: "Gift wrap", Labels: []string{"enhancement", "not a bug"}, ClosedBy: []string{"#20", "c2"}},
	{Ref: "#3", Project: "acme/shop", Title: "Hang", Closed: march(1)},
	{Ref: "#4", Project: "acme/shop", Title: "Opened later", Created: march(25), Open: true},
	{Ref: "#5", Project: "acme/shop"},
	{Ref: "#30", Project: "acme/shop", PullRequest: true, Closes: []string{"#3"}, ClosedBy: []string{"c3"}},
	{Ref: "#31", Project: "acme/shop", PullRequest: true},
	{Ref: "SHOP-6", Title: "Leak"},
}

func TestJoin(t *testing.T) {
	for name, c := range map[string]struct {
		precedent knowledge.Precedent
		want      string
	}{
		"closing words":               {change("", "fixes #1"), "#1 fix"},
		"with the project":            {change("", "fixes Acme/Shop#1"), "#1 fix"},
		"two issues, one a bug":       {change("", "fixes #2", "fixes #1", "mentions #3"), "#2 #1 fix"},
		"the tracker's closer":        {change("", "pull_request #20"), "#2 feature"},
		"the closing commit":          {landedIn("c2"), "#2 feature"},
		"a pull request's words":      {change("", "pull_request #30"), "#3"},
		"a pull request's commit":     {landedIn("c3"), "#3"},
		"closes a pull request":       {change("", "fixes #30"), "#3"},
		"a branch, closed then":       {change("", "branch #1"), "#1 fix"},
		"a suffix that is an issue":   {change("", "pull_request #1"), "#1 fix"},
		"a key in the title":          {change("[shop-6] Close it", "mentions SHOP-6"), "SHOP-6"},
		"a branch, closed long ago":   {change("", "branch #3"), "only_mentioned"},
		"a key in the body":           {change("Tidy", "mentions SHOP-6"), "only_mentioned"},
		"a mention":                   {change("", "mentions #1"), "only_mentioned"},
		"another tracker's number":    {change("", "fixes #4"), "opened_later"},
		"an empty issue":              {change("", "fixes #5"), "no_text"},
		"an unknown issue":            {change("", "mentions #1", "fixes #99"), "not_in_source"},
		"another project":             {change("", "fixes acme/tools#1"), "other_project"},
		"a pull request's own number": {change("", "fixes #31"), "only_pull_request"},
		"nothing":                     {change(""), "no_reference"},
	} {
		matches, report, err := Join(shopTickets, []knowledge.Precedent{c.precedent}, nil)
		got := strings.TrimSpace(strings.Join(matches["p"].Refs, " ") + " " + string(matches["p"].Kind))
		for _, shortfall := range report.Unlinked {
			got += string(shortfall.Reason)
		}
		if got != c.want || err != nil {
			t.Errorf("%s: got %q and error %v, want %q", name, got, err, c.want)
		}
	}
}

func TestTheReportAccountsForEverything(t *testing.T) {
	earlier, fix, other := change("", "fixes #1"), change("", "fixes #1"), change("")
	earlier.ID, earlier.SupersededAt, other.ID = "earlier", 2, "other"
	matches, report, _ := Join(shopTickets, []knowledge.Precedent{earlier, fix, other}, nil)
	want := Report{
		Precedents: 2, Linked: 1, Unlinked: []Shortfall{{NoReference, 1, []string{"other"}}},
		Issues: 6, Used: 1, Unused: []Shortfall{
			{StillOpen, 1, []string{"#4"}}, {FixNotMined, 1, []string{"#2"}}, {NeverNamed, 3, []string{"#3", "#5", "SHOP-6"}},
		},
	}
	if diff := cmp.Diff(want, report); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := matches["earlier"].Problem; got != (knowledge.Problem{Text: "Crash\n\nIt crashes.", Source: knowledge.SourceTracker}) {
		t.Errorf("the superseded precedent, which earlier cut-offs see, got %+v", got)
	}
	for _, reason := range slices.Concat(precedentReasons, issueReasons) {
		if reason.Explain() == "" {
			t.Errorf("%s has no explanation", reason)
		}
	}
}

func TestAnIssueOutranksAPullRequestAndAnEarlierSource(t *testing.T) {
	tickets := []Ticket{{Ref: "#1", Title: "Old"}, {Ref: "#1", Title: "New"}, {Ref: "#1", Project: "acme/shop", PullRequest: true}}
	matches, report, _ := Join(tickets, []knowledge.Precedent{change("", "fixes #1")}, nil)
	if matches["p"].Problem.Text != "New" || report.Issues != 1 {
		t.Errorf("got %+v of %d issues", matches["p"], report.Issues)
	}
}

func TestRowsFindTheirFix(t *testing.T) {
	const head = "diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n"
	const fix = head + "@@ -1,2 +1,2 @@\n def total():\n-    return a - b\n+    return max(a - b, 0)\n"
	tickets, _, err := readContent(t, fmt.Sprintf(`{"instance_id": "acme__shop-41", "repo": "acme/shop", "base_commit": "aaaa", `+
		`"problem_statement": "Negative total\r\nSee the cart.", "hints_text": "Use max.", "patch": %q}`, fix))
	if err != nil {
		t.Fatal(err)
	}
	const unrelated = head + "@@ -1 +1 @@\n-x = 1\n+x = 2\n"
	for name, c := range map[string]struct {
		path, base, link, patch string
		want                    bool
	}{
		"the same change, diffed otherwise": {"cart.py", "b0", "", head + "@@ -9,2 +9,2 @@\n-def total():\n-    return a - b\n+def total():\n+    return max(a - b, 0)\n", true},
		"its pull request":                  {"cart.py", "b0", "pull_request #41", unrelated, true},
		"its base":                          {"cart.py", "aaaa", "", unrelated, true},
		"another change to the file":        {"cart.py", "b0", "", unrelated, false},
		"the same number elsewhere":         {"shop.py", "b0", "pull_request #41", unrelated, false},
	} {
		p := change("", c.link)
		p.Base, p.Evidence.Files = c.base, []knowledge.File{{Path: c.path, Role: knowledge.RoleSource, Added: 1, Removed: 1}}
		matches, _, _ := Join(tickets, []knowledge.Precedent{p}, func(knowledge.Precedent) (string, error) { return c.patch, nil })
		if got := matches["p"].Problem.Text; (got == "Negative total\n\nSee the cart.") != c.want {
			t.Errorf("%s: got the text %q", name, got)
		}
	}
}
