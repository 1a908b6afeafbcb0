# Sends a share of traffic to a new version, then widens it or rolls it back. ./deploy.sh stands for your own tooling.
# With no decision in time the job fails, and the canary keeps its share until someone looks.
name: deploy

on:
  workflow_dispatch:
    inputs:
      stable:
        description: The version that serves now
        required: true
      canary:
        description: The version to roll out
        required: true

permissions: {}

concurrency:
  group: ${{ github.workflow }}

jobs:
  rollout:
    name: rollout
    runs-on: ubuntu-latest
    environment: production
    permissions:
      contents: read
    env:
      VERSION: ${{ inputs.canary }}
    steps:
      - uses: actions/checkout@8e8c483db84b4bee98b60c0593521ed34d9990e8 # v6.0.1
        with:
          persist-credentials: false

      - name: Start the canary
        id: start
        run: |
          echo "time=$(date -u +%FT%TZ)" >> "$GITHUB_OUTPUT"
          ./deploy.sh canary "$VERSION"

      - uses: ./.github/actions/passgate
        id: gate
        with:
          mode: canary
          suite: evals/suite.yaml
          traces: ${{ vars.TRACES_URL }}
          stable: ${{ inputs.stable }}
          canary: ${{ inputs.canary }}
          since: ${{ steps.start.outputs.time }}
          wait: 30m
        env:
          PASSGATE_TRACES_HEADERS: Authorization=Bearer ${{ secrets.TRACES_TOKEN }}

      - name: Widen
        if: steps.gate.outputs.status == 'pass'
        run: ./deploy.sh widen "$VERSION"

      - name: Roll back
        if: ${{ !cancelled() && steps.gate.outputs.status == 'regression' }}
        run: ./deploy.sh rollback "$VERSION"
