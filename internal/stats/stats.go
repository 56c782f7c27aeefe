// Package stats has the intervals and tests that reports use. Every interval is two-sided, at 95%.
package stats

import "math"

// z is the 97.5th percentile of the normal distribution.
const z = 1.959963984540054

// An Estimate is a measured value with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Wilson estimates a rate from hits out of n trials. With no trials the interval is 0 to 1.
func Wilson(hits, n int) Estimate {
	if n == 0 {
		return Estimate{High: 1}
	}
	trials := float64(n)
	rate := float64(hits) / trials
	centre := (float64(hits) + z*z/2) / (trials + z*z)
	margin := z * math.Sqrt(trials*rate*(1-rate)+z*z/4) / (trials + z*z)
	// Rounding must not push an end of the interval past the rate, or out of range.
	return Estimate{Value: rate, Low: min(max(centre-margin, 0), rate), High: max(min(centre+margin, 1), rate)}
}

// Mean estimates a mean, with Student's interval. Fewer than two values give an interval of no width.
func Mean(values []float64) Estimate {
	n := float64(len(values))
	var mean, squares float64
	for _, value := range values {
		mean += value / n
	}
	if len(values) < 2 {
		return Estimate{mean, mean, mean}
	}
	for _, value := range values {
		squares += (value - mean) * (value - mean)
	}
	margin := studentCritical(len(values)-1) * math.Sqrt(squares/(n-1)/n)
	return Estimate{Value: mean, Low: mean - margin, High: mean + margin}
}

// studentCritical finds the t that encloses 95% of Student's distribution, by bisecting its angle.
func studentCritical(freedom int) float64 {
	low, high := 0.0, math.Pi/2
	for range 60 {
		if angle := (low + high) / 2; studentEnclosed(angle, freedom) < 0.95 {
			low = angle
		} else {
			high = angle
		}
	}
	return math.Sqrt(float64(freedom)) * math.Tan(low)
}

// studentEnclosed is P(|T| < √freedom · tan angle), a finite series when freedom is whole.
func studentEnclosed(angle float64, freedom int) float64 {
	sin, cos := math.Sincos(angle)
	odd := freedom % 2
	sum, term := 0.0, math.Pow(cos, float64(odd))
	for power := odd; power <= freedom-2; power += 2 {
		sum += term
		term *= cos * cos * float64(power+1) / float64(power+2)
	}
	if odd == 1 {
		return 2 / math.Pi * (angle + sin*sum)
	}
	return sin * sum
}

// Pairs counts trials that two methods both ran, by which of them succeeded.
type Pairs struct {
	Both       int `json:"both"`
	OnlyFirst  int `json:"only_first"`
	OnlySecond int `json:"only_second"`
	Neither    int `json:"neither"`
}

// Add counts one trial.
func (p *Pairs) Add(first, second bool) {
	switch {
	case first && second:
		p.Both++
	case first:
		p.OnlyFirst++
	case second:
		p.OnlySecond++
	default:
		p.Neither++
	}
}

// Total is the number of trials.
func (p Pairs) Total() int { return p.Both + p.OnlyFirst + p.OnlySecond + p.Neither }

// McNemar is the exact two-sided p-value for the two methods being equally good.
func (p Pairs) McNemar() float64 {
	n := p.OnlyFirst + p.OnlySecond
	var tail float64
	for k := 0; k <= min(p.OnlyFirst, p.OnlySecond); k++ {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(2*tail, 1)
}

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}

// Difference estimates the first method's rate less the second's. The interval is Newcombe's, built
// from the two Wilson intervals, which keeps its width on the small tables where Student's collapses.
func (p Pairs) Difference() Estimate {
	first, second := Wilson(p.Both+p.OnlyFirst, p.Total()), Wilson(p.Both+p.OnlySecond, p.Total())
	correlation := p.correlation()
	spread := func(a, b float64) float64 { return math.Sqrt(max(a*a-2*correlation*a*b+b*b, 0)) }
	difference := first.Value - second.Value
	return Estimate{
		Value: difference,
		Low:   difference - spread(first.Value-first.Low, second.High-second.Value),
		High:  difference + spread(first.High-first.Value, second.Value-second.Low),
	}
}

// correlation is the phi coefficient, with Newcombe's correction for continuity when it is positive.
func (p Pairs) correlation() float64 {
	a, b, c, d := float64(p.Both), float64(p.OnlyFirst), float64(p.OnlySecond), float64(p.Neither)
	margins := (a + b) * (c + d) * (a + c) * (b + d)
	if margins == 0 {
		return 0
	}
	cross := a*d - b*c
	if cross > 0 {
		cross = max(cross-float64(p.Total())/2, 0)
	}
	return cross / math.Sqrt(margins)
}
