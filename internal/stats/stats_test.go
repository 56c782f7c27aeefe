package stats

import (
	"math"
	"testing"
)

// The expected values are SciPy 1.17.1's. Each test names the call that gave them.

func near(a, b float64) bool { return math.Abs(a-b) < 1e-10 }

// binomtest(hits, n).proportion_ci(method="wilson")
func TestWilson(t *testing.T) {
	for _, c := range []struct {
		hits, n   int
		low, high float64
	}{
		{163, 218, 0.686102513320, 0.800731645516},
		{0, 40, 0, 0.087621601197},
		{40, 40, 0.912378398803, 1},
		{1, 3, 0.061491944720, 0.792340399198},
		{373, 500, 0.706069079408, 0.782179745085},
	} {
		got := Wilson(c.hits, c.n)
		if !near(got.Value, float64(c.hits)/float64(c.n)) || !near(got.Low, c.low) || !near(got.High, c.high) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

// ttest_1samp(values, 0).confidence_interval()
func TestMean(t *testing.T) {
	for _, c := range []struct {
		values    []float64
		low, high float64
	}{
		{[]float64{1, 2}, -4.853102368087, 7.853102368087},
		{[]float64{1, 2, 4}, -1.461249700263, 6.127916366930},
		{[]float64{0.5, 1, 0, 0.25, 1, 0.125}, 0.021602899347, 0.936730433986},
		{[]float64{3, 1, 4, 1, 5, 9, 2, 6, 5}, 2.002941837681, 5.997058162319},
	} {
		got := Mean(c.values)
		if !near(got.Value, (c.low+c.high)/2) || !near(got.Low, c.low) || !near(got.High, c.high) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

// binomtest(first, first + second).pvalue
func TestMcNemar(t *testing.T) {
	for _, c := range []struct {
		first, second int
		p             float64
	}{
		{21, 5, 0.002493917942}, {0, 6, 0.03125}, {3, 3, 1}, {1, 0, 1}, {700, 620, 0.029636429325},
	} {
		if got := (Pairs{Both: 9, OnlyFirst: c.first, OnlySecond: c.second}).McNemar(); !near(got, c.p) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// SciPy has no paired interval: these are Newcombe's formula applied to its Wilson intervals.
func TestDifference(t *testing.T) {
	for _, c := range []struct {
		pairs     Pairs
		low, high float64
	}{
		{Pairs{142, 21, 5, 50}, 0.027646017834, 0.119399868760},
		{Pairs{36, 12, 2, 0}, 0.056929584003, 0.340427602975},
		{Pairs{20, 12, 2, 16}, 0.056156424842, 0.329206995400},
		{Pairs{0, 0, 0, 5}, -0.434482464783, 0.434482464783},
		{Pairs{1, 4, 3, 1}, -0.397557332153, 0.561257420124},
	} {
		want := float64(c.pairs.OnlyFirst-c.pairs.OnlySecond) / float64(c.pairs.Total())
		if got := c.pairs.Difference(); !near(got.Value, want) || !near(got.Low, c.low) || !near(got.High, c.high) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestNoTrialsGiveNumbers(t *testing.T) {
	var none Pairs
	if Wilson(0, 0) != (Estimate{High: 1}) || Mean(nil) != (Estimate{}) || Mean([]float64{3}) != (Estimate{3, 3, 3}) ||
		none.McNemar() != 1 || none.Difference() != (Estimate{Low: -1, High: 1}) {
		t.Error("an empty table must give the widest answer, never NaN")
	}
}

func TestPairsAdd(t *testing.T) {
	var pairs Pairs
	for i, trial := range [][2]bool{{true, true}, {true, false}, {false, true}, {false, false}} {
		for range i + 1 {
			pairs.Add(trial[0], trial[1])
		}
	}
	if pairs != (Pairs{1, 2, 3, 4}) {
		t.Errorf("got %+v", pairs)
	}
}
