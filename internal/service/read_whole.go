package service

import "context"

// ReadWhole is Read with the patch if that can be had, as it cannot where there is no clone.
func (s *Service) ReadWhole(ctx context.Context, repoName, prefix string) (Reading, error) {
	reading, err := s.Read(ctx, repoName, prefix, true)
	if err != nil && reading.ID != "" {
		return reading, ctx.Err()
	}
	return reading, err
}
