# For the crash test's scripts, which are given the folder of notes. That lies outside the disk that fills.
notes=$1
outputs='1 2 3 4 5 6'

fault() { echo "$*" >> "$notes/faults"; }

# Tells the test that a phase has begun, and later that it has ended.
phase() {
  echo "+$1" >> "$notes/phases"
  trap "echo -$1 >> '$notes/phases'" EXIT
}

is_merge() { case $PWD in */merge-checks-*) ;; *) false ;; esac; }

# Every output of setup must be whole, and made from this copy's deps.txt.
verify_setup() {
  read -r version < deps.txt
  for output in $outputs; do
    read -r found < "build/deps/$output" || found=nothing
    test "$found" = "$version" || fault "$1: setup's output $output has $found, and not $version"
  done
}
