package tracker

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"lingxi/internal/text"
)

// headerSearch is how many rows of titles and notes may stand above the header.
const headerSearch = 20

// columns says where a table keeps each part of an issue. Jira repeats a column for each label.
type columns struct {
	ref, title, body, kind, labels, status, created, closed []int
	width                                                   int
}

func findColumns(header []string) columns {
	// find returns the columns with the first of the names that is present.
	find := func(names ...string) (found []int) {
		for _, name := range names {
			for i, cell := range header {
				if plainName(cell) == name {
					found = append(found, i)
				}
			}
			if found != nil {
				break
			}
		}
		return found
	}
	return columns{
		ref:     find("issuekey", "key", "ticket", "number", "issuenumber", "iid", "issueid", "ticketid", "id", "issue"),
		title:   find("summary", "title", "subject"),
		body:    find("description", "body"),
		kind:    find("issuetype", "type", "worktype"),
		labels:  find("labels"),
		status:  find("status", "state"),
		created: find("created", "createdat", "createdatutc", "time", "opened"),
		closed:  find("resolved", "closed", "closedat", "closedatutc"),
		width:   len(header),
	}
}

// plainName makes "Issue key", "ISSUE_KEY" and Trac's "_description_" comparable.
func plainName(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

// findHeader returns a reader that stands after the header row, with whichever separator makes one.
func findHeader(content string) (*csv.Reader, columns, error) {
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(strings.NewReader(content))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
		reader.TrimLeadingSpace = separator != '\t'
		for range headerSearch {
			row, err := reader.Read()
			if err != nil {
				break
			}
			if found := findColumns(row); found.ref != nil && (found.title != nil || found.body != nil) {
				reader.LazyQuotes = false // or one stray quote would swallow the rows after it
				return reader, found, nil
			}
		}
	}
	return nil, columns{}, fmt.Errorf("it is not JSON, and none of its first %d rows is a CSV header with an "+
		`"Issue key", "Ticket" or "ID" column and a "Summary" or "Description" column`, headerSearch)
}

func readCSV(content string, dates *calendar) ([]Ticket, error) {
	reader, at, err := findHeader(lineEnds.Replace(content))
	if err != nil {
		return nil, err
	}
	rows, err := at.issueRows(reader)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		dates.learn(cell(row, at.created))
		dates.learn(cell(row, at.closed))
	}
	tickets := make([]Ticket, len(rows))
	for i, row := range rows {
		ref, _ := parseRef(cell(row, at.ref))
		tickets[i] = Ticket{
			Ref:     ref,
			Labels:  cells(row, slices.Concat(at.kind, at.labels)),
			Open:    isOpen(cell(row, at.status)),
			Created: dates.read(cell(row, at.created)),
			Closed:  dates.read(cell(row, at.closed)),
		}.issue(cell(row, at.title), cell(row, at.body))
	}
	return tickets, nil
}

// issueRows reads to the end, passing over blank rows, repeated headers and one-cell notes.
func (at columns) issueRows(reader *csv.Reader) ([][]string, error) {
	var rows [][]string
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		_, isIssue := parseRef(cell(row, at.ref))
		switch {
		case isIssue && len(row) > at.width && withoutBlanks(row[at.width:]...) != nil:
			return nil, fmt.Errorf("line %d has %d cells and the header has %d: put text that holds %q in quotes",
				line, len(row), at.width, reader.Comma)
		case isIssue:
			rows = append(rows, row)
		case len(withoutBlanks(row...)) > 1 && !slices.Equal(findColumns(row).ref, at.ref):
			return nil, fmt.Errorf("line %d: %q is not an issue's number or key", line, text.Clip(cell(row, at.ref), 40))
		}
	}
}

// cells returns a row's values in some columns, leaving out the blank ones.
func cells(row []string, indexes []int) []string {
	var values []string
	for _, i := range indexes {
		if i < len(row) {
			values = append(values, row[i])
		}
	}
	return withoutBlanks(values...)
}

func cell(row []string, indexes []int) string {
	if values := cells(row, indexes); values != nil {
		return values[0]
	}
	return ""
}
