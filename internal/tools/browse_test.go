package tools

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
)

// browse calls a read-only tool and returns what the model would see.
func browse(t *testing.T, tree fs.FS, name, arguments string) string {
	t.Helper()
	for _, tool := range ReadOnly(tree) {
		if tool.Name == name {
			output, err := tool.Call(t.Context(), arguments)
			if err != nil {
				output += "error: " + err.Error()
			}
			return output
		}
	}
	t.Fatalf("no tool %s", name)
	return ""
}

func TestBrowsing(t *testing.T) {
	long := "class Big:\n    def first(self):\n" + strings.Repeat("        pass\n", 400) + "    def last(self):\n        return Cookie()\n"
	tree := fstest.MapFS{
		"a_test.py":   {Data: []byte("Cookie()\n")},
		"pkg/jar.py":  {Data: []byte("class Cookie:\r\n    pass\r\n")},
		"pkg/long.py": {Data: []byte(long)},
		"logo.png":    {Data: []byte("Cookie\x00")},
		".git/config": {Data: []byte("Cookie")},
	}
	for _, c := range []struct{ tool, arguments, want string }{
		{"list", ``, "a_test.py\nlogo.png\npkg/  (jar.py, long.py)\n"},
		{"list", `{"path":"pkg/jar.py"}`, "error: pkg/jar.py is a file; use view"},
		{"view", `{"path":"./pkg/jar.py"}`, "1\tclass Cookie:\n2\t    pass\n"},
		{"view", `{"path":"pkg/long.py"}`, "Outline of a file of 404 lines. View a symbol, or give start and end.\n1-404\tBig\n2-402\t  Big.first\n403-404\t  Big.last\n"},
		{"view", `{"path":"pkg/long.py","symbol":"Big.last"}`, "403\t    def last(self):\n404\t        return Cookie()\n[lines 403 to 404 of 404]\n"},
		{"view", `{"path":"pkg/long.py","start":404,"end":900}`, "404\t        return Cookie()\n[lines 404 to 404 of 404]\n"},
		{"view", `{"path":"pkg/long.py","start":500}`, "error: there are no lines 500 to 619; the file has 404"},
		{"view", `{"path":"pkg/gone.py"}`, "error: pkg/gone.py: file does not exist; list pkg to see what is there"},
		{"view", `{"path":"logo.png"}`, "error: logo.png is a binary file"},
		{"search", `{"text":"cookie"}`, "pkg/jar.py\n  1: class Cookie:\npkg/long.py\n  404: return Cookie()  [in Big.last]\na_test.py\n  1: Cookie()\n"},
		{"search", `{"text":"^class C.*:$","regex":true,"path":"pkg"}`, "pkg/jar.py\n  1: class Cookie:\n"},
		{"search", `{"text":"jar"}`, "file named so: pkg/jar.py\nNo line matches. Try a shorter text, such as one identifier.\n"},
	} {
		if got := browse(t, tree, c.tool, c.arguments); got != c.want {
			t.Errorf("%s %s:\n got %q\nwant %q", c.tool, c.arguments, got, c.want)
		}
	}
}

func TestBrowsingOutputIsBounded(t *testing.T) {
	tree := fstest.MapFS{"wide.py": {Data: []byte(strings.Repeat("def f(): "+strings.Repeat("x", 900)+"\n", 2000))}}
	for i := range 1000 {
		tree[fmt.Sprintf("%0200d.py", i)] = &fstest.MapFile{Data: []byte("x\n")}
	}
	for _, c := range []struct{ tool, arguments, note string }{
		{"list", `{}`, "more; use search"},
		{"view", `{"path":"wide.py"}`, "more; use search"},
		{"view", `{"path":"wide.py","start":1,"end":-1}`, "of 2000]"},
		{"search", `{"text":"x"}`, "of 3000 lines in 1,001 files"},
	} {
		if got := browse(t, tree, c.tool, c.arguments); len(got) > maxOutputBytes+200 || !strings.Contains(got, c.note) {
			t.Errorf("%s %s: %d bytes, ending %q", c.tool, c.arguments, len(got), got[max(len(got)-100, 0):])
		}
	}
}

func TestBrowsingStaysInsideTheTree(t *testing.T) {
	outside := t.TempDir()
	root := filepath.Join(outside, "repo")
	for _, err := range []error{
		os.MkdirAll(filepath.Join(root, ".git"), 0o755),
		os.WriteFile(filepath.Join(root, ".git", "planted"), []byte("hunter2"), 0o644),
		os.WriteFile(filepath.Join(outside, "planted"), []byte("hunter2"), 0o644),
		os.Symlink("../planted", filepath.Join(root, "file")),
		os.Symlink(outside, filepath.Join(root, "dir")),
		syscall.Mkfifo(filepath.Join(root, "pipe"), 0o644),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	tree := os.DirFS(root) // which follows links by itself
	for _, name := range []string{"..", "../planted", "a/../../planted", outside, "file", "dir", "dir/planted", ".git/planted", ".GIT"} {
		for tool, extra := range map[string]string{"list": "", "view": "", "search": `,"text":"hunter"`} {
			if got := browse(t, tree, tool, fmt.Sprintf(`{"path":%q%s}`, name, extra)); !strings.HasPrefix(got, "error: ") {
				t.Errorf("%s %s: %q", tool, name, got)
			}
		}
	}
	if got := browse(t, tree, "search", `{"text":"hunter"}`) + browse(t, tree, "list", `{}`) + browse(t, tree, "view", `{"path":"pipe"}`); strings.Contains(got, "planted") || strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}
