package tools

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"lingxi/internal/agent"
	"lingxi/internal/text"
)

const (
	maxEntries      = 300
	maxInnerEntries = 12 // named of each subdirectory
	maxOpenedDirs   = 40 // with more subdirectories than this, none is opened
)

type listInput struct {
	Path string `json:"path,omitempty" jsonschema_description:"A directory, from the repository's root. Leave out for the root."`
}

// List is the tool that shows a directory.
func List(tree fs.FS) agent.Tool {
	return agent.NewTool("list", "List a directory, with the first entries of each subdirectory.",
		func(_ context.Context, in listInput) (string, error) { return list(tree, in.Path) })
}

func list(tree fs.FS, dir string) (string, error) {
	dir, info, err := Stat(tree, dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is a file; use view", dir)
	}
	names, err := entryNames(tree, dir)
	if err != nil {
		return "", err
	}
	opened := strings.Count(strings.Join(names, ""), "/") <= maxOpenedDirs
	var out page
	for i, name := range names {
		if opened && strings.HasSuffix(name, "/") {
			name += preview(tree, path.Join(dir, name))
		}
		if i == maxEntries || !out.add("%s", name) {
			fmt.Fprintf(&out, "[%d more; use search to find one]\n", len(names)-i)
			break
		}
	}
	return out.String(), nil
}

func preview(tree fs.FS, dir string) string {
	names, err := entryNames(tree, dir)
	if err != nil || len(names) == 0 {
		return ""
	}
	return "  (" + strings.Join(text.Few(names, maxInnerEntries+1), ", ") + ")"
}

// entryNames lists a directory, marking subdirectories with "/" and links with "@".
func entryNames(tree fs.FS, dir string) ([]string, error) {
	entries, err := fs.ReadDir(tree, dir)
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return isGitData(entry.Name()) })
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
		switch {
		case entry.IsDir():
			names[i] += "/"
		case entry.Type()&fs.ModeSymlink != 0:
			names[i] += "@"
		}
	}
	return names, err
}
