apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cpa
resources:
  - namespace.yaml
  # Remove this line to use a PostgreSQL of your own.
  - database.yaml
  - server.yaml
images:
  - name: control-plane-agent
    newName: registry.example.com/control-plane-agent
    newTag: 0.1.0
