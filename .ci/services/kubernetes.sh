#!/bin/sh
# A Kubernetes control plane and kubectl, for the test of the manifests.
set -eu
prefix="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/kubernetes"

for program in kube-apiserver kube-scheduler kube-controller-manager kubectl etcd; do
  [ -x "$prefix/bin/$program" ] ||
    exec micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
      kubernetes-server kubernetes-client etcd
done
