# The crash test's setup. Its outputs are wrong until it has ended.
. "${0%/*}/common.sh"
when=late
if is_merge; then phase merge-checks; elif test "$(nice)" = 19; then when=ahead && phase spare; fi

set -e
read -r version < deps.txt
mkdir -p build/deps
for output in $outputs; do echo half > "build/deps/$output"; done
# Git does not ignore this one, and yet no commit may have it.
echo "$version" > generated.txt
sleep 0.03
for output in $outputs; do echo "$version" > "build/deps/$output"; done
echo $when > build/deps/when
