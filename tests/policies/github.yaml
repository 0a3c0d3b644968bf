- name: a push needs a listed repository and a listed branch
  handler: github.github_policy
  params: &shop {write_repos: [Octo/Shop], write_branches: [next, "fix/*"]}
  steps:
    - {shell: "git push https://github.com/octo/shop.git next", expect: ALLOW}
    - {shell: "git push -u git@github.com:OCTO/shop HEAD:refs/heads/fix/a/b", expect: ALLOW}
    - {shell: "git push ssh://git@github.com:22/octo/shop.git next", expect: ALLOW}
    - {shell: "git push -ofast https://github.com/octo/shop next", expect: ALLOW}
    - {shell: "git push https://github.com/octo/shop next:trunk", expect: DENY, reason: "next, fix/*"}
    - {shell: "git push https://github.com/octo/shop next fixes", expect: DENY}
    - {shell: "git push https://ann:hunter2@github.com/octo/blog next", expect: DENY, reason: octo/blog, lacks: hunter2}

- name: a push whose target cannot be told asks
  handler: github.github_policy
  params: *shop
  steps:
    - {shell: git push origin next, expect: ASK, reason: which repository}
    - {shell: git push origin trunk, expect: ASK, reason: the branch trunk}
    - {shell: "git push https://github.com/octo/shop", expect: ASK, reason: which branch}
    - {shell: "git push https://github.com/octo/shop next $MORE", expect: ASK}
    - {shell: "cat refs | xargs git push https://github.com/octo/shop next", expect: ASK}
    - {shell: "git push https://notgithub.com/octo/shop next", expect: ASK}
    - {shell: "git push https://example.com/github.com/octo/shop next", expect: ASK}
    - {shell: "git push https://github.com/octo/shop/../blog next", expect: ASK}
    - {shell: "git push -o https://github.com/octo/shop elsewhere next", expect: ASK}
    - {shell: "git -c url.x.insteadOf=https://github.com push https://github.com/octo/shop next", expect: ASK}

- name: forcing, deleting and tags are denied however they are spelled
  handler: github.github_policy
  params: *shop
  steps:
    - {shell: git push -uf origin next, expect: DENY, reason: force push}
    - {shell: git push origin +next, expect: DENY, reason: force push}
    - {shell: git push --force-w=next origin, expect: DENY, reason: force push}
    - {shell: git push --mirr origin, expect: DENY, reason: force push}
    - {shell: "git -c remote.origin.push=+next push", expect: DENY, reason: force push}
    - {shell: git push origin --del next, expect: DENY, reason: Deleting}
    - {shell: "git push origin :next", expect: DENY, reason: Deleting}
    - {shell: git push --prune origin, expect: DENY, reason: Deleting}
    - {shell: git push --follow origin, expect: DENY, reason: tags}
    - {shell: git push origin tag v2, expect: DENY, reason: tags}
    - {shell: "git push origin HEAD:refs/tags/v2", expect: DENY, reason: tags}

- name: each of those can be switched on, and a mirror needs all three
  handler: github.github_policy
  params: {write_repos: [octo/shop], deny_force_push: false, deny_tag_push: false, read_repos: null}
  steps:
    - {shell: "git push -f --tags https://github.com/octo/shop trunk", expect: ALLOW}
    - {shell: "git push --mirror https://github.com/octo/shop", expect: DENY, reason: Deleting}

- name: an alias hides no push
  handler: github.github_policy
  steps:
    - {shell: "git -c alias.up='push -f' up", expect: DENY}
    - {shell: "git -c alias.A=b -c alias.b=push a --force", expect: DENY}
    - {shell: "git -c 'alias.up=!git push -f' up", expect: DENY}
    - {shell: git -c alias.push=status push -f, expect: DENY}
    - {shell: GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=alias.up GIT_CONFIG_VALUE_0=push git up -f, expect: DENY}
    - {shell: "git -c 'alias.up=!true; git push' up", expect: ASK}
    - {shell: git --config-env alias.up=WORDS up, expect: ASK}
    - {shell: git -c alias.a=a a, expect: ASK}
    - {shell: "git config alias.up 'push -f' && git up", expect: ASK}
    - {shell: "git submodule foreach 'git push -f'", expect: DENY}
    - {shell: git -c alias.st=status st, expect: ALLOW}

- name: a force push is denied through every shell tool
  handler: github.github_policy
  steps:
    - {tool: background_process, arguments: {command: git push -f}, expect: DENY}
    - {tool: write_stdin, arguments: {session_id: 4, chars: "git push -f\n"}, expect: DENY}
    - {tool: shell, arguments: {command: [git, push, -f]}, expect: DENY}
    - {tool: shell, arguments: {command: [bash, -lc, git push -f]}, expect: DENY}

- name: a wrapper hides no push
  handler: github.github_policy
  steps:
    - {shell: setsid git push, expect: ASK, reason: which repository}
    - {shell: sudo -u ci git push, expect: ASK, reason: which repository}
    - {shell: "bash -lc 'git push'", expect: ASK, reason: which repository}
    - {shell: /opt/bin/git -C app --no-pager push -f, expect: DENY}
    - {shell: "for r in a b; do git push -f $r; done", expect: DENY}
    - {shell: "$TOOL; git push -f", expect: DENY}

- name: what may hide git asks, and everyday commands do not
  handler: github.github_policy
  steps:
    - {shell: sh release.sh, expect: ASK}
    - {shell: "python3 -c 'import os; os.system(\"git push\")'", expect: ASK}
    - {shell: "python3 - <<EOF\nrun('gh pr merge')\nEOF", expect: ASK}
    - {shell: git $VERB, expect: ASK}
    - {shell: git --novel status, expect: ASK}
    - {shell: gh pr $VERB, expect: ASK}
    - {shell: "git commit -m \"$(date): git push -f\" # gh repo delete", expect: ALLOW}
    - {shell: "git log | awk '{print $1}' && make test && python3 -m pytest", expect: ALLOW}
    - {shell: git fetch origin && gh pr view $N && gh --version, expect: ALLOW}

- name: gh writes follow the same rules
  handler: github.github_policy
  params: *shop
  steps:
    - {shell: "gh pr create -R octo/shop -B next --body \"$(cat notes)\"", expect: ALLOW}
    - {shell: gh pr create --repo=octo/shop --base trunk, expect: DENY}
    - {shell: gh -R octo/blog issue new, expect: DENY}
    - {shell: "gh pr merge https://github.com/octo/blog/pull/1 -R octo/shop", expect: DENY}
    - {shell: "gh issue create --body https://github.com/octo/shop", expect: ASK}
    - {shell: gh release delete v1 -R octo/shop, expect: DENY, reason: Deleting}
    - {shell: gh api repos/octo/shop/issues -f title=t, expect: ALLOW}
    - {shell: gh api /repos/octo/blog/issues -f title=t, expect: DENY}
    - {shell: gh api -X GET repos/octo/blog/issues -f state=open, expect: ALLOW}
    - {shell: gh api -Xdelete repos/octo/shop/labels/a, expect: DENY, reason: Deleting}

- name: reads can be limited, and writing does not imply reading
  handler: github.github_policy
  params: {read_all: false, read_repos: ["https://github.com/octo/docs.git"], write_repos: [octo/shop]}
  steps:
    - {shell: "git clone --depth 1 https://github.com/octo/docs", expect: ALLOW}
    - {shell: "git clone git@github.com:octo/shop.git", expect: DENY}
    - {shell: git pull, expect: ASK}
    - {shell: gh auth status, expect: ALLOW}
    - {tool: mcp__github__list_commits, arguments: {owner: octo, repo: docs}, expect: ALLOW}
    - {tool: mcp__github__search_code, arguments: {query: x}, expect: DENY}

- name: MCP calls are denied where a command would ask
  handler: github.github_policy
  params: *shop
  steps:
    - {tool: mcp__github__create_branch, arguments: {org: octo, repo: shop, branch: fix/1}, expect: ALLOW}
    - {tool: mcp__github__create_branch, arguments: {org: octo, repo: shop}, expect: DENY, reason: which branch}
    - {tool: github_write_api_call, arguments: {params: {full_name: octo/shop, ref: heads/next}}, expect: ALLOW}
    - {tool: github__star_repository, arguments: {url: "https://github.com/octo/blog"}, expect: DENY}
    - {tool: github__delete_release, arguments: {repo: octo/shop}, expect: DENY, reason: Deleting}
    - {tool: mcp__github__shuffle, expect: DENY, reason: reads or writes}
    - {tool: mcp__tracker__update_issue, expect: ALLOW}

- name: tool names and the reason can be set
  handler: github.github_policy
  params: {shell_tools: [box, opaque], mcp_tool_prefixes: [hub_], deny_reason: Ask the release team.}
  steps:
    - {tool: box, arguments: {command: git push -f}, expect: DENY, reason: Ask the release team.}
    - {tool: opaque, arguments: {line: git push -f}, expect: ASK}
    - {shell: git push -f, expect: ALLOW}
    - {tool: hub_add_label, expect: DENY}

- {name: a repository needs an owner, handler: github.github_policy, params: {write_repos: [shop]}, refused: write_repos}
- {name: an unknown parameter is refused, handler: github.github_policy, params: {write_repo: []}, refused: write_repo}

- name: gh api is held to the branch in its endpoint or fields
  handler: github.github_policy
  params: *shop
  steps:
    - {shell: gh api -X PATCH repos/octo/shop/git/refs/heads/trunk -f sha=a, expect: DENY, reason: branch trunk}
    - {shell: "gh api -X PATCH https://api.github.com/repos/octo/shop/git/refs/heads%2Ftrunk", expect: DENY, reason: branch trunk}
    - {shell: gh api -X PATCH repos/octo/shop/git/refs/heads/fix/a -f sha=a, expect: ALLOW}
    - {shell: gh api repos/octo/shop/git/refs -f ref=refs/heads/trunk, expect: DENY}
    - {shell: gh api -X PUT repos/octo/shop/contents/a -f branch=trunk, expect: DENY}
    - {shell: "gh api -X PUT 'repos/octo/shop/contents/a?branch=trunk'", expect: DENY}
    - {shell: 'gh api -X PUT repos/octo/shop/contents/a -f branch=next -f content="$(base64 a)"', expect: ALLOW}
    - {shell: gh api repos/octo/shop/merges -f base=trunk -f head=next, expect: DENY}
    - {shell: gh api repos/octo/shop/merges -f base=next -f head=trunk, expect: ALLOW}
    - {shell: gh api repos/octo/shop/pulls -f base=trunk, expect: DENY}
    - {shell: gh api repos/octo/shop/branches/next/rename -f new_name=trunk, expect: DENY}
    - {shell: gh api -X PUT repos/octo/shop/branches/trunk/protection, expect: DENY}
    - {shell: gh api repos/octo/shop/git/refs/heads/trunk, expect: ALLOW}

- name: gh api asks where its branch cannot be told
  handler: github.github_policy
  params: *shop
  steps:
    - {shell: gh api -X PUT repos/octo/shop/contents/a -f base=next, expect: ASK, reason: which branch}
    - {shell: gh api -X PUT repos/octo/shop/contents/a -f branch=next --input body.json, expect: ASK}
    - {shell: gh api -X PUT repos/octo/shop/contents/a -F branch=@name, expect: ASK}
    - {shell: gh api -X PUT repos/octo/shop/contents/a -f "branch=fix/$B", expect: ASK}
    - {shell: gh api -X PUT repos/octo/shop/contents/a -f branch=next -f "$MORE", expect: ASK}
    - {shell: "gh api -X PATCH 'repos/octo/shop/git/refs/heads/{branch}'", expect: ASK}
    - {shell: gh api repos/octo/shop/issues --input body.json, expect: ALLOW}

- name: gh forces, deletes and tags only if that is switched on
  handler: github.github_policy
  params: *shop
  steps:
    - {shell: gh api -X PATCH repos/octo/shop/git/refs/heads/next -F force=true, expect: DENY, reason: force push}
    - {shell: gh api -X PATCH repos/octo/shop/git/refs/heads/next -F force=false, expect: ALLOW}
    - {shell: gh api -X PATCH repos/octo/shop/git/refs/heads/next --input body.json, expect: ASK}
    - {shell: gh api repos/octo/shop/git/refs -f ref=refs/tags/v2, expect: DENY, reason: tags}
    - {shell: gh repo sync octo/shop -b next --force, expect: DENY, reason: force push}
    - {shell: gh pr close 1 -R octo/shop --delete-branch, expect: DENY, reason: Deleting}
    - {shell: gh pr merge 1 -R octo/shop -sd, expect: DENY, reason: Deleting}
    - {shell: gh pr merge 1 -R octo/shop --delete-branch=false, expect: ALLOW}
    - {shell: gh pr close 1 -R octo/shop -cdone, expect: ALLOW}
    - {shell: gh pr create -R octo/shop -d, expect: ALLOW}

- name: deleting a pull request's branch asks when branches are limited
  handler: github.github_policy
  params: {write_repos: [octo/shop], write_branches: [next], allow_destructive: true}
  steps:
    - {shell: gh pr merge 1 -R octo/shop -d, expect: ASK, reason: which branch}

- name: a branch need not be known when any may be written
  handler: github.github_policy
  params: {write_repos: [octo/shop], allow_destructive: true}
  steps:
    - {shell: gh pr merge 1 -R octo/shop -d, expect: ALLOW}
    - {shell: gh api -X PUT repos/octo/shop/contents/a --input body.json, expect: ALLOW}

- name: every repository and branch that gh writes to must be listed
  handler: github.github_policy
  params: *shop
  steps:
    - {shell: gh issue transfer 1 octo/blog -R octo/shop, expect: DENY, reason: octo/blog}
    - {shell: gh issue transfer 1 octo/shop -R octo/shop, expect: ALLOW}
    - {shell: gh issue transfer 1 octo/shop, expect: ASK, reason: which repository}
    - {shell: gh issue develop 1 -R octo/shop --base trunk -n fix/1, expect: ALLOW}
    - {shell: gh issue develop 1 -R octo/shop -n other, expect: DENY}
    - {shell: gh issue develop 1 -R octo/shop -n fix/1 --branch-repo octo/blog, expect: DENY}
    - {shell: gh repo sync octo/shop -b trunk, expect: DENY}
    - {shell: gh repo sync -s octo/blog octo/shop -b next, expect: ALLOW}

- name: the operand of gh repo names the repository
  handler: github.github_policy
  params: {read_all: false, read_repos: [octo/docs], write_repos: [octo/shop]}
  steps:
    - {shell: gh repo edit octo/shop --description x, expect: ALLOW}
    - {shell: gh repo edit octo/blog --description x, expect: DENY, reason: octo/blog}
    - {shell: gh repo edit -d octo/shop, expect: ASK}
    - {shell: gh repo create --template octo/shop octo/blog, expect: DENY}
    - {shell: gh repo deploy-key add octo/shop, expect: ASK}
    - {shell: gh repo autolink create octo/shop x, expect: ASK, reason: which repository}
    - {shell: gh repo clone octo/docs vendor/docs, expect: ALLOW}
    - {shell: gh repo view octo/blog, expect: DENY}
