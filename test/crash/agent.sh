# The crash test's agent. What it has done goes into a journal, which lies outside the disk that fills.
# Arguments: the folder of plans and journals.
task=$CONTROL_PLANE_TASK_PUBLIC_ID
journal=$1/$task.journal
fault() { echo "$task: $*" >> "$journal.faults"; }
. "$1/$task.plan"
cat > /dev/null

# Everything that this turn starts inherits the lock, so it is free only if no earlier turn has left a process.
exec 9> "$journal.lock"
flock -n 9 || fault 'a process of an earlier turn is still running'
setsid sleep 86400 < /dev/null > /dev/null 2>&1 &

foreign=$(ls work build 2> /dev/null | grep '^C-' | grep -v -x "$task")
test -z "$foreign" || fault "the copy has leftovers of $foreign"
for file in $(git ls-tree -r --name-only main -- files); do
  test -s "$file" || test "$file" = "$doomed" || fault "$file is missing from the copy"
done
test "$(cat ../sdk/version.txt)" = pinned || fault 'the neighbour is not at its pin'

mkdir -p work build && echo ignored > "build/$task" || exit 1
turn=$(date +%s%N)
for step in $steps; do
  case $step in
    write) file=work/$task ;;
    edit) file=$edited ;;
    delete) rm -f "$doomed" && echo "deleted $doomed" >> "$journal"; continue ;;
    commit) git add -A && git commit -q -m 'Work so far'; continue ;;
    wait) sleep 0.04; continue ;;
  esac
  count=$((count + 1))
  echo "$task $turn $count" >> "$file" || exit 1
  echo "wrote $file $task $turn $count" >> "$journal"
done
