package resolve

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lingxi/internal/agent"
	"lingxi/internal/sandbox"
	"lingxi/internal/stage"
	"lingxi/internal/testlog"
	"lingxi/internal/text"
	"lingxi/internal/tools"
)

const maxErrorBytes = 4000

// A shop has two copies of the code. Agents work at the desk. Only patches cross to the bench,
// where lingxi judges them, so nothing else that an agent leaves behind can sway a gate.
type shop struct {
	box         *sandbox.Sandbox
	desk, bench *sandbox.Workspace
	root        *os.Root // the desk's files
	folder      string
	base        tools.Base
	baselines   map[string]trial // by script
}

func openShop(ctx context.Context, request Request) (*shop, error) {
	config := request.Sandbox
	box, err := sandbox.New(ctx, sandbox.Config{Engine: sandbox.Engine(config.Engine), Image: config.Image,
		Prefix: config.Prefix, Mounts: config.Mounts, Cache: config.Cache, Timeout: config.Timeout, Memory: config.Memory})
	if err != nil {
		return nil, err
	}
	s := &shop{box: box, folder: filepath.Join(request.Folder, "work"), baselines: map[string]trial{},
		base: tools.Base{Commit: request.Base, Tree: request.Tree, Git: request.Git, Rank: stage.Spans(request.Rank), Embedder: request.Embedder}}
	if s.desk, err = sandbox.NewWorkspace(ctx, request.Source, request.Base, filepath.Join(s.folder, "desk")); err == nil {
		s.bench, err = sandbox.NewWorkspace(ctx, request.Source, request.Base, filepath.Join(s.folder, "bench"))
	}
	if err == nil {
		s.desk.Borrowed, s.bench.Borrowed = config.Borrowed, config.Borrowed
		s.root, err = os.OpenRoot(s.desk.Dir())
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *shop) close() error {
	var errs []error
	if s.root != nil {
		errs = append(errs, s.root.Close())
	}
	for _, workspace := range []*sandbox.Workspace{s.desk, s.bench} {
		if workspace != nil {
			errs = append(errs, workspace.Close())
		}
	}
	return errors.Join(append(errs, os.RemoveAll(s.folder))...)
}

// seat rolls the desk back to the base with a patch, and gives an agent its tools.
func (s *shop) seat(ctx context.Context, patch string) (*tools.Shell, []agent.Tool, error) {
	shell := &tools.Shell{Sandbox: s.box, Workspace: s.desk}
	return shell, append(tools.Browsing(s.root.FS(), s.base), tools.Edit(s.root), shell.Tool()), lay(ctx, s.desk, patch)
}

func (s *shop) deskFiles() fs.FS { return s.root.FS() }

func lay(ctx context.Context, workspace *sandbox.Workspace, patch string) error {
	state, err := workspace.Patched(ctx, workspace.Base(), patch)
	if err != nil {
		return err
	}
	return workspace.Restore(ctx, state)
}

// A draft is the state of the desk.
type draft struct {
	desk    *sandbox.Workspace
	state   sandbox.Checkpoint
	changes []sandbox.Change
}

func (s *shop) draft(ctx context.Context) (draft, error) {
	state, err := s.desk.Checkpoint(ctx)
	if err != nil {
		return draft{}, err
	}
	changes, err := s.desk.Changes(ctx, s.desk.Base(), state)
	return draft{s.desk, state, changes}, err
}

// patch is the diff of the changes that keep admits.
func (d draft) patch(ctx context.Context, keep func(sandbox.Change) bool) (string, error) {
	var paths []string
	for _, change := range d.changes {
		if keep(change) {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return "", nil
	}
	return d.desk.Diff(ctx, d.desk.Base(), d.state, paths...)
}

// A trial is a script's run at the bench.
type trial struct {
	sandbox.Result
	tests testlog.Results
}

// try runs a script on the base with a patch, and nothing else.
func (s *shop) try(ctx context.Context, patch, script string) (trial, error) {
	if err := lay(ctx, s.bench, patch); err != nil {
		return trial{}, err
	}
	command := s.bench.Command(script)
	command.Env = []string{"PYTEST_ADDOPTS=-rA", "GOFLAGS=-buildvcs=false -v"} // name each test, whoever wrote the command
	result, err := s.box.Run(ctx, command)
	return trial{result, testlog.Scan(result.Output)}, err
}

// baseline runs a script on the base, once.
func (s *shop) baseline(ctx context.Context, script string) (trial, error) {
	if known, ok := s.baselines[script]; ok {
		return known, nil
	}
	result, err := s.try(ctx, "", script)
	if err == nil {
		s.baselines[script] = result
	}
	return result, err
}

func (t trial) passed() []string { return t.tests.Names(testlog.Passed) }

func (t trial) broken() []string { return t.tests.Names(testlog.Failed, testlog.Errored) }

// unknownCommand is how a shell reports a program that is missing or cannot be run.
func (t trial) unknownCommand() bool { return t.Exit == 126 || t.Exit == 127 }

// trimmed is the log without the lines about tests that went well.
func (t trial) trimmed() string {
	return text.Abridge(testlog.Failures(t.Output), maxErrorBytes) + "\n[" + t.Ending() + "]"
}
