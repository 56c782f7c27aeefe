package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"lingxi/internal/service"
	"lingxi/internal/term"
	"lingxi/internal/text"
	"lingxi/internal/tracker"
	"lingxi/knowledge"
)

// offerSharedReading makes a command answer from Qdrant when one is set.
func (a *app) offerSharedReading(cmd *cobra.Command) {
	a.offer(cmd, "qdrant", "qdrant-ca", "qdrant-prefix")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.settings.ReadShared = true
		return run(cmd, args)
	}
}

func (a *app) offerPublishing(cmd *cobra.Command) {
	a.offer(cmd, "qdrant", "qdrant-ca", "qdrant-prefix", "qdrant-shards", "qdrant-replicas")
}

func (a *app) pushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push",
		Short: "Publish a mined repository to Qdrant",
		Long: `Publish what this home holds of a repository to Qdrant, as "lingxi mine" does when --qdrant is set.
Only what differs is sent, nothing is distilled, and records that others published are taken in first.
The API key is read from LINGXI_QDRANT_API_KEY.`,
		Example: `  lingxi push --qdrant http://localhost:6334
  lingxi push --repo shop --embedder ollama/nomic-embed-text`,
		Args: cobra.NoArgs,
	}
	ref := repoFlag(cmd)
	force := cmd.Flags().Bool("force", false, "replace a published history that is longer than this one or unrelated to it, and its issue text")
	a.offerPublishing(cmd)
	a.offer(cmd, "embedder")
	cmd.RunE = a.withService(func(ctx context.Context, svc *service.Service, _ []string) error {
		if a.settings.Qdrant == "" {
			return misusef("name the server with --qdrant URL or LINGXI_QDRANT")
		}
		repo, err := a.locate(ctx, svc, *ref)
		if err != nil {
			return err
		}
		stages := stageProgress{log: a.log}
		report, err := svc.Push(ctx, service.PushRequest{Repo: repo.Name, Force: *force, Progress: stages.update})
		if stages.close(); err != nil {
			return err
		}
		a.warnOf(report.Notes)
		return show(a, report, a.printPushed)
	})
	return cmd
}

func (a *app) printPushed(r service.PushReport) {
	news := "sent " + text.Count(r.Sent, "precedent", "precedents")
	if r.Unchanged > 0 {
		news += ", " + humanize.Comma(int64(r.Unchanged)) + " unchanged"
	}
	if r.Received > 0 {
		news += "; received " + text.Count(r.Received, "record", "records")
	}
	a.out.Line(term.Good("Published "), term.Bold(r.Repo), term.Plain(" to Qdrant at "+r.Qdrant+": "+news+"."))
}

// shareReport is part of the JSON output of mine.
type shareReport struct {
	Issues    *service.IssueReport `json:"issues,omitempty"`
	Published *service.PushReport  `json:"published,omitempty"`
	// Unpublished is why Qdrant is behind.
	Unpublished string `json:"unpublished,omitempty"`
}

// A shareStage is the part of mine that deals with trackers and Qdrant.
type shareStage struct {
	report   *shareReport
	app      *app
	svc      *service.Service
	stages   *stageProgress
	received int
	// failure is the tracker's. History is indexed in spite of it, but nothing should be paid for
	// on text that the next run will improve.
	failure error
}

// gather runs between reading history and indexing it.
func (s *shareStage) gather(ctx context.Context, repo knowledge.Repository) error {
	s.report.Issues, s.failure = s.svc.JoinIssues(ctx, repo, service.IssueWatcher{
		Fetched: func(total int) { s.stages.update("Reading issues", total, 0) },
		Waiting: func(wait time.Duration) {
			s.stages.close()
			s.app.log.Warn("the tracker's rate limit lifts in " + term.Duration(wait) + "; waiting. If you stop now, the next run goes on from here")
		},
	})
	if s.stages.close(); s.report.Issues != nil {
		s.app.warnOf(s.report.Issues.Notes)
	}
	s.received, _ = s.svc.Pull(ctx, repo.Name) // publish meets the same failure, and reports it
	return ctx.Err()
}

// publish runs last. Mining has succeeded even if Qdrant is down.
func (s *shareStage) publish(ctx context.Context, repo string) {
	if s.app.settings.Qdrant == "" {
		return
	}
	report, err := s.svc.Push(ctx, service.PushRequest{Repo: repo, Progress: s.stages.update})
	s.stages.close()
	if report.Received += s.received; err == nil {
		s.report.Published = &report
		s.app.warnOf(report.Notes)
		return
	}
	s.report.Unpublished = err.Error()
	if errors.Is(err, knowledge.ErrUnavailable) {
		err = fmt.Errorf("%w. All that was mined is kept, and the next `lingxi mine` or `lingxi push` catches up", err)
	}
	s.app.log.Warn("not published: " + err.Error())
}

func (a *app) printShared(r shareReport) {
	if r.Issues != nil {
		a.out.Line()
		a.printIssues(*r.Issues)
	}
	if r.Published != nil {
		a.out.Line()
		a.printPushed(*r.Published)
	}
}

func (a *app) printIssues(r service.IssueReport) {
	if strings.EqualFold(r.Source, "none") {
		a.out.Line(term.Good("Forgot "), term.Plain("all issues: each precedent has its commits' own text again."))
		return
	}
	a.out.Line(term.Good("Linked "), term.Plain(fmt.Sprintf("%s of %s to an issue, from %s; %s newly.",
		humanize.Comma(int64(r.Linked)), text.Count(r.Precedents, "precedent", "precedents"), r.Source, humanize.Comma(int64(r.Improved)))))
	a.printShortfalls("Precedents without an issue", r.Unlinked)
	a.printShortfalls(fmt.Sprintf("Issues without a precedent, of %s", humanize.Comma(int64(r.Issues))), r.Unused)
}

func (a *app) warnOf(notes []string) {
	for _, note := range notes {
		a.log.Warn(note)
	}
}

func (a *app) printShortfalls(title string, shortfalls []tracker.Shortfall) {
	if len(shortfalls) > 0 {
		a.out.Linef("  %s:", title)
	}
	for _, s := range shortfalls {
		a.out.Line(term.Plain(fmt.Sprintf("  %8s  %s", humanize.Comma(int64(s.Count)), s.Reason.Explain())),
			term.Dim(", such as "+s.Examples[len(s.Examples)-1]))
	}
}
