package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lingxi/internal/git"
	"lingxi/internal/service"
	"lingxi/internal/term"
	"lingxi/internal/text"
	"lingxi/knowledge"
)

// mineResult is the JSON output of mine.
type mineResult struct {
	service.MineReport
	Distilling service.DistilReport `json:"distilling"`
	shareReport
	// Try is a query that this history answers.
	Try string `json:"try,omitempty"`
}

func (a *app) mineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mine [REPO]",
		Short: "Index a repository's history, and distil its best fixes",
		Long: `Index every landed change to source, then distil the best fixes into knowledge if there is a model.

REPO is a path (default: here), a git URL, or the name of something already mined. Run it again at
any time: only what is new is read, and nothing is paid for twice.`,
		Example: `  lingxi mine --no-model
  lingxi mine --issues github --qdrant http://localhost:6334
  lingxi mine https://github.com/pallets/flask --model ` + service.RecommendedModel + ` --limit 20
  lingxi mine --model openai/gpt-5-mini --all --dry-run`,
		Args: cobra.MaximumNArgs(1),
	}
	distilling := a.distilStage(cmd)
	a.offer(cmd, "embedder", "issues")
	a.offerPublishing(cmd)
	cmd.RunE = a.withService(func(ctx context.Context, svc *service.Service, args []string) error {
		if err := distilling.prepare(ctx, svc); err != nil {
			return err
		}
		started := time.Now()
		var result mineResult
		stages := stageProgress{log: a.log}
		defer stages.close()
		sharing := shareStage{app: a, svc: svc, stages: &stages, report: &result.shareReport}
		report, err := svc.Mine(ctx, service.MineRequest{
			Repo:           cmp.Or(strings.Join(args, ""), "."),
			Progress:       stages.update,
			BeforeIndexing: sharing.gather,
			AfterIndexing: func(ctx context.Context, repo knowledge.Repository) (err error) {
				stages.close()
				if sharing.failure != nil {
					return sharing.failure
				}
				result.Distilling, err = distilling.run(ctx, svc, repo.Name)
				return err
			},
		})
		stages.close()
		if report.Name == "" {
			if _, outside := git.Open(ctx, "."); len(args) == 0 && errors.Is(outside, knowledge.ErrNotFound) && errors.Is(err, knowledge.ErrNotFound) {
				return fmt.Errorf("%w; run this inside one, or give its path or URL", err)
			}
			return err
		}
		if dryRun, _ := cmd.Flags().GetBool("dry-run"); !dryRun {
			sharing.publish(ctx, report.Name)
		}
		result.MineReport, result.Try = report, queryToTry(ctx, svc, report.Name)
		a.warnOf(report.Warnings)
		a.pointToNamesake(ctx, svc, report.RepositoryStatus)
		return cmp.Or(err, show(a, result, func(result mineResult) { a.printMined(result, time.Since(started)) }))
	})
	return cmd
}

var namesakeSuffix = regexp.MustCompile(`-\d+$`)

// pointToNamesake keeps a second clone of a project from paying for what the first has distilled.
func (a *app) pointToNamesake(ctx context.Context, svc *service.Service, repo service.RepositoryStatus) {
	first := namesakeSuffix.ReplaceAllString(repo.Name, "")
	if first == repo.Name || repo.Distilled > 0 {
		return
	}
	if distilled, _ := svc.Entries(ctx, first, knowledge.Filter{Distilled: true, Limit: 1}); len(distilled) > 0 {
		a.log.Warn("if " + first + " is the same project, this brings its knowledge here:")
		a.log.Line(term.Accent(fmt.Sprintf("      lingxi export --repo %s | lingxi import - --repo %s", first, repo.Name)))
	}
}

func (a *app) printMined(result mineResult, took time.Duration) {
	news := "nothing new"
	if result.Read > 0 {
		news = "read " + text.Count(result.Read, "commit", "commits") + " in " + term.Duration(took)
	}
	if result.Rewound > 0 {
		news += fmt.Sprintf("; %s left the history, and what was distilled is kept", text.Count(result.Rewound, "commit", "commits"))
	}
	if result.Embedded > 0 {
		news += "; embedded " + text.Count(result.Embedded, "precedent", "precedents")
	}
	a.out.Line(term.Good("Mined "), term.Bold(result.Name), term.Plain(": "+news+"."))
	a.printCounts(result.RepositoryStatus)
	a.printDistilled(result.Distilling)
	a.printShared(result.shareReport)
	if result.Try != "" {
		a.out.Line()
		a.out.Line(term.Plain("Try: "), term.Accent(fmt.Sprintf(`lingxi search --repo %s "%s"`, result.Name, result.Try)))
	}
}

var (
	ticketOrVerb = regexp.MustCompile(`(?i)^(\W*(fix(e[sd])?|bug|refs?)\b(\([^)]*\))?|\W*#\d+)+|\(#\d+\)`)
	// Whatever else a title holds could mean something to a shell.
	unsafeInQuery = regexp.MustCompile(`[^\pL\pN_.]+`)
)

// queryToTry makes a query of a recent fix's title, a distilled one if there is any.
func queryToTry(ctx context.Context, svc *service.Service, repo string) string {
	fallback := ""
	for _, filter := range []knowledge.Filter{{Distilled: true, Limit: 20}, {Kind: knowledge.KindFix, Limit: 20}, {Limit: 20}} {
		entries, _ := svc.Entries(ctx, repo, filter) // a suggestion is not worth failing for
		for _, entry := range entries {
			query := strings.Trim(unsafeInQuery.ReplaceAllString(ticketOrVerb.ReplaceAllString(entry.Precedent.Title, ""), " "), " .")
			if len(strings.Fields(query)) >= 4 && len(query) <= 70 {
				return query
			}
			fallback = cmp.Or(fallback, query)
		}
	}
	return fallback
}

// stageProgress shows one bar after another, as a job goes through its stages.
type stageProgress struct {
	log   *term.Printer
	stage string
	bar   *term.Progress
}

func (p *stageProgress) update(stage string, done, total int) {
	if stage != p.stage {
		p.close()
		p.stage, p.bar = stage, p.log.Progress(stage)
	}
	p.bar.Update(done, total, "")
}

func (p *stageProgress) close() {
	if p.bar != nil {
		p.bar.Close()
	}
	p.stage, p.bar = "", nil
}
