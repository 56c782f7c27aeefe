// Package tools holds what agents can do to a tree of files. Every tool's output is bounded, and
// no tool follows ".." or a symbolic link.
package tools

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"lingxi/internal/agent"
	"lingxi/internal/text"
)

const (
	maxFileBytes   = 4 << 20
	maxOutputBytes = 16 << 10
	maxLineBytes   = 300
)

// ReadOnly returns the tools for browsing a tree: list, view and search.
func ReadOnly(tree fs.FS) []agent.Tool {
	return []agent.Tool{List(tree), View(tree), Search(tree)}
}

// Clean turns a path that a model wrote into an fs.FS name, or explains why it is not one.
func Clean(name string) (string, error) {
	cleaned := path.Clean(strings.TrimSpace(name))
	if cleaned == "/" {
		return ".", nil
	}
	if !fs.ValidPath(cleaned) {
		return "", fmt.Errorf("%q is outside the repository; write paths from its root, like dir/file", name)
	}
	for part := range strings.SplitSeq(cleaned, "/") {
		if isGitData(part) {
			return "", fmt.Errorf("%q is git's own data, which is not part of the repository's files", name)
		}
	}
	return cleaned, nil
}

func isGitData(name string) bool { return strings.EqualFold(name, ".git") }

// Stat cleans a path and describes what is there. A symbolic link anywhere on the way is an error;
// so is nothing, which matches fs.ErrNotExist.
func Stat(tree fs.FS, name string) (string, fs.FileInfo, error) {
	name, err := Clean(name)
	if err != nil {
		return "", nil, err
	}
	var info fs.FileInfo
	reached := "."
	for part := range strings.SplitSeq(name, "/") {
		reached = path.Join(reached, part)
		info, err = fs.Lstat(tree, reached)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", nil, fmt.Errorf("%s: %w; list %s to see what is there", name, fs.ErrNotExist, path.Dir(reached))
		case err != nil:
			return "", nil, err
		case info.Mode()&fs.ModeSymlink != 0:
			return "", nil, fmt.Errorf("%s is a symbolic link, and links are not followed", reached)
		}
	}
	return name, info, nil
}

// Read returns the content of a text file, on the terms of Stat.
func Read(tree fs.FS, name string) (string, error) {
	name, info, err := Stat(tree, name)
	if err != nil {
		return "", err
	}
	return readText(tree, name, info)
}

func readText(tree fs.FS, name string, info fs.FileInfo) (string, error) {
	switch {
	case info.IsDir():
		return "", fmt.Errorf("%s is a directory; use list", name)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not an ordinary file", name)
	case info.Size() > maxFileBytes:
		return "", fmt.Errorf("%s is over %d MiB, too large to read", name, maxFileBytes>>20)
	}
	content, err := fs.ReadFile(tree, name)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return "", fmt.Errorf("%s is a binary file", name)
	}
	return string(content), nil
}

// Lines splits content into lines without their endings.
func Lines(content string) []string {
	var lines []string
	for line := range strings.Lines(content) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// A page collects lines of output up to a size.
type page struct{ strings.Builder }

// add appends a line and reports whether there was room for it.
func (p *page) add(format string, args ...any) bool {
	line := text.Clip(fmt.Sprintf(format, args...), maxLineBytes)
	if p.Len()+len(line) > maxOutputBytes {
		return false
	}
	p.WriteString(line + "\n")
	return true
}
