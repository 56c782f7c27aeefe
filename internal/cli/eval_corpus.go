package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"lingxi/eval"
	"lingxi/internal/text"
)

// offerCorpus gives the export command its --corpus mode, which shares its --repo and --output.
func (a *app) offerCorpus(export *cobra.Command) {
	var corpus bool
	var options eval.CorpusOptions
	flags := export.Flags()
	flags.BoolVar(&corpus, "corpus", false, "write verified runs as chat-format JSON Lines, for fine-tuning")
	flags.StringArrayVar(&options.Benchmarks, "benchmark", nil, "with --corpus, leave out what resembles the tasks or cases at this `path`; may be repeated")
	excludes(export, "corpus", "format", "distilled")
	export.Example += "\n  lingxi export --corpus --benchmark verified.parquet --output corpus.jsonl"

	exportPack := export.RunE
	export.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case corpus:
			options.Repo = flags.Lookup("repo").Value.String()
			return a.exportCorpus(cmd, options, cmp.Or(flags.Lookup("output").Value.String(), "-"))
		case len(options.Benchmarks) > 0:
			return misusef("--benchmark goes with --corpus")
		}
		return exportPack(cmd, args)
	}
}

func (a *app) exportCorpus(cmd *cobra.Command, options eval.CorpusOptions, output string) error {
	toStdout := output == "-"
	if toStdout && a.json {
		return misusef("--json prints a summary, so name a file for the corpus with --output")
	}
	var lines bytes.Buffer
	summary, err := eval.WriteCorpus(cmd.Context(), a.settings, options, &lines)
	switch {
	case err != nil:
		return err
	case summary == eval.CorpusSummary{}:
		return errors.New("there is no verified run to export; `lingxi resolve` and `lingxi eval swebench` make them")
	case len(options.Benchmarks) == 0:
		a.log.Warn("no --benchmark was named, so the corpus may hold the answers to one")
	}
	printer := a.out
	if toStdout {
		printer = a.log
	}
	err = writeWhole(output, func(w io.Writer) error {
		_, err := lines.WriteTo(w)
		return err
	})
	if err != nil {
		return err
	}
	return show(a, summary, func(s eval.CorpusSummary) {
		printer.Linef("Wrote %s: %d direct, %d repairing an error. Left out %s and %d like a benchmark.",
			text.Count(s.DirectGeneration+s.ErrorDrivenRepair, "conversation", "conversations"), s.DirectGeneration, s.ErrorDrivenRepair,
			text.Count(s.Duplicates, "duplicate", "duplicates"), s.LikeBenchmark)
	})
}
