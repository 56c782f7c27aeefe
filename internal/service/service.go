// Package service joins lingxi's stages, for every front end and for evaluation.
package service

import (
	"context"
	"runtime/debug"

	"lingxi/config"
	"lingxi/knowledge"
	"lingxi/store/sqlite"
)

// A Service does lingxi's work on the data in one home. It is safe for concurrent use.
type Service struct {
	settings config.Settings
	models   modelPool
	// store is this machine's ledger. Searches and reads go through catalog, which may be shared.
	store       *sqlite.Store
	catalog     knowledge.Catalog
	snapshots   snapshotCache
	assignments assignmentBook
}

// Open prepares the home that settings name. It contacts no model and no tracker.
func Open(ctx context.Context, settings config.Settings) (*Service, error) {
	store, err := sqlite.Open(ctx, settings.Home)
	if err != nil {
		return nil, err
	}
	return &Service{settings: settings, store: store, catalog: store, snapshots: newSnapshotCache()}, nil
}

// Close releases the stores.
func (s *Service) Close() error { return s.store.Close() }

// Version is the version of this build.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "(unknown)"
}
