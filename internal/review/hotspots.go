package review

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"

	"lingxi/knowledge"
)

const maxHotspots = 15

// Hotspots says where and when fixes cluster. A fix counts once for each source file or folder it changed.
type Hotspots struct {
	Files   []Tally `json:"files"`
	Folders []Tally `json:"folders"`
	Years   []Tally `json:"years"`
}

// A Tally counts the fixes of one file, folder or year, and how many of them are distilled.
type Tally struct {
	Name      string `json:"name"`
	Fixes     int    `json:"fixes"`
	Distilled int    `json:"distilled"`
}

type tallies map[string]Tally

func (t tallies) add(fix *landed, names ...string) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		tally := Tally{name, t[name].Fixes + 1, t[name].Distilled}
		if fix.distilled {
			tally.Distilled++
		}
		t[name] = tally
	}
}

func (t tallies) byName() []Tally {
	return append([]Tally{}, slices.SortedFunc(maps.Values(t), func(a, b Tally) int { return cmp.Compare(a.Name, b.Name) })...)
}

func (t tallies) most() []Tally {
	all := t.byName()
	slices.SortStableFunc(all, func(a, b Tally) int { return cmp.Compare(b.Fixes, a.Fixes) })
	return all[:min(len(all), maxHotspots)]
}

// Hotspots counts files under their present names, and only those that still exist.
func (h *History) Hotspots(exists func(path string) bool) Hotspots {
	files, folders, years := tallies{}, tallies{}, tallies{}
	for i := range h.landed {
		fix := &h.landed[i]
		if fix.Kind != knowledge.KindFix {
			continue
		}
		var paths, parents []string
		for _, touched := range fix.touched {
			known := h.files[touched.file]
			if name := known.NameAt(knowledge.Everything()); known.role == knowledge.RoleSource && exists(name) {
				paths, parents = append(paths, name), append(parents, path.Dir(name)+"/")
			}
		}
		files.add(fix, paths...)
		folders.add(fix, parents...)
		years.add(fix, strconv.Itoa(fix.Date.Year()))
	}
	return Hotspots{Files: files.most(), Folders: folders.most(), Years: years.byName()}
}
