version: 1
checks:
  - name: tests
    run: node --test
