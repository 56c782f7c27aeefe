package setup_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lingxi/internal/setup"
)

var server = setup.Server{Program: `/opt/my "tools"/lingxi`, Args: []string{"mcp"}, Home: "/data"}

// homeWith makes a home that holds one file, and returns that file's path.
func homeWith(t *testing.T, name, content string) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, variable := range []string{"XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"} {
		t.Setenv(variable, "")
	}
	path := filepath.Join(home, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o640))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func apply(t *testing.T, agent string) (changed int) {
	t.Helper()
	files, err := setup.Plan(agent, server, false)
	check(t, err)
	for _, file := range files {
		if check(t, file.Write()); file.Changed {
			changed++
		}
	}
	return changed
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func TestOtherSettingsStayAndARerunChangesNothing(t *testing.T) {
	for _, c := range []struct{ agent, file, before, after string }{
		{"claude", ".claude.json", `{
  "z": 12345678901234567890,
  "mcpServers": {
    "lingxi": {"type": "stdio", "command": "old", "args": ["mcp"], "env": {"MINE": "1", "LINGXI_HOME": "/old"}}
  }
}`, `{
  "z": 12345678901234567890,
  "mcpServers": {
    "lingxi": {"type": "stdio", "command": "/opt/my \"tools\"/lingxi", "args": ["mcp"], "env": {"MINE": "1", "LINGXI_HOME": "/data"}}
  }
}`},
		{"opencode", ".config/opencode/opencode.jsonc", `{
	"theme": "dark", // easier at night
}
`, `{
	"theme": "dark", // easier at night
	"mcp": {
		"lingxi": {
			"type": "local",
			"command": ["/opt/my \"tools\"/lingxi","mcp"],
			"environment": {
				"LINGXI_HOME": "/data"
			}
		}
	}
}
`},
		{"codex", ".codex/config.toml", `model = "m" # mine

[mcp_servers.lingxi]
command = "old"
tool_timeout_sec = 90

# The docs server
[mcp_servers.docs]
command = "docs"
`, `model = "m" # mine

# The docs server
[mcp_servers.docs]
command = "docs"

[mcp_servers.lingxi]
args = ["mcp"]
command = "/opt/my \"tools\"/lingxi"
tool_timeout_sec = 90
[mcp_servers.lingxi.env]
LINGXI_HOME = "/data"
`},
	} {
		for _, saved := range []func(string) string{strings.Clone, func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }} {
			path := homeWith(t, c.file, saved(c.before))
			first, second := apply(t, c.agent), apply(t, c.agent)
			if got := contentOf(t, path); got != saved(c.after) || first != 2 || second != 0 {
				t.Errorf("%s: %d files changed, then %d:\n%s", c.agent, first, second, got)
			}
		}
	}
}

func TestAFileThatCannotBeMergedIsLeftAlone(t *testing.T) {
	for _, c := range [][3]string{
		{"cursor", ".cursor/mcp.json", `{"mcpServers": `},
		{"cursor", ".cursor/mcp.json", `{"mcpServers": []}`},
		{"codex", ".codex/config.toml", `model = `},
		{"codex", ".codex/config.toml", "notes = '''\n[mcp_servers.lingxi]\nkeep me\n'''\n"},
	} {
		homeWith(t, c[1], c[2])
		if _, err := setup.Plan(c[0], server, false); err == nil || !strings.Contains(err.Error(), "--print") {
			t.Errorf("%s: %v", c[2], err)
		}
	}
}

func TestALinkItsPermissionsAndAnEditedSkillSurvive(t *testing.T) {
	target := homeWith(t, ".cursor/dotfiles.json", `{"mcpServers":{"docs":{"url":"x"}}}`)
	folder := filepath.Dir(target)
	check(t, os.Symlink(target, filepath.Join(folder, "mcp.json")))
	apply(t, "cursor")
	skill := filepath.Join(folder, "skills", "lingxi", "SKILL.md")
	check(t, os.WriteFile(skill, []byte("My own words."), 0o600))
	apply(t, "cursor")
	info, err := os.Stat(target)
	check(t, err)
	got := contentOf(t, target)
	if !json.Valid([]byte(got)) || !strings.Contains(got, "${workspaceFolder}") || !strings.Contains(got, `"docs":{"url":"x"}`) ||
		info.Mode().Perm() != 0o640 || contentOf(t, skill) != "My own words." {
		t.Errorf("%v %s", info.Mode(), got)
	}
}
