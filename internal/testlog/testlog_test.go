package testlog

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseNamesTestsAsTheBenchmarkDoes(t *testing.T) {
	for _, c := range []struct {
		format, log string
		want        Results
	}{
		{"flask", "PASSED a.py::x[a b]\nFAILED a.py::y - boom\nSKIPPED [2] a.py:3", Results{"a.py::x[a": Passed, "a.py::y": Failed}},
		{"requests", "PASSED a.py::x[/tmp/q/f]", Results{"a.py::x[/f]": Passed}},
		{"sphinx", "\x1b[32mPASSED\x1b[0m a.py::x[a b]\na.py::y FAILED", Results{"a.py::x[a b]": Passed, "a.py::y": Failed}},
		{"django", "test_a (m.C)\nDoc. ... ok\ntest_b (m.C) ... noise\nok\ntest_c (m.C) ... skipped 'x'", Results{"Doc.": Passed, "test_b (m.C)": Passed, "test_c (m.C)": Skipped}},
		{"sympy", "test_a ok\ntest_b F", Results{"test_a": Passed, "test_b": Failed}},
		{"gotest", "    --- PASS: TestA/b (0.00s)", Results{"TestA/b": Passed}},
		{"cargo", "test a::b ... FAILED", Results{"a::b": Failed}},
		{"jest", "  ✓ adds (3 ms)", Results{"adds": Passed}},
		{"vitest", " × a > b 3ms", Results{"a > b": Failed}},
		{"tap", "not ok 2 b", Results{"b": Failed}},
		{"maven", "+ mvnd test -Dtest=A#x\n+ mvnd test -Dtest=A#y\n[INFO] BUILD SUCCESS\n[INFO] BUILD FAILURE", Results{"A#x": Passed, "A#y": Failed}},
		{"gradle_custom", "C > x PASSED\nC > y\nnoise\nFAILED", Results{"C > x": Passed, "C > y": Failed}},
		{"ant", "  [junit] [PASS] x", Results{"x": Passed}},
	} {
		got, err := Parse("parse_log_"+c.format, c.log)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", c.format, err, diff)
		}
	}
	if _, err := Parse("parse_log_cobol", ""); err == nil {
		t.Error("an unknown format was accepted")
	}
}
