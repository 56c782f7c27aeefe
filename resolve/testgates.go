package resolve

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"lingxi/internal/code"
	"lingxi/internal/sandbox"
	"lingxi/internal/testlog"
	"lingxi/internal/text"
	"lingxi/knowledge"
)

func (q *inquiry) checkReproduction(ctx context.Context) (Gate, error) {
	reproduction := q.Plan.Reproduction
	if reproduction == nil {
		return verdict(GateSkipped, "%s", q.Plan.NotReproduced), nil
	}
	after, err := q.try(ctx, q.fix, reproduction.Command)
	if err != nil || !after.OK() {
		return after.fails("the reproduction still fails"), err
	}
	if lapsed := lapsed(q.Failing, after); lapsed != "" {
		return after.fails("the reproduction exits 0, but %s", lapsed), nil
	}
	q.proof.Reproduce = reproduction.Command
	q.proof.FailToPass = append(q.proof.FailToPass, q.Failing...)
	q.proof.FailToPass = slices.DeleteFunc(q.proof.FailToPass, func(name string) bool { return after.tests[name] != testlog.Passed })
	if len(q.proof.FailToPass) == 0 { // before the fix, the tests did not even load
		q.proof.FailToPass = append(q.proof.FailToPass, after.passed()...)
	}
	return q.checkAmendments(ctx, reproduction)
}

// lapsed says how a run that exited 0 got round the tests that had failed, or returns "".
func lapsed(failing []string, after trial) string {
	for _, name := range failing {
		if status, ran := after.tests[name]; ran && status != testlog.Passed {
			return name + " is " + strings.ToLower(string(status))
		}
	}
	if len(after.tests) > 0 && len(after.passed()) == 0 {
		return "no test passed"
	}
	return ""
}

// checkAmendments makes sure that it is the fix, not a change to the tests, that ended the failure.
func (q *inquiry) checkAmendments(ctx context.Context, reproduction *Reproduction) (Gate, error) {
	bench := q.bench
	planned, err := bench.Patched(ctx, bench.Base(), q.Patch)
	if err != nil {
		return Gate{}, err
	}
	fixed, err := bench.Patched(ctx, bench.Base(), q.fix)
	if err != nil {
		return Gate{}, err
	}
	changes, err := bench.Changes(ctx, planned, fixed)
	var amended []string
	for _, change := range changes {
		if q.isTest(change.Path) {
			amended = append(amended, change.Path)
		}
	}
	if err != nil || len(amended) == 0 {
		return verdict(GatePassed, "fails before and passes after"), err
	}
	before, err := q.tryMixed(ctx, planned, fixed, amended, reproduction.Command)
	if fault := reproduction.notShownBy(before); err != nil || fault != "" {
		return before.fails("as the fixer changed it, the reproduction %s", fault), err
	}
	original, err := q.tryMixed(ctx, fixed, planned, amended, reproduction.Command)
	switch {
	case err != nil || original.OK():
		return verdict(GatePassed, "fails before and passes after"), err
	case slices.ContainsFunc(amended, q.explains):
		return verdict(GatePassed, "fails before and passes after, once the fixer had corrected what it asserts: review %s", few(amended)), nil
	}
	return original.fails("the planner's reproduction still fails, and the fixer changed it without a reason under departures"), nil
}

func (s *shop) tryMixed(ctx context.Context, onto, from sandbox.Checkpoint, paths []string, script string) (trial, error) {
	mixed, err := s.bench.Compose(ctx, onto, from, paths)
	if err != nil {
		return trial{}, err
	}
	patch, err := s.bench.Diff(ctx, s.bench.Base(), mixed)
	if err != nil {
		return trial{}, err
	}
	return s.try(ctx, patch, script)
}

func (q *inquiry) checkRegression(ctx context.Context) (Gate, error) {
	if gate, err := q.checkTestsKept(ctx); err != nil || gate.Verdict == GateFailed {
		return gate, err
	}
	// A model's choice of tests adds to what lingxi finds, and never replaces it.
	commands := []string{q.userTest}
	if q.userTest == "" {
		commands = slices.Compact([]string{q.commands.test, q.Plan.Tests})
	}
	skipped := verdict(GateSkipped, "no test command is known: give one with --test")
	for _, command := range slices.DeleteFunc(commands, func(c string) bool { return strings.TrimSpace(c) == "" }) {
		switch gate, err := q.compare(ctx, command); {
		case err != nil || gate.Verdict == GateFailed:
			return gate, err
		case gate.Verdict == GateSkipped:
			skipped = gate
		default:
			q.proof.Regress = append(q.proof.Regress, command)
		}
	}
	slices.Sort(q.proof.PassToPass)
	q.proof.PassToPass = slices.Compact(q.proof.PassToPass)
	ran := "`" + strings.Join(q.proof.Regress, "` and `") + "`"
	switch {
	case len(q.proof.Regress) == 0:
		return skipped, nil
	case len(q.proof.PassToPass) == 0:
		return verdict(GatePassed, "%s succeeds", ran), nil
	}
	return verdict(GatePassed, "%s under %s", text.Count(len(q.proof.PassToPass), "test still passes", "tests still pass"), ran), nil
}

// compare runs a test command without the patch and with it.
func (q *inquiry) compare(ctx context.Context, command string) (Gate, error) {
	before, err := q.baseline(ctx, command)
	if err != nil || before.Killed() {
		return verdict(GateSkipped, "without the patch, `%s` was %s", command, before.Ending()), err
	}
	after, err := q.try(ctx, q.fix, command)
	if err != nil {
		return Gate{}, err
	}
	held := before.passed()
	// A bare exit status counts unless a model chose the command, which might test nothing.
	if trusted := command == q.userTest || command == q.commands.test; len(held) == 0 && (!trusted || !before.OK() && !after.OK()) {
		return verdict(GateSkipped, "without the patch, no test passes under `%s`: %s", command, lastLine(before.Output)), nil
	}
	lost := regressions(before, after)
	if len(lost) > 0 {
		if lost, err = q.confirm(ctx, command, lost); err != nil || len(lost) > 0 {
			return after.fails("%s", few(lost)), err
		}
	}
	q.proof.PassToPass = append(q.proof.PassToPass, slices.DeleteFunc(held, func(name string) bool { return after.tests[name] != testlog.Passed })...)
	return Gate{Verdict: GatePassed}, nil
}

// confirm runs both sides again, and keeps the regressions that recur: the others are flaky tests.
func (q *inquiry) confirm(ctx context.Context, command string, lost []string) ([]string, error) {
	before, err := q.baseline(ctx, command+"\n") // a second sample, kept under another key
	if err != nil {
		return nil, err
	}
	after, err := q.try(ctx, q.fix, command)
	again := regressions(before, after)
	return slices.DeleteFunc(lost, func(regression string) bool { return !slices.Contains(again, regression) }), err
}

// regressions describes what has got worse.
func regressions(before, after trial) []string {
	var lost, missing []string
	for _, name := range before.passed() {
		switch status, ran := after.tests[name]; {
		case !ran:
			missing = append(missing, name+" no longer runs")
		case status.Broken():
			lost = append(lost, name+" now fails")
		case status != testlog.Passed:
			lost = append(lost, name+" is now skipped")
		}
	}
	for _, name := range after.broken() {
		if _, known := before.tests[name]; !known {
			lost = append(lost, name+" is new and fails")
		}
	}
	if lost = append(lost, missing...); after.Killed() || len(lost) == 0 && before.OK() && !after.OK() {
		return append([]string{"the test command now fails"}, lost...)
	}
	return lost
}

var (
	testName  = regexp.MustCompile(`^(?i:test)`)
	bluntSkip = regexp.MustCompile(`^\+\s*(@(unittest\.|pytest\.mark\.)?(skip|SKIP|XFAIL|xfail|expectedFailure)\b|#\[ignore|@Disabled\b|@Ignore\b|(it|test|describe)\.(skip|only)\(|x(it|describe)\()`)
)

// checkTestsKept reads the patch for tests that were removed or switched off, which a test
// command of narrow reach would not notice.
func (q *inquiry) checkTestsKept(ctx context.Context) (Gate, error) {
	for _, change := range q.changes {
		if !q.isTest(change.Path) || change.Status == knowledge.StatusAdded {
			continue
		}
		if change.Status == knowledge.StatusDeleted {
			return verdict(GateFailed, "%s is deleted", change.Path), nil
		}
		desk := q.desk
		was, err := desk.Read(ctx, desk.Base(), change.Path)
		if err != nil {
			return Gate{}, err
		}
		now, err := desk.Read(ctx, q.state, change.Path)
		if err != nil {
			return Gate{}, err
		}
		kept := code.Outline(change.Path, now)
		for _, old := range code.Outline(change.Path, was) {
			if testName.MatchString(old.Name) && !slices.ContainsFunc(kept, func(d code.Definition) bool { return d.Name == old.Name }) {
				return verdict(GateFailed, "%s is deleted from %s", old.Qualified(), change.Path), nil
			}
		}
	}
	lines := changedLines(q.proof.TestPatch)
	for _, line := range lines {
		if bluntSkip.MatchString(line) && !slices.Contains(lines, "-"+line[1:]) {
			return verdict(GateFailed, "a test is skipped by %s", strings.TrimSpace(line[1:])), nil
		}
	}
	return Gate{}, nil
}

func lastLine(log string) string {
	log = strings.TrimSpace(log)
	return text.Clip(log[strings.LastIndexByte(log, '\n')+1:], 200)
}
