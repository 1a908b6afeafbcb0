# An Argo Rollouts analysis that promotes on a pass and aborts on anything else, inconclusive included.
# It has not been run on a cluster: only its passgate command is tested.
#
# Build an image of Node 20 or later with passgate's dist/ and package.json in /passgate and your suite in /evals.
# Then add this step to the Rollout, whose pods report their rollouts-pod-template-hash label as service.version:
#
#   - setWeight: 10
#   - analysis:
#       templates: [{ templateName: passgate }]
#       args:
#         - { name: stable, valueFrom: { podTemplateHashValue: Stable } }
#         - { name: canary, valueFrom: { podTemplateHashValue: Latest } }
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: passgate
spec:
  args:
    - name: stable
    - name: canary
    - name: traces
      value: https://traces.example.com/export?service=refunds
  metrics:
    - name: passgate
      # With any retry, here or in the job, a failing verdict would get another try.
      failureLimit: 0
      provider:
        job:
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 2400
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: passgate
                    image: registry.example.com/passgate:1
                    command: [node, /passgate/dist/cli.js]
                    args:
                      - canary
                      - "{{args.traces}}"
                      - --stable={{args.stable}}
                      - --canary={{args.canary}}
                      - --suite=/evals/suite.yaml
                      - --wait=30m
                      - --out=/tmp/passgate
                    env:
                      - name: PASSGATE_TRACES_HEADERS
                        valueFrom:
                          secretKeyRef: { name: passgate, key: traces-headers }
