package grade

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lingxi/eval/internal/suite"
	"lingxi/internal/swedata"
)

func logged(output, exit string) Run {
	return Run{Log: "+ : '" + suite.StartMark + "'\n" + output + "\n+ : '" + suite.EndMark + "'\n" + suite.ExitMark + ": " + exit + "\n"}
}

func TestJudge(t *testing.T) {
	const rest = "\nPASSED cut[a(1)]\nXFAIL cut[a(2)]\nPASSED old"
	task := swedata.Task{LogParser: "parse_log_pytest", FailToPass: []string{"new"}, PassToPass: []string{"old", "cut[a"}}
	for name, c := range map[string]struct {
		run  Run
		want Verdict
	}{
		"passes":                  {logged("PASSED new"+rest, "0"), Verdict{Resolved: true}},
		"is expected to fail":     {logged("XFAIL new"+rest, "0"), Verdict{Resolved: true}},
		"skips an old test":       {logged("PASSED new"+rest+"\nSKIPPED old", "0"), Verdict{Resolved: true}},
		"fails an unlisted test":  {logged("PASSED new\rFAILED other"+rest, "1"), Verdict{Resolved: true}},
		"skips the new test":      {logged("SKIPPED new"+rest, "0"), Verdict{Reason: "still failing: new"}},
		"lacks the new test":      {logged(rest, "0"), Verdict{Reason: "still failing: new"}},
		"lacks the old tests":     {logged("PASSED new", "0"), Verdict{Reason: "no longer passing: old and 1 more"}},
		"splits a truncated id":   {logged("PASSED new\nFAILED cut[a(3)]"+rest, "1"), Verdict{Reason: "no longer passing: cut[a"}},
		"does not apply":          {Run{Unapplied: true}, Verdict{Reason: "the patch does not apply"}},
		"hangs":                   {Run{Killed: "killed"}, Verdict{Reason: "the tests were killed", Inconclusive: true}},
		"has no marks":            {Run{Log: "PASSED new" + rest}, Verdict{Reason: "the tests did not run: PASSED old", Inconclusive: true}},
		"runs nothing":            {logged("pytest: not found", "127"), Verdict{Reason: "no test ran: pytest: not found", Inconclusive: true}},
		"prints passes and fails": {logged("PASSED new"+rest, "1"), Verdict{Reason: "the test command failed, yet named no failing test: PASSED old", Inconclusive: true}},
	} {
		if got, err := Judge(task, c.run); got != c.want || err != nil {
			t.Errorf("a patch that %s: got %+v, %v", name, got, err)
		}
	}
	task.EvalType = "fail_only"
	if got, _ := Judge(task, logged("FAILED other", "1")); !got.Resolved {
		t.Errorf("where only failures are printed, an absent test must pass: %+v", got)
	}
}

func TestReports(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"logs/run_evaluation/r/m/a/report.json": `{"a": {"resolved": true, "infra_failure": false}}`,
		"logs/run_evaluation/r/m/a/patch.diff":  "first\r\n",
		"logs/run_evaluation/r/m/b/report.json": `{"b": {"resolved": false, "infra_failure": true, "infra_failure_reason": "out_of_memory"}}`,
		"org__m-4.5.r.1.json": "\ufeff" + `{"resolved_ids": ["a"], "unresolved_ids": ["b"], "error_ids": ["c", "d"],
			"infra_failure_ids": ["d"], "failure_reasons": {"d": "container_unavailable"}}`,
		"other/settings.json": `{"a": 1}`,
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	reports, err := ReadReports([]string{root})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		task, model, patch string
		resolved, found    bool
		fault              string
	}{
		{"a", "m", "first\n", true, true, ""},
		{"a", "m", "second\n", false, true, "an earlier patch"},
		{"b", "m", "x", false, true, "out_of_memory"},
		{"c", "m", "x", false, false, ""},
		{"a", "org/m-4.5", "x", true, true, ""},
		{"b", "org/m-4.5", "x", false, true, ""},
		{"c", "org/m-4.5", "x", false, true, ""},
		{"d", "org/m-4.5", "x", false, true, "container_unavailable"},
	} {
		verdict, found, err := reports.Verdict(c.task, c.model, c.patch)
		if verdict.Resolved != c.resolved || found != c.found || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%+v: got %+v, %v, %v", c, verdict, found, err)
		}
	}
	if _, err := ReadReports([]string{filepath.Join(root, "other")}); err == nil {
		t.Error("a folder without reports was accepted")
	}
}
