package knowledge

import "strings"

// A Citation names code that a record relies on. It is checked against the snapshot and the patch.
type Citation struct {
	Path   string `json:"path"`
	Symbol string `json:"symbol"`
	Role   string `json:"role"`
}

// Findings is the first step of distilling: why each edit fixes this issue, in 14 dimensions.
type Findings struct {
	Architecture    string     `json:"architecture"`
	Dependencies    string     `json:"dependencies"`
	CallChain       []Citation `json:"call_chain"`
	BugCategory     string     `json:"bug_category"`
	RootCause       string     `json:"root_cause"`
	Behaviour       string     `json:"behaviour"`
	UsageExample    string     `json:"usage_example"`
	Feature         string     `json:"feature"`
	FixPattern      string     `json:"fix_pattern"`
	FixSteps        []Citation `json:"fix_steps"`
	Checklist       []string   `json:"checklist"`
	TestCases       []string   `json:"test_cases"`
	DesignPractices []string   `json:"design_practices"`
	Conclusion      string     `json:"conclusion"`
}

// Knowledge is the second step: the findings rewritten for a newcomer who faces a similar issue.
type Knowledge struct {
	AppliesWhen   []string `json:"applies_when"`
	NotApplicable []string `json:"not_applicable_when"`

	// The understanding half, for analysts.
	Architecture   string     `json:"architecture"`
	Dependencies   string     `json:"dependencies"`
	Involved       []Citation `json:"involved"`
	RootCauseSteps []string   `json:"root_cause_steps"`
	BugCategory    string     `json:"bug_category"`
	Feature        string     `json:"feature"`

	// The fixing half, for planner and fixer.
	FixPattern      string   `json:"fix_pattern"`
	Checklist       []string `json:"checklist"`
	DesignPractices []string `json:"design_practices"`
}

// Half says which stages a dimension of knowledge is for.
type Half string

// The halves of knowledge. HalfScope goes to every stage.
const (
	HalfScope         Half = "scope"
	HalfUnderstanding Half = "understanding"
	HalfFixing        Half = "fixing"
)

// A Section is one dimension, ready to be shown: prose in Text, or a list in Items.
type Section struct {
	Dimension string // the JSON field's name
	Title     string
	Half      Half
	Text      string
	Items     []string
}

// Sections lists the dimensions in reading order, so that every front end shows the same.
func (k Knowledge) Sections() []Section {
	return []Section{
		{"applies_when", "Applies when", HalfScope, "", k.AppliesWhen},
		{"not_applicable_when", "Does not apply when", HalfScope, "", k.NotApplicable},
		{"bug_category", "Bug category", HalfUnderstanding, k.BugCategory, nil},
		{"feature", "Feature", HalfUnderstanding, k.Feature, nil},
		{"architecture", "Architecture", HalfUnderstanding, k.Architecture, nil},
		{"dependencies", "Dependencies", HalfUnderstanding, k.Dependencies, nil},
		{"involved", "Classes and methods involved", HalfUnderstanding, "", cite(k.Involved)},
		{"root_cause_steps", "Finding the root cause", HalfUnderstanding, "", k.RootCauseSteps},
		{"fix_pattern", "Fix pattern", HalfFixing, k.FixPattern, nil},
		{"checklist", "Checklist", HalfFixing, "", k.Checklist},
		{"design_practices", "Design patterns and practices", HalfFixing, "", k.DesignPractices},
	}
}

// Sections lists the 14 dimensions in reading order.
func (f Findings) Sections() []Section {
	return []Section{
		{"bug_category", "Bug category", HalfUnderstanding, f.BugCategory, nil},
		{"feature", "Feature", HalfUnderstanding, f.Feature, nil},
		{"behaviour", "Current and expected behaviour", HalfUnderstanding, f.Behaviour, nil},
		{"usage_example", "Usage example", HalfUnderstanding, f.UsageExample, nil},
		{"architecture", "Architecture", HalfUnderstanding, f.Architecture, nil},
		{"dependencies", "Dependencies", HalfUnderstanding, f.Dependencies, nil},
		{"call_chain", "Call chain", HalfUnderstanding, "", cite(f.CallChain)},
		{"root_cause", "Root cause", HalfUnderstanding, f.RootCause, nil},
		{"fix_pattern", "Fix pattern", HalfFixing, f.FixPattern, nil},
		{"fix_steps", "Fix steps", HalfFixing, "", cite(f.FixSteps)},
		{"checklist", "Checklist", HalfFixing, "", f.Checklist},
		{"test_cases", "Test cases", HalfFixing, "", f.TestCases},
		{"design_practices", "Design patterns and practices", HalfFixing, "", f.DesignPractices},
		{"conclusion", "Conclusion", HalfFixing, f.Conclusion, nil},
	}
}

// String gives "path symbol: role".
func (c Citation) String() string {
	return strings.TrimSpace(c.Path+" "+c.Symbol) + ": " + c.Role
}

func cite(citations []Citation) []string {
	lines := make([]string, len(citations))
	for i, citation := range citations {
		lines[i] = citation.String()
	}
	return lines
}
