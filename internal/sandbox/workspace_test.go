package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lingxi/knowledge"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// workspace is a copy of the first of two commits.
func workspace(t *testing.T) (w *Workspace, source string) {
	t.Helper()
	source = t.TempDir()
	shell(t, source, `git init -q; printf 'a\r\nb\r\n' > dos.txt; echo old > gone.txt; echo 'built' > .gitignore; git add .
		echo '* text=auto' > .gitattributes; git add .gitattributes; git commit -qm base; echo the future > later.txt; git add later.txt; git commit -qm later`)
	w, err := NewWorkspace(t.Context(), source, "HEAD~", t.TempDir())
	must(t, err)
	return w, source
}

func TestWorkspaceHoldsNothingLater(t *testing.T) {
	w, source := workspace(t)
	result, err := open(t, Config{}).Run(t.Context(), w.Command("ls -A; ls ../git "+source+" 2>&-"))
	if want := ".gitattributes\n.gitignore\ndos.txt\ngone.txt\n"; err != nil || result.Output != want {
		t.Errorf("%q, %v", result.Output, err)
	}
	if _, err := NewWorkspace(t.Context(), source, "absent", t.TempDir()); !errors.Is(err, knowledge.ErrNotFound) {
		t.Error(err)
	}
}

func TestPatchIsCleanAndRollbackIsWhole(t *testing.T) {
	w, source := workspace(t)
	shell(t, w.Dir(), `printf 'a\r\nc\r\n' > dos.txt; rm gone.txt; printf 'caf\351\n' > 'n é*.py'; mkdir __pycache__; touch built __pycache__/x.pyc`)
	edited, err := w.Checkpoint(t.Context())
	must(t, err)
	changes, err := w.Changes(t.Context(), w.Base(), edited)
	must(t, err)
	want := []Change{{"dos.txt", "modified", 1, 1, false}, {"gone.txt", "deleted", 0, 1, false}, {"n é*.py", "added", 1, 0, false}}
	if diff := cmp.Diff(want, changes); diff != "" {
		t.Error(diff)
	}
	patch, err := w.Diff(t.Context(), w.Base(), edited)
	must(t, err)
	write(t, source+"/p", strings.ToValidUTF8(patch, "?"))
	shell(t, source, "git apply --cached p")
	if again, err := w.Patched(t.Context(), w.Base(), patch); err != nil || again != edited {
		t.Errorf("the patch gives another state: %v", err)
	}
	if _, err := w.Patched(t.Context(), edited, patch); !errors.Is(err, knowledge.ErrInvalid) {
		t.Errorf("applying twice: %v", err)
	}

	part, err := w.Compose(t.Context(), w.Base(), edited, []string{"dos.txt"})
	must(t, errors.Join(err, w.Restore(t.Context(), part)))
	shell(t, w.Dir(), `[ "$(echo *)" = "dos.txt gone.txt" ]; grep -q c dos.txt; echo unsaved > dos.txt`)
	must(t, w.Restore(t.Context(), w.Base()))
	if content, _ := os.ReadFile(w.Dir() + "/dos.txt"); string(content) != "a\r\nb\r\n" {
		t.Errorf("%q", content)
	}
}

func TestGitFoldersThatCommandsMakeAreDiscarded(t *testing.T) {
	w, _ := workspace(t)
	shell(t, w.Dir(), "git init -q; git init -q sub; cd sub; echo x > file; git add .; git commit -qm x")
	state, err := w.Checkpoint(t.Context())
	must(t, err)
	if content, err := w.Read(t.Context(), state, "sub/file"); err != nil || strings.TrimSpace(content) != "x" {
		t.Errorf("sub was taken for a submodule: %q, %v", content, err)
	}
	shell(t, w.Dir(), "[ ! -e .git ] && [ ! -e sub/.git ]")
}
