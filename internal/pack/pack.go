// Package pack reads and writes a repository's knowledge as a file that another clone can import.
package pack

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"lingxi/internal/text"
	"lingxi/knowledge"
)

const (
	format = "lingxi-pack"
	// version changes only if an older reader would misread. Added fields are ignored by it.
	version = 1

	maxLine = 64 << 20
	maxPack = 2 << 30
)

// A Pack is what one store knows of a repository.
type Pack struct {
	Repository string
	Head       string
	Items      []Item
}

// An Item is a line of a pack.
type Item struct {
	knowledge.Entry
	// Draft is a first step of distilling that still awaits its second.
	Draft *knowledge.Draft `json:"draft,omitempty"`
	// Words are the searched words of a learned precedent, which no history can give back.
	Words *Words `json:"words,omitempty"`
}

// Words is the part of a knowledge.Document that is not its precedent.
type Words struct {
	Message string `json:"message"`
	Source  string `json:"source"`
	Tests   string `json:"tests"`
}

type header struct {
	Format     string `json:"format"`
	Version    int    `json:"version"`
	Repository string `json:"repository"`
	Head       string `json:"head"`
	// Precedents shows a pack that was cut short between two lines.
	Precedents int `json:"precedents"`
}

// Write writes JSON Lines: a header, then the items. One pack always gives the same bytes.
func (p Pack) Write(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(header{format, version, p.Repository, p.Head, len(p.Items)}); err != nil {
		return err
	}
	for _, item := range p.Items {
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Read reads and checks a whole pack. Anything amiss is knowledge.ErrInvalid, and names its line.
func Read(r io.Reader) (Pack, error) {
	limited := &io.LimitedReader{R: text.Decode(r), N: maxPack}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxLine)
	reader := reader{lineOf: map[string]int{}}
	for lines.Scan() && limited.N > 0 {
		if reader.line++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if err := reader.take(lines.Bytes()); err != nil {
			return Pack{}, knowledge.Errorf(knowledge.ErrInvalid, "line %d: %w", reader.line, err)
		}
	}
	switch err := lines.Err(); {
	case limited.N == 0 || errors.Is(err, bufio.ErrTooLong):
		return Pack{}, knowledge.Errorf(knowledge.ErrTooLarge, "a pack may hold 2 GiB, and 64 MiB in one line")
	case err != nil:
		return Pack{}, err
	case reader.header.Format == "":
		return Pack{}, knowledge.Errorf(knowledge.ErrInvalid, "the file is empty")
	case len(reader.items) < reader.header.Precedents:
		return Pack{}, knowledge.Errorf(knowledge.ErrInvalid, "the pack was cut short: it holds %d of the %d precedents that its first line announces",
			len(reader.items), reader.header.Precedents)
	}
	return Pack{reader.header.Repository, reader.header.Head, reader.items}, nil
}

type reader struct {
	line   int
	header header
	items  []Item
	lineOf map[string]int
}

func (r *reader) take(line []byte) error {
	if r.header.Format == "" {
		return r.takeHeader(line)
	}
	var item struct {
		Item
		Format string `json:"format"`
	}
	var mismatch *json.UnmarshalTypeError
	switch err := json.Unmarshal(line, &item); {
	case errors.As(err, &mismatch) && mismatch.Field != "":
		return fmt.Errorf("%s cannot be a JSON %s", fieldName(mismatch.Field), mismatch.Value)
	case err != nil:
		return fmt.Errorf("this is not a whole precedent in JSON: %w", err)
	case item.Format != "":
		return errors.New("a second pack starts here: import them one at a time")
	}
	if err := item.Check(); err != nil {
		return err
	}
	id := item.Precedent.ID
	if first, seen := r.lineOf[id]; seen {
		return fmt.Errorf("%s is also on line %d", id, first)
	}
	r.lineOf[id], r.items = r.line, append(r.items, item.Item)
	return nil
}

func (r *reader) takeHeader(line []byte) error {
	err := json.Unmarshal(line, &r.header)
	switch {
	case r.header.Format != format:
		return errors.New(`this is not a pack, which is JSON Lines from "lingxi export" and starts with {"format":"` + format + `"`)
	case r.header.Version > version:
		return fmt.Errorf("the pack has version %d and this lingxi reads up to %d: upgrade lingxi", r.header.Version, version)
	case err != nil || r.header.Version < 1:
		return errors.New("the header needs a version, and its numbers must be JSON numbers")
	}
	return nil
}
