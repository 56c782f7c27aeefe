// Package service joins lingxi's stages, for every front end and for evaluation.
package service

import (
	"context"
	"runtime/debug"

	"lingxi/config"
)

// A Service does lingxi's work on the data in one home. It is safe for concurrent use.
type Service struct {
	settings config.Settings
	models   modelPool
}

// Open prepares the home that settings name. It contacts no model and no tracker.
func Open(_ context.Context, settings config.Settings) (*Service, error) {
	return &Service{settings: settings}, nil
}

// Close releases the stores.
func (s *Service) Close() error { return nil }

// Version is the version of this build.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "(unknown)"
}
