package tidy

import (
	"fmt"
	"os/exec"
	"syscall"
)

// IfKilled has a command run should this process end before dismiss is called. A shell waits on a
// pipe, which the system closes however the process ends. Without a shell nothing is arranged.
func IfKilled(command ...string) (dismiss func()) {
	watcher := exec.Command("/bin/sh", append([]string{"-c", `read -r dismissed || "$@"`, "sh"}, command...)...)
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the reach of Ctrl-C
	pipe, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return func() {}
	}
	return func() {
		fmt.Fprintln(pipe)
		_ = watcher.Wait() // it has nothing to report
	}
}
