package term

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressIsSparseOffATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := New(&out).Progress("Distilling")
		for done := range 25 {
			progress.Update(done, 1200, "9k\ntokens\x1b")
			time.Sleep(time.Second)
		}
		progress.Close()
		time.Sleep(time.Minute)
		progress.Update(26, 1200, "")
		want := "Distilling: 10/1,200, 9k tokens\uFFFD, 20m left\nDistilling: 20/1,200, 9k tokens\uFFFD, 20m left\n"
		if out.String() != want {
			t.Errorf("got %q", out.String())
		}
	})
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{0: "1s", 80 * time.Second: "80s", 3590 * time.Second: "1h00m", 185 * time.Minute: "3h05m"} {
		if got := Duration(d); got != want {
			t.Errorf("%s: got %s, want %s", d, got, want)
		}
	}
}
