package knowledge

import "strings"

// The tags below are the schemas that models answer in, so their descriptions are part of the
// prompts. Fields stand in the order in which they are best thought through. Length bounds are
// about twice what is asked for: they stop a model that runs on, and spare others a re-ask.

// A Citation names code that a record relies on. It is checked against the snapshot and the patch.
type Citation struct {
	Path   string `json:"path" jsonschema:"minLength=1,maxLength=300" jsonschema_description:"File path from the repository root."`
	Symbol string `json:"symbol" jsonschema:"maxLength=150" jsonschema_description:"One function, method or type in that file, or empty."`
	Role   string `json:"role" jsonschema:"minLength=1,maxLength=500" jsonschema_description:"Its part, in a sentence."`
}

// Findings is the first step of distilling: why each edit fixes this issue, in 14 dimensions.
type Findings struct {
	Feature         string     `json:"feature" jsonschema:"minLength=3,maxLength=200" jsonschema_description:"The capability that was affected, as its users would name it."`
	Behaviour       string     `json:"behaviour" jsonschema:"minLength=20,maxLength=800" jsonschema_description:"What happened before the patch, with any error text, and what should happen."`
	UsageExample    string     `json:"usage_example" jsonschema:"minLength=5,maxLength=800" jsonschema_description:"The shortest code or steps that show the problem."`
	Architecture    string     `json:"architecture" jsonschema:"minLength=20,maxLength=800" jsonschema_description:"The components concerned, and which is responsible for what."`
	Dependencies    string     `json:"dependencies" jsonschema:"minLength=4,maxLength=700" jsonschema_description:"What this code relies on and what relies on it, with the contract between them."`
	CallChain       []Citation `json:"call_chain" jsonschema:"minItems=1,maxItems=6" jsonschema_description:"From the entry point down to the faulty code, in order of calling."`
	RootCause       string     `json:"root_cause" jsonschema:"minLength=20,maxLength=1000" jsonschema_description:"The assumption that the old code made, the input that broke it, and how that led to the symptom."`
	BugCategory     string     `json:"bug_category" jsonschema:"minLength=3,maxLength=120" jsonschema_description:"The kind of mistake, in a few words."`
	FixSteps        []Citation `json:"fix_steps" jsonschema:"minItems=1,maxItems=6" jsonschema_description:"Each edit to source. Its role says what changed and why that was needed."`
	FixPattern      string     `json:"fix_pattern" jsonschema:"minLength=20,maxLength=800" jsonschema_description:"The idea of the fix, and why it belongs here rather than where the symptom shows."`
	Checklist       []string   `json:"checklist" jsonschema:"minItems=1,maxItems=6,minLength=10,maxLength=350" jsonschema_description:"What this fix had to get right, including what had to stay unchanged."`
	TestCases       []string   `json:"test_cases" jsonschema:"minItems=1,maxItems=4,minLength=10,maxLength=350" jsonschema_description:"Input and expected result. Start with 'Untested:' where the patch has no such test."`
	DesignPractices []string   `json:"design_practices" jsonschema:"minItems=0,maxItems=3,minLength=10,maxLength=350" jsonschema_description:"Design conventions that the patch follows and that other code here bears out."`
	Conclusion      string     `json:"conclusion" jsonschema:"minLength=20,maxLength=500" jsonschema_description:"The one lesson to keep, and anything that you could not establish."`
}

// Knowledge is the second step: the findings rewritten for a newcomer who faces a similar issue.
type Knowledge struct {
	AppliesWhen   []string `json:"applies_when" jsonschema:"minItems=1,maxItems=3,minLength=10,maxLength=300" jsonschema_description:"Signs that can be seen in a new issue report, before any debugging."`
	NotApplicable []string `json:"not_applicable_when" jsonschema:"minItems=1,maxItems=3,minLength=10,maxLength=300" jsonschema_description:"Issues that look alike but have another cause, and how to tell."`

	// The understanding half, for analysts.
	Feature        string     `json:"feature" jsonschema:"minLength=3,maxLength=200" jsonschema_description:"The capability concerned, as its users would name it."`
	BugCategory    string     `json:"bug_category" jsonschema:"minLength=3,maxLength=120" jsonschema_description:"The kind of mistake, in a few words."`
	Architecture   string     `json:"architecture" jsonschema:"minLength=20,maxLength=700" jsonschema_description:"How this part of the project works and which layer owns what, in two or three sentences."`
	Dependencies   string     `json:"dependencies" jsonschema:"minLength=4,maxLength=500" jsonschema_description:"What else a change here affects or must agree with, in a sentence or two."`
	Involved       []Citation `json:"involved" jsonschema:"minItems=1,maxItems=5" jsonschema_description:"The code to read first, most important first. Its role says what it is responsible for."`
	RootCauseSteps []string   `json:"root_cause_steps" jsonschema:"minItems=1,maxItems=5,minLength=10,maxLength=350" jsonschema_description:"Ordered steps from symptom to cause. Each says what to check and what the result means."`

	// The fixing half, for planner and fixer.
	FixPattern      string   `json:"fix_pattern" jsonschema:"minLength=20,maxLength=700" jsonschema_description:"The shape of a right fix and where it belongs, then the tempting wrong fix and why it fails."`
	Checklist       []string `json:"checklist" jsonschema:"minItems=1,maxItems=5,minLength=10,maxLength=300" jsonschema_description:"Conditions for a complete fix, each one checkable against a diff or a test run."`
	DesignPractices []string `json:"design_practices" jsonschema:"minItems=0,maxItems=3,minLength=10,maxLength=300" jsonschema_description:"How code and tests in this area are designed, which a fix should follow. No routine housekeeping."`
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
	Dimension string   `json:"dimension"` // the JSON field's name
	Title     string   `json:"title"`
	Half      Half     `json:"half"`
	Text      string   `json:"text,omitempty"`
	Items     []string `json:"items,omitempty"`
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
