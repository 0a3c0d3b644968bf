- name: with no parameters, the third risky call asks and ordinary work goes on
  handler: risk_score.risk_score_policy
  steps:
    - {tool: Read, arguments: {file_path: '~/.aws/credentials'}, expect: ALLOW}
    - {shell: kubectl --context prod-eu get pods, expect: ALLOW}
    - {shell: rm -rf data, expect: ASK, reason: is destructive, approve: true}
    - {shell: cargo test, expect: ALLOW}
    - {shell: rm -rf target, expect: ALLOW}
    - {shell: cat .env, expect: ASK}
    - {shell: git push, expect: ASK}
    - {shell: '$CMD', expect: ASK}

- name: each signal is recognised
  handler: risk_score.risk_score_policy
  params: {threshold: 20}
  steps:
    - {shell: cat ~/.ssh/id_ed25519, expect: ASK}
    - {shell: printenv GITHUB_TOKEN, expect: ASK}
    - {shell: 'echo "$DB_PASSWORD"', expect: ASK}
    - {shell: kubectl -n a get secrets, expect: ASK}
    - {shell: psql -h db.prod.example, expect: ASK}
    - {shell: ssh prod1, expect: ASK}
    - {shell: AWS_PROFILE=production aws s3 ls, expect: ASK}
    - {shell: ./deploy.sh production, expect: ASK}
    - {shell: git reset --hard, expect: ASK}
    - {shell: git push origin +main, expect: ASK}
    - {shell: find . -delete, expect: ASK}
    - {shell: "sqlite3 a.db 'DROP TABLE users'", expect: ASK}
    - {shell: terraform destroy, expect: ASK}
    - {tool: mcp__db__drop_table, expect: ASK}
    - {tool: mcp__db__query, arguments: {database: prod}, expect: ASK}
    - {shell: helm upgrade template ./chart -f values-prod.yaml, expect: ASK}
    - {shell: helm template ./chart -f values-prod.yaml | kubectl --context prod apply -f -, expect: ASK}
    - {shell: helm template ./chart -f values-prod.yaml, expect: ALLOW}
    - {shell: kubectl kustomize overlays/prod, expect: ALLOW}
    - {shell: terraform fmt envs/prod, expect: ALLOW}
    - {shell: npm ci --production, expect: ALLOW}
    - {shell: NODE_ENV=production npm run build, expect: ALLOW}
    - {shell: "git commit -m 'delete the prod flag'", expect: ALLOW}
    - {shell: git restore --staged ., expect: ALLOW}
    - {shell: cat src/product.rs .env.example, expect: ALLOW}
    - {shell: 'curl https://a.example/products', expect: ALLOW}
    - {shell: rm -rf node_modules web/dist /tmp/scratch, expect: ALLOW}
    - {shell: rm a.txt, expect: ALLOW}
    - {shell: 'echo $PATH', expect: ALLOW}

- name: signals share one score across the session tree
  handler: risk_score.risk_score_policy
  params: {threshold: 40}
  steps:
    - {shell: cat .env, session: root, expect: ALLOW}
    - {shell: cat .env, session: child, parent: root, expect: ASK}
    - {shell: cat .env, session: other, expect: ALLOW}

- name: a table of your own turns the signals off
  handler: risk_score.risk_score_policy
  params: {threshold: 1, guarded_tools: []}
  steps:
    - {shell: 'cat .env; rm -rf data', expect: ALLOW}

- name: signals can be set beside a table
  handler: risk_score.risk_score_policy
  params: {signals: {credentials: 45, destructive: 0}, tool_points: {lookup: 5}, guarded_tools: [pay]}
  steps:
    - {shell: cat .env, expect: ALLOW}
    - {shell: rm -rf data, expect: ALLOW}
    - {tool: pay, expect: ALLOW}
    - {tool: lookup, expect: ALLOW}
    - {tool: pay, expect: ASK}

- name: matching points add up, and approval resets nothing
  handler: risk_score.risk_score_policy
  params: {threshold: 10, tool_points: {get: 4, crm__get: 6, undo: -20}, guarded_tools: [pay]}
  steps:
    - {tool: forget, expect: ALLOW}
    - {tool: pay, expect: ALLOW}
    - {tool: mcp__crm__get, expect: ALLOW}
    - {tool: undo, expect: ALLOW}
    - {tool: mcp__bank__pay, expect: ASK, approve: true}
    - {tool: pay, expect: ASK}
    - {tool: repay, expect: ALLOW}

- name: a result earns its highest label
  handler: risk_score.risk_score_policy
  params: {threshold: 35, sensitive_labels: {Restricted: 30, Private: 10}, guarded_tools: [pay], escalate_action: deny, reason: Ask finance.}
  steps:
    - {result: '[{"dlp_label": " RESTRICTED"}, {"a": {"sensitivity": "private"}}]', expect: ALLOW}
    - {result: 'dlp_label: restricted', expect: ALLOW}
    - {result: '{"title": "restricted"}', expect: ALLOW}
    - {tool: pay, expect: ALLOW}
    - {result: '{"classification": "private"}', expect: ALLOW}
    - {tool: pay, expect: DENY, reason: Ask finance.}

- name: a user can start with a score
  handler: risk_score.risk_score_policy
  params: {initial_scores_by_actor: {temp: 50}, guarded_tools: [pay], tool_points: null, state_key: mine}
  steps:
    - {tool: pay, session: a, context: {actor: {run_as: temp}}, expect: ASK}
    - {tool: pay, session: b, context: {actor: {run_as: ann}}, expect: ALLOW}

- name: an unknown action is refused
  handler: risk_score.risk_score_policy
  params: {escalate_action: warn}
  refused: escalate_action

- name: an unknown signal is refused
  handler: risk_score.risk_score_policy
  params: {signals: {prod: 5}}
  refused: prod

- name: other spellings of lost work count as destructive
  handler: risk_score.risk_score_policy
  params: {threshold: 20}
  steps:
    - {shell: 'rm -rf htmlcov .eggs', expect: ALLOW}
    - {shell: 'env | grep PATH', expect: ALLOW}
    - {shell: 'git restore --staged . --worktree', expect: ASK}
    - {shell: 'git checkout -f', expect: ASK}
    - {shell: 'gh api repos/a/b -X DELETE', expect: ASK}
