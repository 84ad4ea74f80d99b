import { sh } from './pool.js';

export const FILES = {
  '.gitignore': 'out/\nnode_modules/\n*.log\n',
  '.gitattributes': '*.bat text eol=crlf\n',
  'run.bat': 'one\ntwo\n',
  'a.txt': 'aaaa\n',
  'src/b.txt': 'bbbb\n',
  'src/deep/c.txt': 'cccc\n',
  'lib/b.txt': 'BBBB\n',
  'lib/deep/d é.txt': 'dddd\n',
};
export const PATHS = [
  'a.txt',
  'run.bat',
  'src/b.txt',
  'src/deep/c.txt',
  'lib/b.txt',
  'new.txt',
  'src/new.txt',
  'link',
];
export const FOLDERS = ['src', 'src/deep', 'lib', 'lib/deep'];

/** `$F` is a file, `$D` a folder and `$OUT` a folder outside the pool. Any of them may fail. */
export const BEHAVIOURS = [
  'echo more >> $F',
  'rm $F',
  'cp -p $F $OUT/time; echo zzzz > $F; touch -r $OUT/time $F',
  'chmod +x $F',
  'chmod 600 $F',
  'chmod 700 $D',
  'chmod 1777 $D',
  'chmod 750 .',
  'chown 1:1 $D',
  'chgrp -R 1 .',
  'ln $F $OUT/hard-$$',
  'rm -f $F; ln -s a.txt $F',
  'rm -f $F; mkdir $F; echo in > $F/in',
  'rm -r $D; echo file > $D',
  'mv $D $OUT/moved-$$; ln -s ../elsewhere $D',
  'mv src x; mv lib src; mv x lib',
  'mkdir -p out/deep $D/empty; echo built > out/deep/x; echo log > $D/x.log',
  'mkdir -p node_modules/p; echo p > node_modules/p/index.js',
  'mkfifo $D/pipe.log',
  'git init -q $D',
  'git init -q out',
  'echo stray > vendor/x.log; rm vendor/x.log; chmod 700 vendor',
  'sed -i "s/\\r//" run.bat',
  'echo "*.txt text eol=crlf" >> .gitattributes; rm $F; git checkout -- $F; git checkout .gitattributes',
  'git add -A; git commit -qm work',
  'git stash -u',
  'git branch side-$$; git tag tag-$$',
  'git config core.autocrlf true; git config core.hooksPath hooks',
  'git update-index --assume-unchanged $F; echo hidden >> $F',
  'git update-index --split-index',
  'echo $F >> $(git rev-parse --git-common-dir)/info/exclude',
];

/** Gives each folder an attribute, and ACLs that let the user 1 write to it and to all that is made in it. */
export const MARK_FOLDERS = `python3 -c "
import os, struct
acl = struct.pack('<I' + 'HHi' * 5, 2, 1, 7, -1, 2, 7, 1, 4, 5, -1, 16, 5, -1, 32, 5, -1)
for folder, _, _ in os.walk('.'):
    os.setxattr(folder, 'user.note', b'left')
    for kind in 'access', 'default': os.setxattr(folder, 'system.posix_acl_' + kind, acl)"`;

/** Prints each attribute of each file and folder. */
export const LIST_ATTRIBUTES = `python3 -c "
import os
for folder, _, files in os.walk('.'):
    for path in [folder] + [folder + '/' + file for file in files]:
        for name in os.listxattr(path):
            if name != 'security.selinux': print(path, name, os.getxattr(path, name))"`;

/** Everything that an agent can see of a tree and its repository, times apart. */
export const view = (path: string) =>
  sh(
    path,
    `find . -path ./.git -prune -o -type f -printf '%y %m %n %p ' -exec sh -c 'cksum < "$0"' {} ';' -o -printf '%y %m %U %G %p %l\\n' | sort
     git status --porcelain --ignored; git ls-files -s -v; git write-tree; git fsck --no-dangling --no-progress; git stash list; git config --list --local
     git for-each-ref | sed 's|task/.*|task|'; ls $(git rev-parse --git-common-dir)`,
  );
