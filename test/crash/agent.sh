# The crash test's agent. It finds its job's name in the prompt, and keeps a journal of what it has done.
. "${0%/*}/common.sh"
set -- $(sed -n 's/.*Job \(C-[0-9]*\).*/\1/p')
job=$1
journal=$notes/$job.journal
. "$notes/$job.plan"

# Everything that this turn starts inherits the lock, so it is free only if no earlier turn has left a process.
exec 9> "$journal.lock"
flock -n 9 || fault "$job: a process of an earlier turn is still running"
setsid sleep 86400 < /dev/null > /dev/null 2>&1 &

for file in build/C-* $(git ls-files -o work); do
  test ! -e "$file" || test "${file#*/}" = "$job" || fault "$job: the copy has the leftover $file"
done
for file in $(git ls-tree -r --name-only HEAD -- files); do
  test -s "$file" || test "$file" = "$doomed" || fault "$job: $file is missing from the copy"
done
read -r pin < ../sdk/version.txt
test "$pin" = pinned || fault "$job: the neighbour is not at its pin"
verify_setup "$job"
read -r when < build/deps/when
echo "began $when" >> "$journal"

echo ignored > "build/$job" || exit 1
turn=$(date +%s%N)
for step in $steps; do
  case $step in
    write) file=work/$job ;;
    edit) file=$edited ;;
    delete) rm -f "$doomed" && echo "deleted $doomed" >> "$journal"; continue ;;
    spoil) echo spoilt > build/deps/3; continue ;;
    commit) git add -A files work && git commit -q -m 'Work so far'; continue ;;
    wait) sleep 0.03; continue ;;
  esac
  count=$((count + 1))
  echo "$job $turn $count" >> "$file" || exit 1
  echo "wrote $file $job $turn $count" >> "$journal"
done
