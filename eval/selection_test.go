package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lingxi/internal/swedata"
)

func numbered(n int) (tasks []swedata.Task) {
	for i := range n {
		tasks = append(tasks, swedata.Task{
			ID: fmt.Sprintf("t%03d", i), Repo: []string{"o/even", "o/odd"}[i%2],
			CreatedAt: swedata.Date{Time: time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC)},
		})
	}
	return tasks
}

func chosen(t *testing.T, options Options, tasks []swedata.Task) (ids []string) {
	t.Helper()
	tasks, err := options.choose(tasks)
	must(t, err)
	for _, task := range tasks {
		ids = append(ids, task.ID)
	}
	return ids
}

func TestSamplesAreRepeatableAndNested(t *testing.T) {
	tasks := numbered(500)
	full := chosen(t, Options{Sample: 218, Seed: 7}, tasks)
	slices.Reverse(tasks)
	if again := chosen(t, Options{Sample: 218, Seed: 7}, tasks); len(full) != 218 || !slices.Equal(full, again) {
		t.Error("the sample depends on the order of the file")
	}
	if slices.Equal(full, chosen(t, Options{Sample: 218, Seed: 8}, tasks)) {
		t.Error("the sample does not depend on the seed")
	}
	for _, id := range chosen(t, Options{Sample: 20, Seed: 7}, tasks) {
		if !slices.Contains(full, id) {
			t.Errorf("%s is in the pilot and not in the full sample", id)
		}
	}
}

func TestFilters(t *testing.T) {
	options := Options{Only: []string{"t005", "t001", "t002", "t003"}, Repos: []string{"O__odd"}, Since: time.Date(2020, 1, 4, 0, 0, 0, 0, time.UTC)}
	if got := chosen(t, options, numbered(9)); !slices.Equal(got, []string{"t003", "t005"}) {
		t.Errorf("got %q", got)
	}
	for _, options := range []Options{{Only: []string{"t001", "typo"}}, {Repos: []string{"o/none"}}, {Sample: 10}, {Since: time.Now()}} {
		if _, err := options.choose(numbered(9)); !errors.Is(err, ErrOptions) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func TestArmNames(t *testing.T) {
	arms, err := parseArms([]string{"Knowledge-3", "paper, gold", "without-fix-pattern"}, nil)
	must(t, err)
	var names []string
	for _, a := range arms {
		names = append(names, a.name)
	}
	if got := strings.Join(names, " "); got != "knowledge-3 none-1 none-3 raw-3 knowledge-1 gold without-fix_pattern" {
		t.Errorf("got %s", got)
	}
	for _, name := range []string{"", "none", "none-2", "best-of-1", "best-of-99", "without", "without-luck", "../gold"} {
		if _, err := parseArms([]string{name}, nil); !errors.Is(err, ErrOptions) {
			t.Errorf("%q gave %v", name, err)
		}
	}
}

func TestFoundAtNeedsEveryFaultyFile(t *testing.T) {
	ranked := []string{"a", "b", "c"}
	if got := []int{foundAt(ranked, []string{"c", "a"}), foundAt(ranked, []string{"a", "z"}), foundAt(ranked, nil)}; !slices.Equal(got, []int{3, 0, 0}) {
		t.Errorf("got %v", got)
	}
}
