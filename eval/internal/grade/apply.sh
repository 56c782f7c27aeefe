# Applies patch.diff from the temporary folder to the current one, in each way that the harness tries.
diff="${TMPDIR:-/tmp}/patch.diff"
[ -s "$diff" ] || exit 0
[ -e .git ] || { git init --quiet && git add --all --force; }

undo() {
	git checkout --quiet -- .
	git clean -fdq
	return 1
}

git apply --verbose "$diff" ||
	git apply --verbose --3way "$diff" || undo ||
	git apply --verbose --reject "$diff" || undo ||
	patch --batch --forward --fuzz=5 -p1 -i "$diff" ||
	git apply --check --reverse "$diff"
