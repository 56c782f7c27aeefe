package service

import (
	"context"
	"path/filepath"

	"lingxi/internal/git"
	"lingxi/internal/sandbox"
)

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
