# The crash test's check. Last of all, it notes a digest of the files that it has seen.
. "${0%/*}/common.sh"
if is_merge; then phase merge-checks && verify_setup 'A merge'; fi

digest=$(grep -r '' deps.txt files work | LC_ALL=C sort | sha256sum)
# No commit may have what a check writes.
echo checked > report.txt && echo checked >> files/0/0.txt || exit 1
sleep 0.02
echo "${digest%% *}" >> "$notes/checked"
