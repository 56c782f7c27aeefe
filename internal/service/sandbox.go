package service

import (
	"context"
	"os"
	"path/filepath"

	"lingxi/internal/git"
	"lingxi/internal/sandbox"
	"lingxi/knowledge"
	"lingxi/resolve"
)

// SandboxConfig describes the sandbox that the settings ask for, without a build cache.
func (s *Service) SandboxConfig() (sandbox.Config, error) {
	settings := s.settings
	config := sandbox.Config{
		Engine: sandbox.Engine(settings.Sandbox), Image: settings.Image, Prefix: settings.Env, Mounts: settings.Mounts,
		Timeout: settings.CommandTime, Memory: int64(settings.CommandMiB) << 20,
	}
	switch {
	case settings.Unsandboxed:
		config.Engine, config.Image = sandbox.Unconfined, ""
	case config.Engine == sandbox.Unconfined:
		return config, knowledge.Errorf(knowledge.ErrInvalid, "to run commands without a sandbox, say --unsandboxed")
	}
	return config, nil
}

// sandboxFor adds to the settings what a run asks for, and what its working tree has installed.
func (s *Service) sandboxFor(ctx context.Context, saved savedRun, repo *git.Repo) (resolve.Sandbox, error) {
	config, err := s.SandboxConfig()
	if err != nil {
		return resolve.Sandbox{}, err
	}
	box := resolve.Sandbox{Engine: string(config.Engine), Prefix: saved.Env, Mounts: config.Mounts, Timeout: config.Timeout, Memory: config.Memory,
		// One repository's commands must not plant build results for another's.
		Cache: filepath.Join(s.settings.Home, "cache", "sandbox", saved.Repo)}
	if config.Engine != sandbox.Unconfined {
		box.Image = saved.Image
	}
	tree, err := git.WorkTree(ctx, saved.Source)
	if err != nil || box.Image != "" {
		return box, nil //nolint:nilerr // a bare repository has nothing installed
	}
	// What the user installed is lent, but never what came with the repository, which may be a link out of it.
	installed := func(name string) bool {
		info, err := os.Lstat(filepath.Join(tree, name))
		if err != nil || !info.IsDir() {
			return false
		}
		_, inHead := repo.Run(ctx, "cat-file", "-e", "HEAD:"+name)
		_, inBase := repo.Run(ctx, "cat-file", "-e", saved.Base+":"+name)
		return inHead != nil && inBase != nil
	}
	if installed("node_modules") {
		box.Borrowed = map[string]string{"node_modules": filepath.Join(tree, "node_modules")}
	}
	if box.Prefix == "" && installed(".venv") && installed(".venv/bin") {
		box.Prefix = filepath.Join(tree, ".venv")
	}
	return box, nil
}

// maxGradingLog is large because a verdict needs every line of a test log.
const maxGradingLog = 64 << 20

// GradingSandbox describes the sandbox that a run on a clone would get, and the folders that it would
// borrow. Its build cache is another, so that an agent cannot leave results for the hidden tests.
func (s *Service) GradingSandbox(ctx context.Context, clone string) (config sandbox.Config, borrowed map[string]string, err error) {
	repo, err := git.Open(ctx, clone)
	if err != nil {
		return config, nil, err
	}
	defer repo.Close()
	request := RunRequest{Issue: "grading", Base: "HEAD", Repo: nameOf(repo.CommonDir)}
	if err := s.completeRequest(&request); err != nil {
		return config, nil, err
	}
	box, err := s.sandboxFor(ctx, savedRun{Run: Run{RunRequest: request}, Source: clone}, repo)
	return sandbox.Config{
		Engine: sandbox.Engine(box.Engine), Image: box.Image, Prefix: box.Prefix, Mounts: box.Mounts,
		Cache: filepath.Join(s.settings.Home, "cache", "grading", request.Repo), Memory: box.Memory, Output: maxGradingLog,
	}, box.Borrowed, err
}
