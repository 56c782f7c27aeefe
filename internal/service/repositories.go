package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lingxi/internal/git"
	"lingxi/knowledge"
)

// Repositories lists what has been mined, by name.
func (s *Service) Repositories(ctx context.Context) ([]knowledge.Repository, error) {
	all, err := s.catalog.Repositories(ctx)
	return append([]knowledge.Repository{}, all...), err
}

// Repository finds a mined repository by its name or the source it was mined from, or the only one
// if name is "". It never looks at the file system, so name may come from a remote caller.
func (s *Service) Repository(ctx context.Context, name string) (knowledge.Repository, error) {
	all, err := s.catalog.Repositories(ctx)
	if err != nil {
		return knowledge.Repository{}, err
	}
	names := make([]string, len(all))
	for i, repo := range all {
		if repo.Name == name || name != "" && repo.Source == name || name == "" && len(all) == 1 {
			return repo, nil
		}
		names[i] = repo.Name
	}
	switch {
	case len(all) == 0 && s.ReadsShared():
		return knowledge.Repository{}, knowledge.Errorf(knowledge.ErrNotFound, "nothing has been published to Qdrant at %s yet; run `lingxi push` where it was mined", s.shared.Address())
	case len(all) == 0:
		return knowledge.Repository{}, knowledge.Errorf(knowledge.ErrNotFound, "nothing has been mined yet; run `lingxi mine` in a repository")
	case name == "":
		return knowledge.Repository{}, knowledge.Errorf(knowledge.ErrInvalid, "name a repository: %s", strings.Join(names, ", "))
	}
	return knowledge.Repository{}, knowledge.Errorf(knowledge.ErrNotFound, "%q has not been mined; these have: %s",
		git.WithoutCredentials(name), strings.Join(names, ", "))
}

// Locate finds the mined repository that a user means by a name, a path or a URL. With "" it is the
// one around the working folder, or else the only one.
func (s *Service) Locate(ctx context.Context, ref string) (knowledge.Repository, error) {
	all, err := s.store.Repositories(ctx)
	if err != nil {
		return knowledge.Repository{}, err
	}
	gitDir := ""
	if git.IsURL(ref) {
		gitDir = s.mirrorOf(ref)
	} else if _, isName := byName(all, ref); !isName {
		if repo, err := git.Open(ctx, filepath.Clean(ref)); err == nil {
			gitDir = repo.CommonDir
		}
	}
	if i := slices.IndexFunc(all, func(r knowledge.Repository) bool { return r.GitDir == gitDir }); i >= 0 {
		ref = all[i].Name
	} else if gitDir != "" && s.ReadsShared() {
		// A clone that was not mined here goes by the name that mining would give it.
		name := nameOf(gitDir)
		if git.IsURL(ref) {
			name = nameOf(ref)
		}
		if repo, err := s.Repository(ctx, name); !errors.Is(err, knowledge.ErrNotFound) {
			return repo, err
		}
	}
	return s.Repository(ctx, ref)
}

// byName finds the repository that ref names, unless ref is also the top of one here.
func byName(all []knowledge.Repository, ref string) (knowledge.Repository, bool) {
	if exists(filepath.Join(ref, ".git")) || exists(filepath.Join(ref, "objects")) && exists(filepath.Join(ref, "HEAD")) {
		return knowledge.Repository{}, false
	}
	return named(all, ref)
}

// named gives only the name back if no repository has it.
func named(all []knowledge.Repository, name string) (knowledge.Repository, bool) {
	if i := slices.IndexFunc(all, func(r knowledge.Repository) bool { return r.Name == name }); i >= 0 {
		return all[i], true
	}
	return knowledge.Repository{Name: name}, false
}

// local is this home's own entry for a repository, whichever catalog is searched.
func (s *Service) local(ctx context.Context, name string) (knowledge.Repository, error) {
	all, err := s.store.Repositories(ctx)
	repo, _ := named(all, name)
	return repo, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// identify says which repository a name, path or URL means for mining, and names it if it is new.
func (s *Service) identify(ctx context.Context, ref string) (knowledge.Repository, error) {
	all, err := s.store.Repositories(ctx)
	if err != nil {
		return knowledge.Repository{}, err
	}
	if repo, isName := byName(all, ref); isName {
		return repo, nil
	}
	repo := knowledge.Repository{Source: git.WithoutCredentials(ref), GitDir: s.mirrorOf(ref), Name: nameOf(ref)}
	if !git.IsURL(ref) {
		opened, err := git.Open(ctx, filepath.Clean(ref))
		if err != nil {
			return knowledge.Repository{}, err
		}
		repo = knowledge.Repository{Source: opened.CommonDir, GitDir: opened.CommonDir, Name: nameOf(opened.CommonDir)}
		if top, err := git.WorkTree(ctx, filepath.Clean(ref)); err == nil {
			repo.Source = top
		}
	}

	if i := slices.IndexFunc(all, func(r knowledge.Repository) bool { return r.GitDir == repo.GitDir }); i >= 0 {
		repo.Name = all[i].Name
		return repo, nil
	}
	// A namesake whose folder is gone is taken to have moved here, and keeps its knowledge.
	isTaken := func(r knowledge.Repository) bool { return r.Name == repo.Name && exists(r.GitDir) }
	for base, n := repo.Name, 2; slices.ContainsFunc(all, isTaken); n++ {
		repo.Name = fmt.Sprintf("%s-%d", base, n)
	}
	return repo, nil
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN._-]+`)

func nameOf(source string) string {
	source = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(source, "/"), ".git"), "/")
	name := unsafeInName.ReplaceAllString(source[strings.LastIndexAny(source, "/:")+1:], "-")
	return cmp.Or(strings.Trim(name, ".-"), "repository")
}

// mirrorOf is where the copy of a remote is kept.
func (s *Service) mirrorOf(remote string) string {
	sum := sha256.Sum256([]byte(strings.TrimSuffix(strings.TrimRight(git.WithoutCredentials(remote), "/"), ".git")))
	return filepath.Join(s.settings.Home, "clones", fmt.Sprintf("%s-%x.git", nameOf(remote), sum[:4]))
}

// OpenGit opens a mined repository's clone, in the working tree that was mined if that still stands.
func (s *Service) OpenGit(ctx context.Context, repo knowledge.Repository) (*git.Repo, error) {
	if filepath.IsAbs(repo.Source) {
		if opened, err := git.Open(ctx, repo.Source); err == nil && opened.CommonDir == repo.GitDir {
			return opened, nil
		}
	}
	if repo.GitDir == "" || !exists(repo.GitDir) {
		return nil, knowledge.Errorf(knowledge.ErrNotFound, "there is no clone of %s here; if it has moved, mine it in its new place", repo.Name)
	}
	return git.Open(ctx, repo.GitDir)
}
