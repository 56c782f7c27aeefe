package mine

import "testing"

func TestALexiconMatchesWholeWords(t *testing.T) {
	l := newLexicon("race, crash*, off by one,\n don't")
	for text, want := range map[string]bool{
		"Race": true, "a data-race.": true, "Crashed twice": true, "an off-by-one": true, "Don't wait": true, "修复race": true,
		"": false, "trace": false, "races": false, "race_id": false, "off by": false, "off by ones": false,
	} {
		if got := l.occursIn(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
