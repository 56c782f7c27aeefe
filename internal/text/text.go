// Package text reads and trims text that people wrote.
package text

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lingxi/knowledge"
)

// Decode reads UTF-8, or the Unicode encoding that a byte order mark names.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Read decodes all of r. More than limit bytes is knowledge.ErrTooLarge.
func Read(r io.Reader, limit int64) (string, error) {
	content, err := io.ReadAll(io.LimitReader(Decode(r), limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(content)) > limit {
		return "", tooLarge(limit)
	}
	return string(content), nil
}

func tooLarge(limit int64) error {
	return knowledge.Errorf(knowledge.ErrTooLarge, "the text is over the limit of %s", humanize.IBytes(uint64(limit)))
}

// ReadFile is Read on a file.
func ReadFile(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Decoding at most halves a file, so a far larger one need not be read to be refused.
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size()/2 > limit+1 {
		return "", fmt.Errorf("%s: %w", path, tooLarge(limit))
	}
	content, err := Read(file, limit)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

// Clip cuts s to at most limit bytes at a character boundary, ending in "…" if it was cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit-len("…"), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}

// FirstLine returns the first line that is not blank, trimmed.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return strings.TrimSpace(line)
}

// Count gives "1 file" or "1,200 files".
func Count(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return humanize.Comma(int64(n)) + " " + plural
}
