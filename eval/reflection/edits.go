package reflection

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Format is how a model writes its edits.
type Format string

// The formats, which are scored apart.
const (
	Whole Format = "whole" // a file's name, then all of it in a code fence
	Diff  Format = "diff"  // a file's name, then SEARCH/REPLACE blocks
)

// apply returns the files after all of a reply's edits. Its error is worded for the model.
func (f Format) apply(reply string, before files) (files, error) {
	if _, answer, thought := strings.Cut(reply, "</think>"); thought {
		reply = answer
	}
	lines, after := strings.Split(strings.ReplaceAll(reply, "\r\n", "\n"), "\n"), maps.Clone(before)
	edit := after.replaceWhole
	if f == Diff {
		edit = after.replaceParts
	}
	if err := edit(lines); err != nil {
		return nil, err
	}
	return after, nil
}

// named finds the file that a line names, through the decoration that models add. It is an error
// to name a file that may not be edited, and "" to name none.
func (f files) named(line string) (string, error) {
	line = strings.TrimPrefix(strings.Trim(line, "#*`: \t"), "File:")
	name := path.Clean(strings.Trim(line, "*` "))
	if _, editable := f[name]; editable {
		return name, nil
	}
	sameBase := slices.DeleteFunc(f.names(), func(file string) bool { return path.Base(file) != path.Base(name) })
	switch {
	case len(sameBase) == 1:
		return sameBase[0], nil
	case len(path.Ext(name)) > 1 && !strings.ContainsAny(name, " ()"):
		return "", fmt.Errorf("%s may not be edited; the files are %s", name, strings.Join(f.names(), ", "))
	}
	return "", nil
}

// heading is the nearest line above another that is neither blank nor a fence.
func heading(lines []string, below int) string {
	for _, line := range slices.Backward(lines[:below]) {
		if strings.TrimSpace(line) != "" && fenceOf(line) == "" {
			return line
		}
	}
	return ""
}

// fenceOf returns the backticks that a line opens with, if there are enough for a fence.
func fenceOf(line string) string {
	if fence := line[:len(line)-len(strings.TrimLeft(line, "`"))]; len(fence) >= 3 {
		return fence
	}
	return ""
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

func (f files) replaceWhole(lines []string) error {
	var unnamed []string
	replaced := false
	for {
		open := slices.IndexFunc(lines, func(line string) bool { return fenceOf(line) != "" })
		if open < 0 {
			break
		}
		body := lines[open+1:]
		end := slices.IndexFunc(body, func(line string) bool { return strings.TrimRight(line, " \t") == fenceOf(lines[open]) })
		if end < 0 {
			return errors.New("a code fence is never closed")
		}
		switch name, err := f.named(heading(lines, open)); {
		case err != nil:
			return err
		case name == "":
			unnamed = append(unnamed, joinLines(body[:end]))
		default:
			f[name], replaced = joinLines(body[:end]), true
		}
		lines = body[end+1:]
	}
	if !replaced && len(f) == 1 && len(unnamed) > 0 { // there is no doubt which file is meant
		f[f.names()[0]], replaced = slices.MaxFunc(unnamed, func(a, b string) int { return len(a) - len(b) }), true
	}
	if !replaced {
		return errors.New("it has no code fence with a file's name on the line before")
	}
	return nil
}

// marker finds a line such as "<<<<<<< SEARCH". Models miscount the signs.
func marker(lines []string, sign, word string) int {
	return slices.IndexFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		rest := strings.TrimLeft(line, sign)
		signs := len(line) - len(rest)
		return signs >= 5 && signs <= 9 && strings.TrimSpace(rest) == word
	})
}

func (f files) replaceParts(lines []string) error {
	file := ""
	if len(f) == 1 {
		file = f.names()[0]
	}
	if marker(lines, "<", "SEARCH") < 0 {
		return errors.New("it has no SEARCH/REPLACE block")
	}
	for start := marker(lines, "<", "SEARCH"); start >= 0; start = marker(lines, "<", "SEARCH") {
		name, err := f.named(heading(lines, start))
		if err != nil {
			return err
		}
		if name != "" {
			file = name // a block without a name continues in the last file
		}
		body := lines[start+1:]
		divider, end := marker(body, "=", ""), marker(body, ">", "REPLACE")
		switch {
		case file == "":
			return errors.New("a SEARCH/REPLACE block has no file's name before it")
		case divider < 0 || end < divider || marker(body[:end], "<", "SEARCH") >= 0:
			return errors.New("a SEARCH/REPLACE block lacks its ======= line or its >>>>>>> REPLACE line")
		}
		edited, found := replaceLines(f[file], body[:divider], body[divider+1:end])
		if !found {
			return fmt.Errorf("these lines are not in %s:\n%s", file, joinLines(body[:divider]))
		}
		f[file], lines = edited, body[end+1:]
	}
	return nil
}

// replaceLines replaces the first run of lines that equals search, or else the first that does once
// every line is indented alike. An empty search appends.
func replaceLines(content string, search, replacement []string) (string, bool) {
	var lines []string
	if content != "" {
		lines = strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	}
	first := slices.IndexFunc(search, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 {
		return joinLines(append(lines, replacement...)), true
	}
	for _, exact := range []bool{true, false} {
		for at := 0; at+len(search) <= len(lines); at++ {
			indent, ends := strings.CutSuffix(lines[at+first], search[first])
			if !ends || strings.TrimSpace(indent) != "" || exact && indent != "" {
				continue
			}
			if slices.Equal(lines[at:at+len(search)], indented(search, indent)) {
				return joinLines(slices.Replace(lines, at, at+len(search), indented(replacement, indent)...)), true
			}
		}
	}
	return "", false
}

func indented(lines []string, indent string) []string {
	shifted := slices.Clone(lines)
	for i, line := range shifted {
		if line != "" {
			shifted[i] = indent + line
		}
	}
	return shifted
}
