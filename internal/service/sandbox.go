package service

import (
	"lingxi/internal/sandbox"
	"lingxi/knowledge"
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
