package tracker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"lingxi/internal/swedata"
	"lingxi/internal/text"
	"lingxi/knowledge"
)

const maxFileSize = 1 << 30

// errTasks stops the reading of JSON at the first SWE-bench row.
var errTasks = errors.New("this is a SWE-bench row, among issues of another kind")

// readFile reads an export in any of the known formats. Notes are what the user should know of it.
func readFile(path string) (tickets []Ticket, notes []string, err error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return nil, nil, knowledge.Errorf(knowledge.ErrTooLarge, "%s is over the limit of 1 GiB: export it in parts", path)
	}
	if strings.EqualFold(filepath.Ext(path), ".parquet") {
		tickets, err = readTasks(path)
		return tickets, nil, err
	}
	content, err := text.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, nil, err
	}
	tickets, notes, err = parse(content)
	if errors.Is(err, errTasks) && len(tickets) == 0 {
		tickets, err = readTasks(path)
		return tickets, nil, err
	}
	if err != nil {
		return nil, nil, knowledge.Errorf(knowledge.ErrInvalid, "%s: %w", path, err)
	}
	return tickets, notes, nil
}

var jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*[\[\]{])`)

func parse(content string) (tickets []Ticket, notes []string, err error) {
	var dates calendar
	switch {
	case strings.TrimSpace(content) == "":
		err = errors.New("the file is empty")
	case jsonStart.MatchString(content):
		tickets, err = readJSON(content, &dates)
	default:
		tickets, err = readCSV(content, &dates)
	}
	if err != nil {
		return tickets, nil, err
	}
	notes = dates.notes()
	if len(tickets) == 0 {
		notes = append(notes, "the file holds no issues")
	}
	if before, _, found := strings.Cut(content, string(utf8.RuneError)); found {
		notes = append(notes, fmt.Sprintf("line %d has a character that is not UTF-8; save the file as UTF-8 to keep such letters",
			lineAt(content, len(before))))
	}
	return tickets, notes, nil
}

func lineAt(content string, offset int) int { return 1 + strings.Count(content[:offset], "\n") }

// A row is an object in a file: an item, a page of them, or something that is neither.
type row struct {
	item
	Items      []item `json:"items"`
	Issues     []item `json:"issues"`
	InstanceID string `json:"instance_id"`
	Message    string `json:"message"`
}

// readJSON reads every object, whether in an array, on a line of its own, or in one of the arrays
// that paging writes one after another.
func readJSON(content string, dates *calendar) ([]Ticket, error) {
	var tickets []Ticket
	depth := 0
	for offset := 0; offset < len(content); {
		switch c := content[offset]; {
		case c == '[':
			depth++
		case c == ']' && depth > 0:
			depth--
		case c == '{':
			decoder := json.NewDecoder(strings.NewReader(content[offset:]))
			found, err := readRow(decoder, dates)
			if err != nil {
				return tickets, fmt.Errorf("line %d, issue %d: %w", lineAt(content, offset), len(tickets)+1, err)
			}
			tickets = append(tickets, found...)
			offset += int(decoder.InputOffset())
			continue
		case !strings.ContainsRune(", \t\r\n", rune(c)):
			return nil, fmt.Errorf("line %d: expected a JSON object and found %q",
				lineAt(content, offset), text.Clip(text.FirstLine(content[offset:]), 40))
		}
		offset++
	}
	if depth > 0 {
		return nil, errors.New("the JSON ends before its array does: the file was cut short")
	}
	return tickets, nil
}

func readRow(decoder *json.Decoder, dates *calendar) ([]Ticket, error) {
	var r row
	var mismatch *json.UnmarshalTypeError
	switch err := decoder.Decode(&r); {
	case r.InstanceID != "":
		return nil, errTasks
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the file was cut short")
	case errors.As(err, &mismatch):
		return nil, fmt.Errorf("%q cannot be a JSON %s", strings.TrimPrefix(mismatch.Field, "item."), mismatch.Value)
	case err != nil:
		return nil, err
	case r.Message != "" && r.Title == nil:
		return nil, fmt.Errorf("the export holds an error from the server: %q", text.Clip(r.Message, 200))
	case r.Items != nil || r.Issues != nil:
		return ticketsOf(append(r.Items, r.Issues...), "", dates)
	}
	return ticketsOf([]item{r.item}, "", dates)
}

func ticketsOf(items []item, project string, dates *calendar) ([]Ticket, error) {
	tickets := make([]Ticket, len(items))
	for i, it := range items {
		var err error
		if tickets[i], err = it.ticket(project, dates); err != nil {
			return nil, err
		}
	}
	return tickets, nil
}

// readTasks takes only the problem statement as text: hints were written while the fix was discussed.
func readTasks(path string) ([]Ticket, error) {
	tasks, err := swedata.Read(path)
	if err != nil {
		return nil, err
	}
	tickets := make([]Ticket, len(tasks))
	for i, task := range tasks {
		title, body, _ := strings.Cut(lineEnds.Replace(strings.TrimSpace(task.Problem)), "\n")
		fix := &Fix{Base: task.BaseCommit, Files: summarise(task.Patch)}
		if pull, ok := parseRef(task.ID[strings.LastIndex(task.ID, "-")+1:]); ok {
			fix.PullRequest = pull
		}
		ticket := Ticket{Ref: task.ID, Project: strings.ToLower(task.Repo), Created: task.CreatedAt.Time, Fix: fix}
		tickets[i] = ticket.issue(title, body)
	}
	return tickets, nil
}
