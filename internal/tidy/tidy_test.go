package tidy_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"lingxi/internal/tidy"
)

// With WRITE_TO set, the test binary is a process that stops halfway through writing that file.
// Its child, which shares its output, would go on for an hour.
func TestMain(m *testing.M) {
	path := os.Getenv("WRITE_TO")
	if path == "" {
		os.Exit(m.Run())
	}
	child := exec.Command("sleep", "3600")
	child.Stdout = os.Stdout
	panic(errors.Join(child.Start(), tidy.Replace(path, 0o600, func(w io.Writer) error {
		defer tidy.IfKilled("kill", fmt.Sprint(child.Process.Pid))()
		fmt.Fprint(w, "half")
		fmt.Println("halfway")
		return child.Wait()
	})))
}

func wantFolder(t *testing.T, path, content string, entries int) {
	t.Helper()
	got, _ := os.ReadFile(path)
	if found, _ := os.ReadDir(filepath.Dir(path)); string(got) != content || len(found) != entries {
		t.Errorf("got %q among %v, want %q among %d", got, found, content, entries)
	}
}

func TestAKilledWriterLeavesNothingForGood(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pack")
	writer := exec.Command(os.Args[0])
	writer.Env = append(os.Environ(), "WRITE_TO="+path)
	output, err := writer.StdoutPipe()
	if err := errors.Join(err, writer.Start()); err != nil {
		t.Fatal(err)
	}
	_, err = bufio.NewReader(output).ReadString('\n')
	err = errors.Join(err, tidy.WriteFile(path, []byte("first"), 0o600))
	wantFolder(t, path, "first", 2) // a living writer's draft is spared

	err = errors.Join(err, writer.Process.Kill())
	_, _ = io.Copy(io.Discard, output) // ends only when the child has
	_ = writer.Wait()
	wantFolder(t, path, "first", 2)

	if err := errors.Join(err, tidy.WriteFile(path, []byte("second"), 0o600)); err != nil {
		t.Fatal(err)
	}
	wantFolder(t, path, "second", 1)
}

func TestAFailedWriteNamesTheFileAndKeepsIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pack")
	if err := tidy.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := tidy.Replace(path, 0o600, func(io.Writer) error { return &os.PathError{Op: "write", Path: "draft", Err: syscall.ENOSPC} })
	if want := "cannot write " + path + ": no space left on device"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
	wantFolder(t, path, "old", 1)
}

func TestADismissedCommandIsNotRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ran")
	tidy.IfKilled("touch", path)()
	wantFolder(t, path, "", 0)
}
