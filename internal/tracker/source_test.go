package tracker

import (
	"strings"
	"testing"
)

// Nothing is contacted here: the test looks at where requests would go, and with which token.
func TestSourcesFindTheirEndpointAndToken(t *testing.T) {
	for _, c := range []struct{ spec, remote, env, want string }{
		{"github", "git@github.com:acme/shop.git", "", "https://api.github.com/graphql acme/shop dotcom"},
		{"GitHub", "https://me:pw@www.github.com/acme/shop/", "", "https://api.github.com/graphql acme/shop dotcom"},
		{"github:acme/other", "https://ghe.test/acme/shop", "", "https://api.github.com/graphql acme/other dotcom"},
		{"https://github.com/acme/shop/issues", "", "", "https://api.github.com/graphql acme/shop dotcom"},
		{"github", "ssh://git@ghe.test:2222/acme/shop.git", "", "https://ghe.test/api/graphql acme/shop "},
		{"github", "git@ghe.test:acme/shop", "GH_HOST=ghe.test", "https://ghe.test/api/graphql acme/shop enterprise"},
		{"github:https://ghe.test/acme/shop", "", "", "https://ghe.test/api/graphql acme/shop enterprise"},
		{"github:https://ghe.test/acme/shop", "", "GH_HOST=ours.test", "https://ghe.test/api/graphql acme/shop "},
		{"github:acme/shop", "", "GH_HOST=acme.ghe.com", "https://api.acme.ghe.com/graphql acme/shop dotcom"},
		{"github:acme/shop", "", "GITHUB_API_URL=http://proxy.test/", "http://proxy.test/graphql acme/shop dotcom"},
		{"github", "git@github.com:acme/shop", "GITHUB_SERVER_URL=https://ghe.test", "https://api.github.com/graphql acme/shop "},
		{"gitlab", "git@gitlab.com:acme/web/shop.git", "", "https://gitlab.com/api/v4/projects/acme%2Fweb%2Fshop gitlab"},
		{"gitlab:https://lab.test/acme/shop/-/issues", "", "", "https://lab.test/api/v4/projects/acme%2Fshop "},
		{"gitlab", "https://lab.test/git/acme/shop", "GITLAB_HOST=lab.test/git", "https://lab.test/git/api/v4/projects/acme%2Fshop gitlab"},
		{"github", "", "", "no remote that names a project"},
		{"github", "/srv/git/shop", "", "no remote that names a project"},
		{"github:acme/../user", "", "", "names no project"},
		{"github:acme/shop?x=1", "", "", "names no project"},
		{"github", "git@gitlab.com:acme/shop", "", "use --issues gitlab"},
		{"https://me:pw@code.test/acme/shop", "", "", "which tracker code.test runs"},
		{"jira", "", "", "there is no file jira"},
	} {
		env := map[string]string{"GH_TOKEN": "dotcom", "GH_ENTERPRISE_TOKEN": "enterprise", "GITLAB_TOKEN": "gitlab"}
		name, value, _ := strings.Cut(c.env, "=")
		env[name] = value
		source, err := ParseSource(c.spec, c.remote, func(name string) string { return env[name] })
		var got string
		switch source := source.(type) {
		case gitHub:
			got = source.graphQL + " " + source.at.project + " " + source.token
		case gitLab:
			got = source.api + " " + source.token
		}
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s with remote %q and %q:\n got %q, %v\nwant %q", c.spec, c.remote, c.env, got, err, c.want)
		}
	}
}
