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
		{"django", "--version is equivalent to version ... 3.0\nt (m.C) ... Testing against Django installed in '/t'\nApplying x ... OK\nno issues (0 silenced).\nok",
			Results{"--version is equivalent to version": Passed, "t (m.C)": Passed, "Applying x": Passed}},
		{"matplotlib", "PASSED a.py::x[MouseButton.RIGHT]", Results{"a.py::x[3]": Passed}},
		{"seaborn", "a.py::x PASSED [ 5%]\nFAILED a.py::y - boom", Results{"a.py::x": Passed, "a.py::y": Failed}},
		{"karma", "  early\nStarting browser\n  a\n    b\n      ✔ x\n  c\n    ✖ y\nSUMMARY:\n  ✔ 1 done", Results{"a > b > x": Passed, "a > y": Failed}},
		{"redis", "[ok]: x y (3 ms)\n[err]: z in tests/a.tcl", Results{"x y": Passed, "z": Failed}},
		{"ruby_unit", "  test: a b:\t\t.: (0.1)\n  test_c:\tF", Results{"a b": Passed, "test_c": Failed}},
		{"jekyll", "A#test_: x. 0.01 s = .\nfeatures/a.feature:6  Scenario: y ...F", Results{"A#test_: x": Passed, "features/a.feature:6  Scenario: y": Failed}},
		{"rspec_transformed_json", "a - b - passed", Results{"a - b": Passed}},
		{"phpunit", "Cell (App\\Cell)\n ✔ Reads\n ✘ Writes", Results{"Cell > Reads": Passed, "Cell > Writes": Failed}},
		{"immutable_js", "[FAILED] a > b", Results{"a > b": Failed}},
		{"jq", "PASS: tests/a", Results{"tests/a": Passed}},
		{"googletest", "[       OK ] a.b (0 ms)", Results{"a.b": Passed}},
		{"micropython_test", "skip  a.py", Results{"a.py": Skipped}},
		{"doctest", `make <doctest><TestCase name="t"><SubCase name="a"><SubCase name="b"><Expression success="false"/></SubCase></SubCase><SubCase name="c"/></TestCase></doctest>`,
			Results{"t > a": Failed, "t > b": Failed, "t > c": Passed}},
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

func FuzzParse(f *testing.F) {
	f.Add("Starting browser\n    a\n  b\n c\n ✔ d\nPASSED x\n<doctest></SubCase>")
	f.Fuzz(func(t *testing.T, log string) {
		for format := range parsers {
			results, err := Parse(format, log)
			if unnamed := results.Names(""); err != nil || len(unnamed) > 0 {
				t.Errorf("%s: error %v, and no status for %q", format, err, unnamed)
			}
		}
	})
}
