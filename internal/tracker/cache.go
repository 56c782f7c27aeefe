package tracker

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lingxi/internal/tidy"
)

// A Cache keeps one repository's tickets, from every source it was given, in a file of JSON Lines.
// Each line is a page, added as it arrives, so a broken run loses one page at most.
type Cache struct {
	path  string
	feeds []page // one for each feed, the most recently read last
}

// A page is some tickets of one feed: a file, or one of a tracker's lists.
type page struct {
	Feed string `json:"feed"`
	// Through is the time of the last update read. The feed is asked again from there.
	Through time.Time `json:"through,omitzero"`
	Tickets []Ticket  `json:"tickets"`
}

// OpenCache reads the cache at path, which need not exist.
func OpenCache(path string) (*Cache, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c := &Cache{path: path}
	for line := range bytes.Lines(content) {
		var p page
		if json.Unmarshal(line, &p) != nil {
			break // torn by a crash: what follows is fetched again, as Through stays before it
		}
		c.merge(p)
	}
	return c, nil
}

// Tickets lists every ticket in its latest state, those of the most recently read source last.
func (c *Cache) Tickets() []Ticket {
	var tickets []Ticket
	for _, feed := range c.feeds {
		tickets = append(tickets, latest(feed.Tickets)...)
	}
	return tickets
}

// Forget removes every ticket.
func (c *Cache) Forget() error {
	c.feeds = nil
	return os.RemoveAll(c.path)
}

func latest(tickets []Ticket) []Ticket {
	var kept []Ticket
	places := make(map[string]int, len(tickets))
	for _, t := range tickets {
		if i, seen := places[t.Project+t.Ref]; seen {
			kept[i] = t
		} else {
			places[t.Project+t.Ref], kept = len(kept), append(kept, t)
		}
	}
	return kept
}

func (c *Cache) find(feed string) int {
	return slices.IndexFunc(c.feeds, func(p page) bool { return p.Feed == feed })
}

func (c *Cache) through(feed string) time.Time {
	if i := c.find(feed); i >= 0 {
		return c.feeds[i].Through
	}
	return time.Time{}
}

func (c *Cache) merge(p page) {
	if i := c.find(p.Feed); i >= 0 {
		p.Tickets = append(c.feeds[i].Tickets, p.Tickets...)
		c.feeds = slices.Delete(c.feeds, i, i+1)
	}
	c.feeds = append(c.feeds, p)
}

// compact rewrites the file without outdated tickets or a torn line. Pages may be added after it.
func (c *Cache) compact() error {
	var content bytes.Buffer
	for _, feed := range c.feeds {
		feed.Tickets = latest(feed.Tickets)
		if err := json.NewEncoder(&content).Encode(feed); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	return tidy.WriteFile(c.path, content.Bytes(), 0o600) // a private tracker's text is private
}

func (c *Cache) add(p page) error {
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(p), file.Close()); err != nil {
		return fmt.Errorf("keeping issues: %w", err)
	}
	c.merge(p)
	return nil
}
