package redact

import (
	"os"
	"strings"
	"testing"
)

// The made-up secrets are joined at run time, so that no scanner flags this file.
const random = "q7Zk3Vx9Lm2Rt8Wb" + "5Nc4Hy6Jd1Fg0PsA" + "e3Uo"

func TestSecretsAreReplacedAndTheirSurroundingsKept(t *testing.T) {
	for name, c := range map[string]struct{ before, secret, after string }{
		"GitHub token":       {"+token = '", "ghp_" + random, "'\n"},
		"AWS key":            {"id: ", "AKIA" + "Q7ZK3VX2LM2RT6WB", "\n"},
		"assignment":         {`DB_PASSWORD = "`, random, `"`},
		"value on next line": {"api_key:\n  ", random, "\n"},
		"CRLF":               {"secret=", random, "\r\nnext\r\n"},
		"URL password":       {"postgres://app:", random[:14], "@db.internal/app"},
		"after wide letters": {strings.Repeat("İ密", 200) + " secret = ", random, " "},
		"long value":         {"token = ", strings.Repeat(random, 4), "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := Secrets(c.before+c.secret+c.after), c.before+Mark+c.after; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestPrivateKeyKeepsTheShapeOfItsDiff(t *testing.T) {
	key := "+-----BEGIN RSA " + "PRIVATE KEY-----\n+" + random + "\n+" + random + "\n+-----END RSA PRIVATE KEY-----\n context\n"
	if got, want := Secrets(key), strings.Repeat("+"+Mark+"\n", 4)+" context\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOrdinaryCodeIsUntouched(t *testing.T) {
	for _, code := range []string{
		`password = request.form["password"]`,
		`key = self._make_cache_key(request)`,
		`SECRET_KEY = "${SECRET_KEY}"`,
		`primary_key = "a81Bc92Kd03Le7"`,
		`commit 3f786850e387550fdab836ed7e6dc881de23001b`,
		`https://user:password@example.com`,
	} {
		if got := Secrets(code); got != code {
			t.Errorf("%q became %q", code, got)
		}
	}
}

// Rules are compiled lazily, so an upgrade of gitleaks could otherwise panic in a user's run.
func TestEveryRuleCompilesAndHasKeywords(t *testing.T) {
	rules := loadRules().Rules
	if len(rules) < 200 {
		t.Fatalf("only %d rules were loaded", len(rules))
	}
	for _, rule := range rules {
		rule.Regex.compiled()
		if len(rule.Keywords) == 0 || strings.Join(rule.Keywords, "") != strings.ToLower(strings.Join(rule.Keywords, "")) {
			t.Errorf("rule %s has keywords %q", rule.Regex.source, rule.Keywords)
		}
		for _, list := range rule.Allowlists {
			for _, p := range list.Regexes {
				p.compiled()
			}
		}
	}
}

func FuzzSecretsKeepsLines(f *testing.F) {
	f.Add("token = " + random + "\nkey")
	f.Add("\xff api_key:\n" + random)
	f.Fuzz(func(t *testing.T, text string) {
		if got := Secrets(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func BenchmarkSecrets(b *testing.B) {
	source, err := os.ReadFile("rules.go")
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		Secrets(string(source))
	}
}
