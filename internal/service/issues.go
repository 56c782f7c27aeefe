package service

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lingxi/internal/git"
	"lingxi/internal/tracker"
	"lingxi/knowledge"
	"lingxi/store/sqlite"
)

// An IssueReport says what joining issues to precedents came to.
type IssueReport struct {
	Source string `json:"source"`
	// Fetched counts the issues and pull requests that this run read from the source.
	Fetched int `json:"fetched"`
	tracker.Report
	// Improved counts the precedents whose text or kind changed in this run.
	Improved int      `json:"improved"`
	Notes    []string `json:"notes"`
}

// An IssueWatcher is told how a download goes. Neither function may be nil.
type IssueWatcher struct {
	Fetched func(total int)
	Waiting func(time.Duration)
}

// JoinIssues gives precedents the text of their issues. Call it as the repository's only miner.
//
// It contacts only the source that the settings name. Issues from earlier runs are joined in any
// case, so that new and rewritten commits find theirs; the report is nil if no source is named.
// If the source fails part of the way, what it gave is joined, and there is a report and an error.
func (s *Service) JoinIssues(ctx context.Context, repo knowledge.Repository, watch IssueWatcher) (*IssueReport, error) {
	cache, err := tracker.OpenCache(filepath.Join(s.settings.Home, "issues", url.PathEscape(repo.Name)+".jsonl"))
	if err != nil {
		return nil, err
	}
	report := IssueReport{Source: s.settings.Issues, Notes: []string{}}
	var unread error
	switch strings.ToLower(s.settings.Issues) {
	case "":
		if tickets := cache.Tickets(); len(tickets) > 0 {
			return nil, s.join(ctx, repo, tickets, &report)
		}
		return nil, nil
	case "none":
		if err := cache.Forget(); err != nil {
			return nil, err
		}
		if err := s.store.Ledger(repo.Name).ForgetIssues(ctx); err != nil {
			return nil, err
		}
	default:
		if unread = s.fetchIssues(ctx, repo, cache, watch, &report); unread != nil && report.Fetched == 0 {
			return nil, unread
		}
	}
	if err := s.join(ctx, repo, cache.Tickets(), &report); err != nil {
		return nil, err
	}
	return &report, unread
}

func (s *Service) fetchIssues(ctx context.Context, repo knowledge.Repository, cache *tracker.Cache, watch IssueWatcher, report *IssueReport) error {
	remote := repo.Source
	if !git.IsURL(remote) {
		clone, err := s.OpenGit(ctx, repo)
		if err != nil {
			return err
		}
		remote = clone.Origin(ctx)
	}
	source, err := tracker.ParseSource(s.settings.Issues, remote, os.Getenv)
	if err != nil {
		return err
	}
	notes, err := cache.Update(ctx, source, tracker.Watcher{Waiting: watch.Waiting, Fetched: func(tickets int) {
		report.Fetched += tickets
		watch.Fetched(report.Fetched)
	}})
	report.Source, report.Notes = source.String(), append(report.Notes, notes...)
	if err != nil && report.Fetched > 0 {
		return fmt.Errorf("read %d issues, and the next run goes on from there: %w", report.Fetched, err)
	}
	return err
}

func (s *Service) join(ctx context.Context, repo knowledge.Repository, tickets []tracker.Ticket, report *IssueReport) error {
	ledger := s.store.Ledger(repo.Name)
	documents, err := ledger.Documents(ctx)
	if err != nil {
		return err
	}
	precedents := make([]knowledge.Precedent, len(documents))
	for i, document := range documents {
		precedents[i] = document.Precedent
	}
	matches, joined, err := tracker.Join(tickets, precedents, func(p knowledge.Precedent) (string, error) {
		return s.patchFromGit(ctx, repo, p)
	})
	if err != nil {
		return err
	}
	var issues []sqlite.Issue
	for id, match := range matches {
		issues = append(issues, sqlite.Issue{ID: id, Text: match.Problem.Text, Kind: match.Kind})
	}
	report.Report = joined
	report.Improved, err = ledger.SaveIssues(ctx, issues)
	return err
}
